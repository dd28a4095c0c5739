"""Resolves a model's files and the caller's options to settings, in the order that `AutoTokenizer` does."""

from typing import Any, NamedTuple

from wordsaw.hub import ModelFiles, read_json
from wordsaw.scanner.engine import Switches
from wordsaw.scanner.settings import NO_LIMIT, ROLES, Settings
from wordsaw.tokenizer.files.families import BERT, FAMILIES, GENERIC, NO_TYPES, Family, class_name
from wordsaw.tokenizer.files.json_fields import Fields
from wordsaw.tokenizer.files.pipeline import read_pipeline, read_switches, read_vocab_entry, refuse
from wordsaw.tokenizer.files.special_tokens import DeclaredTokens, warn
from wordsaw.tokenizer.vocabulary import Additions, check_unknown, has_capitals, read_vocab

SWITCH_OPTIONS = {"do_lower_case", "strip_accents", "tokenize_chinese_chars", "do_basic_tokenize"}
OPTIONS = SWITCH_OPTIONS | {
    *ROLES,
    "additional_special_tokens",
    "clean_up_tokenization_spaces",
    "extra_special_tokens",
    "max_input_chars_per_word",
    "model_input_names",
    "model_max_length",
    "never_split",
    "padding_side",
    "split_special_tokens",
    "tokenizer_class",
    "truncation_side",
}
NOTHING = Fields({}, "")


class Model(NamedTuple):
    """What was found of a model. `origin` names the source of its vocabulary."""

    vocab: dict[str, int]
    origin: str
    tokenizer_class: str | None = None
    file: Fields = NOTHING  # tokenizer.json
    config: Fields = NOTHING  # tokenizer_config.json
    files: ModelFiles | None = None


def check_options(options: dict[str, Any]) -> Fields:
    for name in options.keys() - OPTIONS:
        raise TypeError(f"unknown option {name!r}. The options are {', '.join(sorted(OPTIONS))}.")
    return Fields(options, "the options")


def read_model(files: ModelFiles, options: Fields) -> Model:
    config = Fields(files.json("tokenizer_config.json"), files.find("tokenizer_config.json") or "")
    architecture = Fields(files.json("config.json"), files.find("config.json") or "")
    declared = config.get("tokenizer_class", str, None) or architecture.get("tokenizer_class", str, None)
    model_type = architecture.get("model_type", str, None)
    chosen = options.get("tokenizer_class", str, None)
    name = class_name(chosen, None) if chosen else class_name(declared, model_type)
    path = files.file or files.find("tokenizer.json") or files.find("vocab.txt")
    if path and path.lower().endswith(".json"):
        file = Fields(read_json(path), path)
        vocab = read_vocab_entry(file)
        _check_class(name, files.name)
        return Model(vocab, path, name or GENERIC, file, config, files)
    _check_class(name, files.name)
    if not path:
        where = "in the Hub's cache, and downloads are turned off" if files.offline else "there"
        raise FileNotFoundError(
            f"cannot load {files.name!r}: no tokenizer.json or vocab.txt is {where}. "
            "wordsaw runs WordPiece models, not BPE or Unigram (SentencePiece) ones."
        )
    if not name and model_type:
        _check_class(f"that of the model type {model_type!r}", files.name)
    return Model(read_vocab(path), path, None if name == GENERIC else name, NOTHING, config, files)


def model_in_memory(vocab: dict[str, int], options: Fields) -> Model:
    name = class_name(options.get("tokenizer_class", str, None), None)
    _check_class(name, "the options")
    return Model(vocab, "the vocabulary", None if name == GENERIC else name)


def _check_class(name: str | None, origin: str) -> None:
    if name and name != GENERIC and name not in FAMILIES:
        refuse(f"the tokenizer of {origin}", name)


