"""Between tokens and the text that they stand for, in the place of a mask.

WordPiece marks the tokens that go on a word ("##ing"). The others mark those that follow a space ("Ġcat",
"▁cat"), and their mask takes up the space before it.
"""

from collections.abc import Iterator, Sequence

from wordsaw.models.tasks.fill_mask.masks import Prediction
from wordsaw.models.tasks.inputs import aligned
from wordsaw.models.tasks.words import stripped
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.subwords import WordPiece


class Speller:
    def __init__(self, engine: Engine, mask_id: int) -> None:
        self.engine, self.mask_id = engine, mask_id
        model = engine.pipeline.model
        self.prefix = model.prefix if isinstance(model, WordPiece) else None
        self.opens_with_space = engine.encode("a", False, False) == engine.encode(" a", False, False)

    def name(self, id: int) -> str:
        """A token as the pipelines of transformers show it."""
        token = self.engine.tokens[id] or ""
        return token if self.prefix is not None else self.engine.join([token])

    def follows_space(self, text: str, start: int) -> bool:
        """Whether a word in place of the mask at `start` is spelled with a space before it."""
        return self.prefix is None and (text[start].isspace() or (not start and self.opens_with_space))

    def ids(self, target: str, spaced: bool) -> tuple[int, ...]:
        """Those of a phrase, or of an entry of the vocabulary such as "##ing". Empty if it is unknown."""
        engine, known = self.engine, self.engine.id_of(target)
        if (
            known is not None
            and "\ufffd" not in self.name(known)
            and (not spaced or self.name(known) != target)
        ):
            return (known,)
        ids = engine.encode(" " + target.lstrip(" ") if spaced else target, False, False)
        if not spaced and ids and not self.name(ids[0]):  # the "▁" that is put before every text
            del ids[0]
        return () if engine.unknown_id in ids or not target.strip() else tuple(ids)

    def parts(self, text: str, choices: Sequence[str | Prediction]) -> Iterator[str]:
        """The text before the first mask, what fills that mask, the text up to the next, and so on."""
        ((ids, spans, _),) = aligned(self.engine, [text])
        masks = [stripped(text, *span) for span in spans[ids == self.mask_id].tolist()]
        if len(masks) != len(choices):
            raise ValueError(f"got {len(choices)} tokens for a text with {len(masks)} masks")
        done, word = 0, ""
        for (start, end), choice in zip(masks, choices, strict=True):
            before, (word, opens) = text[done:start] or word, self._word(choice)
            if self.prefix is None:
                spaced = opens and bool(before[-1:].strip())
            else:
                spaced = opens and start == done and self._would_merge(before, word)
            yield text[done:start]
            yield " " * spaced + word
            done = end
        yield text[done:]

    def _word(self, choice: str | Prediction) -> tuple[str, bool]:
        """The text of a choice, and whether it starts a word."""
        token = choice if isinstance(choice, str) else choice.token
        if self.prefix is not None:
            word = token.removeprefix(self.prefix) or token
            return word, word == token
        if not isinstance(choice, str) and choice.id is not None and token == self.name(choice.id):
            token = self.engine.join(["a", self.engine.tokens[choice.id] or ""])[1:]  # with its space
        return token.lstrip(" "), token.startswith(" ")

    def _would_merge(self, first: str, second: str) -> bool:
        """Whether two words become one without a space, as English ones do and Chinese ones do not."""
        ((_, _, words),) = aligned(self.engine, [first[-1:] + second[:1]])
        return bool(first) and len(set(words.tolist())) == 1
