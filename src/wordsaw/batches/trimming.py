"""How tokens are spelled in their text, and their spans without the spaces at their ends."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import groupby, product, zip_longest
from typing import NamedTuple

from wordsaw.batches._kernel import positions_of, trim_spans
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.engine import Engine, ScanOptions, Tokens, blanks_of
from wordsaw.scanner.splitters import ByteLevel
from wordsaw.scanner.subwords import Unigram


class Occurrence(NamedTuple):
    position: int  # among all the tokens
    id: int
    text: str
    start: int
    end: int
    is_last: bool  # of its row


def trimmed(engine: Engine, texts: TextsLike | Texts, tokens: Tokens) -> Tokens:
    """The `tokens` of `texts`, with their spans trimmed if the tokenizer does that."""
    if not engine.templates.trim_offsets:
        return tokens
    column = texts if isinstance(texts, Texts) else Texts(texts)
    unusual = {
        position: blanks_of(spelled) for position, spelled in added_spellings(engine, column, tokens).items()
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
            not found.is_last
            and ids[found.position + 1] not in added
            and not found.text.startswith(" ", found.end)
        ):
            yield found.position + 1


def added_spellings(engine: Engine, texts: Texts, tokens: Tokens) -> dict[int, str]:
    """What added tokens matched, by their positions, where that can differ from their content.

    Such a token is spelled in normalised form, and with the white space that it took up.
    """
    spelled = {}
    for found in _occurrences(texts, tokens, engine.respelled_ids & engine.pipeline.added.keys()):
        spelling = _added_spelling(
            engine, engine.pipeline.added[found.id], found.text[found.start : found.end]
        )
        if spelling is not None:
            spelled[found.position] = spelling
    return spelled


def _added_spelling(engine: Engine, token: AddedToken, matched: str) -> str | None:
    """None if the model made this id out of other text."""
    content = engine.normalize(token.content) if token.normalized else token.content
    # BERT puts spaces round an ideograph. A token that takes up one of them has the ideograph in its span.
    for left, right in product(range(1 + token.lstrip), range(1 + token.rstrip)):
        inner = matched[left : len(matched) - right]
        if token.normalized:  # the digit shields its end from a normaliser that strips the end of a text
            inner = engine.normalize(inner + "0").removesuffix("0")
        spelling = " " * left + inner + " " * right
        if spelling.strip() == content.strip():
            return spelling if token.lstrip or token.rstrip else content
    return None


def unknown_spellings(engine: Engine, texts: Texts, tokens: Tokens, options: ScanOptions) -> dict[int, str]:
    """The characters that Unigram's unknown tokens stand for, by their positions."""
    model, spelled = engine.pipeline.model, {}
    ends = memoryview(tokens.row_splits).cast("q")
    positions = positions_of(tokens, {model.unknown_id}) if isinstance(model, Unigram) else ()
    for row in {bisect_right(ends, position) - 1 for position in positions}:
        text = texts[row] or ""
        whole = engine.scan([text], options._replace(limit=-1))
        first = ends[row + 1] - len(whole.ids) // 4 if options.keep_end else ends[row]
        for place, spelling in _unknowns(engine, whole, engine.scanner.words(text, options.split_special)):
            if ends[row] <= first + place < ends[row + 1]:
                spelled[first + place] = spelling
    return spelled


def _unknowns(engine: Engine, tokens: Tokens, words: list[str]) -> Iterator[tuple[int, str]]:
    """Of one text's words, what the known pieces leave."""
    ids, word_ids = memoryview(tokens.ids).cast("i"), memoryview(tokens.word_ids).cast("i")
    for word_id, group in groupby(range(len(ids)), word_ids.__getitem__):
        places, word, start = list(group), words[word_id], 0
        pieces = [engine.tokens[ids[place]] or "" for place in places]
        for place, piece, following in zip_longest(places, pieces, pieces[1:]):
            if ids[place] == engine.unknown_id:
                piece = word[start : word.find(following, start + 1) if following else None]
                yield place, piece
            start += len(piece)


def _occurrences(texts: Texts, tokens: Tokens, wanted: Collection[int]) -> Iterator[Occurrence]:
    """The tokens whose ids are `wanted`."""
    ids, spans = memoryview(tokens.ids).cast("i"), memoryview(tokens.spans).cast("i")
    ends, row, text = memoryview(tokens.row_splits).cast("q"), -1, ""
    for position in positions_of(tokens, wanted):
        if position >= ends[row + 1]:
            row = bisect_right(ends, position) - 1
            text = texts[row] or ""
        start, end = spans[2 * position : 2 * position + 2]
        yield Occurrence(position, ids[position], text, start, end, position + 1 == ends[row + 1])
