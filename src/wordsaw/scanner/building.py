"""Sets up the compiled scanner for a pipeline."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wordsaw.scanner._kernel import Pieces, Scanner
from wordsaw.scanner.json_fields import refuse
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import WordPiece
from wordsaw.unicode.rules import CharacterRules, bert_characters, bert_rules


class Added(NamedTuple):
    """An added token as the scanner takes it."""

    content: str
    id: int
    special: bool
    normalized: bool
    single_word: bool
    lstrip: bool
    rstrip: bool


def build_pieces(pipeline: Pipeline) -> Pieces:
    """The tables and word caches of the model. Scanners that differ only in added tokens share them."""
    model = pipeline.model
    if not isinstance(model, WordPiece):
        refuse("the model", type(model).__name__)
    return Pieces(model.vocab.to_dict(), model.unknown_id, model.prefix, model.max_word)


def build_scanner(pipeline: Pipeline, pieces: Pieces) -> Scanner:
    """A scanner that never changes after this, so that threads may share it."""
    if pipeline.switches is None:
        steps = ", ".join(step.to_json()["type"] for step in (*pipeline.normalizers, *pipeline.splitters))
        refuse("the tokenizer", f"WordPiece after [{steps}]")
    single = pipeline.templates.single
    scanner = Scanner(pieces, bert_rules(pipeline.switches), single.before, single.after)
    added = [Added(id=number, **token.fields()) for number, token in pipeline.added.items() if token.content]
    _add(scanner, added, pipeline.never_split)
    return scanner


def build_splitter(
    rules: CharacterRules,
    kept: Iterable[str],
    never_split: Iterable[str],
    keep_whitespace: bool,
    digits: Sequence[int],
) -> Scanner:
    """A scanner with no vocabulary. The `kept` tokens stay whole, and with `digits` so does "[unused1]"."""
    scanner = Scanner(Pieces({}, 0, "##", 100), rules, (), ())
    _add(scanner, [Added(token, 0, True, False, False, False, False) for token in kept], never_split)
    scanner.set_word_options(keep_whitespace, digits)
    return scanner


def _add(scanner: Scanner, added: list[Added], never_split: Iterable[str]) -> None:
    tables, unsplit = bert_characters(), [word for word in never_split if word.split() == [word]]
    scanner.set_added(added, tables["space"], tables["word"] if any(t.single_word for t in added) else ())
    raw = {token.content: place for place, token in enumerate(added) if not token.normalized}
    scanner.match_raw(raw, unsplit)
    normalized = [(place, token) for place, token in enumerate(added) if token.normalized]
    # The reference puts spaces round ideographs. Only a token that looks at its neighbours can tell.
    padded = any(_sees_neighbours(scanner, token) for _, token in normalized)
    patterns = {scanner.normalize(token.content, padded): place for place, token in reversed(normalized)}
    patterns.pop("", None)
    if patterns:
        scanner.match_normalized(patterns, padded)
    matched = "".join([*raw, *unsplit, *(token.content for _, token in normalized)])
    scanner.allow_breaks(
        at_space=not any(map(str.isspace, matched)),
        at_ideograph=scanner.normalize(matched) == scanner.normalize(matched, False),
    )


def _sees_neighbours(scanner: Scanner, token: Added) -> bool:
    normal = scanner.normalize(token.content, False)
    return token.single_word or token.lstrip or token.rstrip or normal != normal.strip()
