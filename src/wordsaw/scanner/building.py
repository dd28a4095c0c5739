"""Sets up the compiled scanner for a pipeline."""

from collections.abc import Iterable, Sequence
from typing import NoReturn

from wordsaw.scanner._kernel import BpeMatcher, Matcher, RuleTable, Scanner, UnigramMatcher, WordPieceMatcher
from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.cuts import ByteLevelCut, MetaspaceCut, PairCut, WordCut
from wordsaw.scanner.decoding.steps import LETTER_OF_BYTE
from wordsaw.scanner.json_fields import refuse
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.splitters import BertSplit, ByteLevel, Metaspace
from wordsaw.scanner.subwords import BPE, Unigram, WordPiece
from wordsaw.scanner.templates import Template
from wordsaw.scanner.vocabulary.mapping import vocabulary_of
from wordsaw.unicode.rules import CharacterRules, bert_characters, bert_rules
from wordsaw.unicode.steps import Precompiled, split_tail

SURROGATES = (0xD800, 0xDFFF)
# Under BPE only the usual marks of English have bytes. Other characters stay wide, so that words can be
# parted round them, which gains more.
COMMON_WITH_BPE = "’“”—–‘…"


def build_matcher(pipeline: Pipeline) -> Matcher:
    """The tables and word caches of the model. Scanners that differ only in added tokens share them."""
    model, cut = pipeline.model, cut_of(pipeline)
    if isinstance(model, WordPiece):
        return WordPieceMatcher(model.vocab, model.unknown_id, model.prefix, model.max_word)
    if isinstance(model, Unigram):
        return UnigramMatcher(model.vocab, model.scores, model.unknown_id, cut.special)
    return BpeMatcher(model.vocab, model.merges, model.byte_ids, LETTER_OF_BYTE, COMMON_WITH_BPE)


def cut_of(pipeline: Pipeline) -> WordCut:
    """BPE goes with ByteLevel alone, Unigram with Metaspace last, and WordPiece with neither."""
    spelling = [step for step in pipeline.splitters if isinstance(step, (ByteLevel, Metaspace))]
    match pipeline.model, pipeline.splitters, len(spelling):
        case WordPiece(), (BertSplit(),), _ if pipeline.switches:
            return WordCut()
        case WordPiece(), splitters, 0:
            return PairCut(splitters)
        case BPE(), (ByteLevel() as step,), _:
            return ByteLevelCut(step)
        case Unigram(), (*splitters, Metaspace() as step), 1 if _is_symbol(step.replacement):
            has_charsmap = any(isinstance(normalizer, Precompiled) for normalizer in pipeline.normalizers)
            steps, tail = split_tail(pipeline.normalizers)
            # The scheme "first" goes by a word's offset, which such steps beside a character map can move.
            shifts_first_word = has_charsmap and (splitters or len(steps) > 1 or tail.strip_left)
            if not (shifts_first_word and step.prepend_scheme == "first"):
                return MetaspaceCut(splitters, step, has_charsmap)
    _refuse_steps(pipeline)


def _is_symbol(character: str) -> bool:
    import unicodedata

    return unicodedata.category(character) == "So"


def _refuse_steps(pipeline: Pipeline) -> NoReturn:
    steps = ", ".join(step.to_json()["type"] for step in (*pipeline.normalizers, *pipeline.splitters))
    refuse("the tokenizer", f"{type(pipeline.model).__name__} after [{steps}]")


def build_scanner(pipeline: Pipeline, matcher: Matcher) -> Scanner:
    """A scanner that never changes after this, so that threads may share it."""
    cut = cut_of(pipeline)
    if isinstance(pipeline.model, WordPiece) and pipeline.switches:
        scanner = _new_scanner(matcher, bert_rules(pipeline.switches), cut, pipeline.templates.single)
    else:
        scanner = _normalizing_scanner(pipeline, matcher, cut)
    added = [(number, token) for number, token in pipeline.added.items() if token.content]
    _, tail = split_tail(pipeline.normalizers)
    _set_tokens(scanner, cut, added, pipeline.never_split, strips_left=tail.strip_left)
    return scanner


