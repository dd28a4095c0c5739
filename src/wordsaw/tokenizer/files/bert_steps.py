"""The steps of a WordPiece tokenizer: whether it lowers the case, strips accents and so on."""

from collections.abc import Iterable, Mapping

from wordsaw.advice import OptionError, warn
from wordsaw.scanner.json_fields import Fields
from wordsaw.scanner.pipeline import GENERIC, Pipeline, bert_steps, read_normalizers, read_pipeline
from wordsaw.scanner.splitters import read_splitters
from wordsaw.scanner.subwords import WordPiece
from wordsaw.tokenizer.files.families import BERT, Family
from wordsaw.tokenizer.files.finding import Found
from wordsaw.tokenizer.files.special_tokens import DeclaredTokens
from wordsaw.unicode.rules import Switches

SWITCH_OPTIONS = {"do_lower_case", "strip_accents", "tokenize_chinese_chars", "do_basic_tokenize"}


class UnknownCasingError(OptionError):
    """Nothing says whether a vocabulary with capitals is that of a cased model."""


def wordpiece_pipeline(found: Found, model: WordPiece, options: Fields, tokens: DeclaredTokens) -> Pipeline:
    """The model and the steps before it, as the class or the file has them and the options change them."""
    if found.family is None or found.follows_file:
        pipeline = read_pipeline(found.file, model)
        switches = pipeline.switches and _override(pipeline.switches, options)
        check_unknown(model.vocab, model.unknown, found.origin)
    else:
        check_unknown(model.vocab, tokens.required("unk_token"), found.origin)
        switches = _class_switches(found, model, options, found.family, tokens)
        model = WordPiece(model.vocab, tokens.required("unk_token"))
        pipeline = Pipeline((), (), model)
    if not options.get("do_basic_tokenize", bool, True):
        switches = Switches(False, False, False, False, False)
    if switches and switches != pipeline.switches:
        normalizers, splitters = bert_steps(switches)
        pipeline = pipeline._replace(normalizers=normalizers, splitters=splitters)
    return pipeline._replace(
        model=model._replace(max_word=options.get("max_input_chars_per_word", int, model.max_word)),
        never_split=tuple(sorted(options.strings("never_split"))),
    )


def _override(switches: Switches, source: Fields) -> Switches:
    lower_case = source.get("do_lower_case", bool, switches.lower_case)
    follows = switches.strip_accents == switches.lower_case
    return switches._replace(
        lower_case=lower_case,
        strip_accents=source.get("strip_accents", bool, lower_case if follows else switches.strip_accents),
        chinese_chars=source.get("tokenize_chinese_chars", bool, switches.chinese_chars),
    )


def _class_switches(
    found: Found, model: WordPiece, options: Fields, family: Family, tokens: DeclaredTokens
) -> Switches:
    """The options win, then tokenizer_config.json, then the defaults. tokenizer.json has no say."""
    stated = {key: found.config.get(key, bool, None) for key in SWITCH_OPTIONS - {"do_basic_tokenize"}}
    if family.always_lower:
        stated["do_lower_case"] = None
    if "strip_accents" in options.content:
        stated["strip_accents"] = None
    stated |= {key: value for key in stated if (value := options.get(key, bool, None)) is not None}
    switches = _override(Switches(), Fields(stated, ""))
    if found.file.content:
        if not options.content.keys() & SWITCH_OPTIONS:
            _warn_if_overruled(found, model, switches)
    elif (
        stated["do_lower_case"] is None
        and options.get("do_basic_tokenize", bool, True)
        and looks_cased(model.vocab, [*tokens.contents(), *BERT.roles.values()])
    ):
        problem = f"{found.origin} has capitals, and nothing says whether its model is cased"
        fix = "Pass do_lower_case=False to keep the case of the text, or do_lower_case=True to lower it."
        if not (found.files and found.tokenizer_class and "tokenizer_class" not in options.content):
            raise UnknownCasingError(f"{problem}. {fix}")
        warn(f"{problem}, so text is lower-cased as in transformers. {fix}")
    return switches


def _warn_if_overruled(found: Found, model: WordPiece, switches: Switches) -> None:
    try:
        stored = Pipeline(read_normalizers(found.file), read_splitters(found.file), model).switches
    except ValueError:
        stored = None
    differing = ["the normalizer or pre-tokenizer"]
    if stored:
        differing = [name for name, value in switches._asdict().items() if getattr(stored, name) != value]
    differing += ["continuing_subword_prefix"] * (model.prefix != "##")
    differing += ["max_input_chars_per_word"] * (model.max_word != 100)
    if differing:
        warn(
            f"{found.origin} and the model's config disagree on {', '.join(differing)}. As in transformers, "
            f"{found.tokenizer_class} and its config win. To follow the file, "
            f"pass tokenizer_class={GENERIC!r}."
        )


def looks_cased(vocab: Mapping[str, int], special: Iterable[str]) -> bool:
    """Markers such as `<S>` do not count, nor do a few stray capitals in a large vocabulary."""
    exempt = set(special)
    capitals = [
        token
        for token in vocab
        if token != token.lower() and token not in exempt and token[0] + token[-1] not in ("<>", "[]")
    ]
    letters = sum(len(token) == 1 and token.isascii() for token in capitals)
    return 200 * len(capitals) > len(vocab) or letters > 13


def check_unknown(vocab: Mapping[str, int], unknown: str, origin: str) -> None:
    if unknown in vocab:
        return
    problem = f"{origin} lacks the token for unknown words, {unknown!r}"
    if not vocab:
        raise ValueError(f"{problem}: it is empty.")
    if holder := next((token for token in vocab if unknown in token or "\0" in token), None):
        raise ValueError(
            f"{problem}, but has the entry {holder[:60]!r}. A vocab.txt is UTF-8 with one bare token on each "
            "line, and its lines end in LF or CRLF."
        )
    raise ValueError(f"{problem}. Add it, or name the right one with unk_token=.")
