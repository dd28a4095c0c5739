"""How tokens are spelled in their text, and their spans without the spaces at their ends."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from wordsaw.batches._kernel import positions_of, trim_spans
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.scanner.added_tokens import WHITE_SPACE, AddedToken
from wordsaw.scanner.engine import Engine, Tokens, blanks_of
from wordsaw.scanner.splitters import ByteLevel
from wordsaw.scanner.subwords import Unigram


class Occurrence(NamedTuple):
    position: int  # among all the tokens
    id: int
    text: str
    start: int
    end: int
    next_start: int | None  # that of the next token in its row


def trimmed(engine: Engine, texts: TextsLike | Texts, tokens: Tokens) -> Tokens:
    """The `tokens` of `texts`, with their spans trimmed if the tokenizer does that."""
    if not engine.templates.trim_offsets:
        return tokens
    column = texts if isinstance(texts, Texts) else Texts(texts)
    unusual = {
        position: blanks_of(spelled) for position, spelled in spellings(engine, column, tokens).items()
    }
    if ByteLevel(add_prefix_space=True) in engine.pipeline.splitters:
        for position in _after_prefix_spaces(engine, column, tokens):  # that space is not in the span
            unusual[position] = 0, engine.blanks[2 * memoryview(tokens.ids).cast("i")[position] + 1]
    trimmed: Tokens = trim_spans(tokens, engine.blanks, unusual, engine.templates.keep_first_space)
    return trimmed


def _after_prefix_spaces(engine: Engine, texts: Texts, tokens: Tokens) -> Iterator[int]:
    """The positions of the tokens that follow an added token, and start with a space that the text lacks."""
    ids, added = memoryview(tokens.ids).cast("i"), engine.pipeline.added
    for found in _occurrences(texts, tokens, added):
        if (
            found.next_start is not None
            and ids[found.position + 1] not in added
            and not found.text.startswith(" ", found.end)
        ):
            yield found.position + 1


def spellings(engine: Engine, texts: Texts, tokens: Tokens) -> dict[int, str]:
    """What tokens matched, by their positions, where that can differ from their spelling in the vocabulary.

    An added token is spelled in normalised form, and with the white space that it took up. Unigram's unknown
    token is spelled as the characters that it stands for.
    """
    spelled, model = {}, engine.pipeline.model
    for found in _occurrences(texts, tokens, engine.respelled_ids):
        token = engine.pipeline.added.get(found.id)
        spelling = token and _added_spelling(engine, token, found.text[found.start : found.end])
        if spelling is None and isinstance(model, Unigram) and found.id == model.unknown_id:
            # A composed character's span has only its first source, so this reads on to the next token.
            normal = engine.normalize(
                found.text[found.start : found.next_start and max(found.end, found.next_start)]
            )
            spelling = "".join(c for c in normal if c not in model.vocab and c not in WHITE_SPACE)
        if spelling:
            spelled[found.position] = spelling
    return spelled


def _added_spelling(engine: Engine, token: AddedToken, matched: str) -> str | None:
    """None if the model made this id out of other text."""
    content = engine.normalize(token.content) if token.normalized else token.content
    # BERT puts spaces round an ideograph. A token that takes up one of them has the ideograph in its span.
    for left, right in product(range(1 + token.lstrip), range(1 + token.rstrip)):
        inner = matched[left : len(matched) - right]
        spelling = " " * left + (engine.normalize(inner) if token.normalized else inner) + " " * right
        if spelling.strip() == content.strip():
            return spelling if token.lstrip or token.rstrip else content
    return None


def _occurrences(texts: Texts, tokens: Tokens, wanted: Collection[int]) -> Iterator[Occurrence]:
    """The tokens whose ids are `wanted`."""
    ids, spans = memoryview(tokens.ids).cast("i"), memoryview(tokens.spans).cast("i")
    ends, row, text = memoryview(tokens.row_splits).cast("q"), -1, ""
    for position in positions_of(tokens, wanted):
        if position >= ends[row + 1]:
            row = bisect_right(ends, position) - 1
            text = texts[row] or ""
        start, end = spans[2 * position : 2 * position + 2]
        next_start = spans[2 * position + 2] if position + 1 < ends[row + 1] else None
        yield Occurrence(position, ids[position], text, start, end, next_start)