def build_splitter(
    rules: CharacterRules,
    *,
    kept: Iterable[str],
    never_split: Iterable[str],
    keep_whitespace: bool,
    digits: Sequence[int],
) -> Scanner:
    """A scanner with no vocabulary. The `kept` tokens stay whole, and with `digits` so does "[unused1]"."""
    matcher, cut = WordPieceMatcher(vocabulary_of([]), unknown=0, prefix="##", max_word=100), WordCut()
    scanner = _new_scanner(matcher, rules, cut, Template())
    _set_tokens(scanner, cut, [(0, AddedToken(token, special=True)) for token in kept], never_split)
    scanner.set_word_options(keep_whitespace, digits)
    return scanner


def _new_scanner(
    matcher: Matcher, rules: CharacterRules, cut: WordCut, template: Template, careful: Sequence[int] = ()
) -> Scanner:
    table = _rule_table(matcher, rules, cut, careful)
    scanner = Scanner(matcher, table, bert_characters()["space"], template.before, template.after)
    if isinstance(cut, PairCut):
        scanner.set_cut(cut, cut.pair_flags(table.kinds))
    return scanner


def _rule_table(
    matcher: Matcher, rules: CharacterRules, cut: WordCut, careful: Sequence[int] = ()
) -> RuleTable:
    """The cut's special character is the first to get a byte of its own, and then the commonest ones."""
    return RuleTable(rules, cut, cut.special + matcher.common.replace(cut.special, ""), careful)


def _normalizing_scanner(pipeline: Pipeline, matcher: Matcher, cut: WordCut) -> Scanner:
    """A scanner for any normalisers. WordPiece drops a lone surrogate, and the others read U+FFFD."""
    from wordsaw.unicode.classes import characters_in
    from wordsaw.unicode.normalization import normalization

    steps, tail = split_tail(pipeline.normalizers, cut.spaces)
    try:
        normal = normalization(steps)
    except ValueError as error:
        refuse("the tokenizer", f"a normalizer that cannot be run ({error})")
    image = "" if isinstance(pipeline.model, WordPiece) else normal.apply("\ufffd")
    unmapped = CharacterRules(
        space=bert_characters()["space"],
        mappings="".join([f"{half}{image}\0" for half in characters_in(SURROGATES)]) if image else "",
        removed=() if image else SURROGATES,
    )
    rules = unmapped._replace(
        mappings=normal.mappings + unmapped.mappings, removed=[*normal.removed, *unmapped.removed]
    )
    scanner = _new_scanner(matcher, rules, cut, pipeline.templates.single, normal.careful)
    if normal.careful:
        scanner.set_chain(normal.chain, _rule_table(matcher, unmapped, cut))
    scanner.set_tail(*tail)
    return scanner


def _set_tokens(
    scanner: Scanner,
    cut: WordCut,
    added: list[tuple[int, AddedToken]],
    never_split: Iterable[str],
    strips_left: bool = False,
) -> None:
    """Have the scanner find the `added` tokens, given with their ids, and keep some words whole."""
    tokens = [token for _, token in added]
    scanner.set_added(added, bert_characters()["word"] if any(token.single_word for token in tokens) else ())
    raw = {token.content: place for place, token in enumerate(tokens) if not token.normalized}
    unsplit = [word for word in never_split if word.split() == [word]]
    scanner.match_raw(raw, unsplit)

    normalized = [(place, token) for place, token in enumerate(tokens) if token.normalized]
    # The reference puts spaces round ideographs. Only a token that looks at its neighbours can tell.
    padded = any(_sees_neighbours(scanner, token) for _, token in normalized)
    patterns = {scanner.normalize(token.content, padded): place for place, token in reversed(normalized)}
    patterns.pop("", None)
    if patterns:
        scanner.match_normalized(patterns, padded)

    # A long text is scanned in parts. It may be broken only where no match can reach across.
    matched = "".join([*unsplit, *(token.content for token in tokens)])
    holds_space = any(map(str.isspace, matched + "".join(patterns) if cut.by_pairs else matched))
    takes_spaces = cut.keeps_spaces and (strips_left or any(token.rstrip for token in tokens))
    scanner.allow_breaks(
        at_space=cut.ends_words_at_space and not (holds_space or takes_spaces),
        at_ideograph=scanner.normalize(matched) == scanner.normalize(matched, pad_ideographs=False),
    )


def _sees_neighbours(scanner: Scanner, token: AddedToken) -> bool:
    normal = scanner.normalize(token.content, pad_ideographs=False)
    return token.single_word or token.lstrip or token.rstrip or normal != normal.strip()