def resolve(model: Model, options: Fields) -> tuple[Settings, dict[str, Any]]:
    """The settings, and the tokenizer's attributes that hold the defaults of its calls."""
    name = model.tokenizer_class or "BertTokenizer"
    family = FAMILIES.get(name)
    tokens = DeclaredTokens(model.files, model.file, model.config, options, family)
    from_file = family is None or (family.keeps_file and bool(model.file.content))
    if family is None or from_file:
        settings = read_pipeline(model.file, model.vocab)
        settings = settings._replace(switches=_override(settings.switches, options))
    else:
        switches = _class_switches(model, options, family, tokens)
        settings = Settings(model.vocab, switches, tokens.required("unk_token"), {}, {})
    check_unknown(model.vocab, settings.unknown, model.origin)
    additions = Additions(model.vocab, {})
    tokens.add_to(additions, from_file)
    roles = {role: token.content for role, token in tokens.roles.items()}
    if family:
        single, pair = family.templates(
            *(additions.ids[tokens.required(r)] for r in ("cls_token", "sep_token"))
        )
        settings = settings._replace(single=single, pair=pair, trim_offsets=family.trims)
    elif "tokenizer_class" not in model.config.content:  # the special tokens show the roles that none names
        usual = [*FAMILIES["MPNetTokenizer"].roles.items(), *BERT.roles.items()]
        roles = {role: token for role, token in usual if token in additions.ids} | roles
    if not options.get("do_basic_tokenize", bool, True):
        settings = settings._replace(switches=Switches(False, False, False, False, False))
    settings = settings._replace(
        added=additions.added,
        roles=roles,
        extra_special=tuple(token.content for token in tokens.extra),
        never_split=tuple(sorted(options.strings("never_split"))),
        max_word=options.get("max_input_chars_per_word", int, settings.max_word),
        tokenizer_class=name,
    )
    return settings, _call_defaults(model, options, family)


def _override(switches: Switches, source: Fields) -> Switches:
    lower_case = source.get("do_lower_case", bool, switches.lower_case)
    follows = switches.strip_accents == switches.lower_case
    return switches._replace(
        lower_case=lower_case,
        strip_accents=source.get("strip_accents", bool, lower_case if follows else switches.strip_accents),
        chinese_chars=source.get("tokenize_chinese_chars", bool, switches.chinese_chars),
    )


def _class_switches(model: Model, options: Fields, family: Family, tokens: DeclaredTokens) -> Switches:
    """The options win, then tokenizer_config.json, then the defaults. tokenizer.json has no say."""
    stated = {key: model.config.get(key, bool, None) for key in SWITCH_OPTIONS - {"do_basic_tokenize"}}
    if family.always_lower:
        stated["do_lower_case"] = None
    if "strip_accents" in options.content:
        stated["strip_accents"] = None
    stated |= {key: value for key in stated if (value := options.get(key, bool, None)) is not None}
    switches = _override(Switches(), Fields(stated, ""))
    if model.file.content:
        if not options.content.keys() & SWITCH_OPTIONS:
            _warn_if_overruled(model, switches)
    elif (
        stated["do_lower_case"] is None
        and options.get("do_basic_tokenize", bool, True)
        and has_capitals(model.vocab, [*tokens.contents(), *BERT.roles.values()])
    ):
        check_unknown(model.vocab, tokens.required("unk_token"), model.origin)
        problem = f"{model.origin} has capitals, and nothing says whether its model is cased"
        fix = "Pass do_lower_case=False to keep the case of the text, or True to lower it."
        if not (model.files and model.tokenizer_class and "tokenizer_class" not in options.content):
            raise ValueError(f"{problem}. {fix}")
        warn(f"{problem}, so text is lower-cased as in transformers. {fix}")
    return switches


def _warn_if_overruled(model: Model, switches: Switches) -> None:
    try:
        stored = read_switches(model.file)._asdict()
        differing = [name for name, value in switches._asdict().items() if stored[name] != value]
    except ValueError:
        differing = ["the normalizer or pre-tokenizer"]
    pieces = model.file.content["model"]
    usual = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    differing += [name for name, value in usual.items() if pieces.get(name, value) != value]
    if differing:
        warn(
            f"{model.origin} and the model's config disagree on {', '.join(differing)}. As in transformers, "
            f"{model.tokenizer_class} and its config win. To follow the file, "
            f"pass tokenizer_class={GENERIC!r}."
        )


def _call_defaults(model: Model, options: Fields, family: Family | None) -> dict[str, Any]:
    def first(key: str, kind: Any, default: Any) -> Any:
        return options.get(key, kind, model.config.get(key, kind, default))

    longest = first("model_max_length", (int, float), model.config.get("max_len", (int, float), NO_LIMIT))
    if not longest >= 0:
        raise ValueError(f"model_max_length must not be negative, but is {longest}")
    names = options.strings("model_input_names") or model.config.strings("model_input_names")
    defaults = {
        "name_or_path": model.files.name if model.files else "",
        "model_max_length": int(min(longest, NO_LIMIT)),
        "model_input_names": names or list(family.input_names if family else NO_TYPES),
        "split_special_tokens": first("split_special_tokens", bool, False),
        "clean_up_tokenization_spaces": first("clean_up_tokenization_spaces", bool, False),
    }
    for step in ("padding", "truncation"):
        side = first(f"{step}_side", str, model.file.child(step).get("direction", str, "right").lower())
        if side not in ("left", "right"):
            raise ValueError(f"{step}_side must be 'left' or 'right', not {side!r}")
        defaults[f"{step}_side"] = side
    return defaults
