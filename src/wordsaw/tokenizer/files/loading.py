"""Resolves a model's files and the caller's options to settings, in the order that `AutoTokenizer` does."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from wordsaw.advice import OptionError, warn
from wordsaw.hub import ModelFiles
from wordsaw.scanner.added_tokens import ROLES
from wordsaw.scanner.json_fields import Fields, refuse
from wordsaw.scanner.pipeline import GENERIC, Pipeline, bert_steps, read_normalizers, read_pipeline
from wordsaw.scanner.splitters import read_splitters
from wordsaw.scanner.subwords import WordPiece
from wordsaw.tokenizer.files.families import BERT, FAMILIES, NO_TYPES, Family, class_name
from wordsaw.tokenizer.files.special_tokens import DeclaredTokens
from wordsaw.tokenizer.vocabulary import (
    Additions,
    check_unknown,
    copy_vocab,
    looks_cased,
    read_tokenizer_json,
    read_vocab,
)
from wordsaw.unicode.rules import Switches

#: `model_max_length` of a model that states none. transformers has the same value.
NO_LIMIT = int(1e30)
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


class UnknownCasingError(OptionError):
    """Nothing says whether a vocabulary with capitals is that of a cased model."""


class Found(NamedTuple):
    """What was found of a model. `origin` names the source of its vocabulary."""

    model: WordPiece
    origin: str
    tokenizer_class: str | None = None
    file: Fields = NOTHING  # tokenizer.json
    config: Fields = NOTHING  # tokenizer_config.json
    files: ModelFiles | None = None


def load(source: Any, keywords: Mapping[str, Any]) -> tuple[Pipeline, dict[str, Any]]:
    """The pipeline of a `VocabSource`, and the tokenizer's attributes that hold the defaults of its calls."""
    for name in keywords.keys() - OPTIONS:
        raise TypeError(f"unknown option {name!r}. The options are {', '.join(sorted(OPTIONS))}.")
    options = Fields(keywords, "the options")
    if isinstance(source, Pipeline):
        return source, _call_defaults(Found(source.model, ""), options, FAMILIES.get(source.tokenizer_class))
    if isinstance(source, (str, os.PathLike)):
        if not os.path.exists(source):
            raise FileNotFoundError(
                f"there is no file {os.fspath(source)!r}. For a name on the Hub, use from_pretrained."
            )
        source = ModelFiles(source)
    found = _find(source, options) if isinstance(source, ModelFiles) else _in_memory(source, options)
    return _resolve(found, options)


def _find(files: ModelFiles, options: Fields) -> Found:
    config = Fields(files.json("tokenizer_config.json"), files.find("tokenizer_config.json") or "")
    architecture = Fields(files.json("config.json"), files.find("config.json") or "")
    declared = config.get("tokenizer_class", str, None) or architecture.get("tokenizer_class", str, None)
    model_type = architecture.get("model_type", str, None)
    chosen = options.get("tokenizer_class", str, None)
    name = class_name(chosen, None) if chosen else class_name(declared, model_type)
    path = files.file or files.find("tokenizer.json") or files.find("vocab.txt")
    if path and path.lower().endswith(".json"):
        file, model = read_tokenizer_json(path)
        _check_class(name, files.name)
        if not isinstance(model, WordPiece):
            refuse(path, type(model).__name__)
        return Found(model, path, name or GENERIC, file, config, files)
    _check_class(name, files.name)
    if not path:
        where = "in the Hub's cache, and downloads are turned off" if files.offline else "there"
        raise FileNotFoundError(
            f"cannot load {files.name!r}: no tokenizer.json or vocab.txt is {where}. "
            "wordsaw runs WordPiece models, not BPE or Unigram (SentencePiece) ones."
        )
    if not name and model_type:
        _check_class(f"that of the model type {model_type!r}", files.name)
    return Found(WordPiece(read_vocab(path)), path, None if name == GENERIC else name, NOTHING, config, files)


def _in_memory(vocab: Any, options: Fields) -> Found:
    name = class_name(options.get("tokenizer_class", str, None), None)
    _check_class(name, "the options")
    return Found(WordPiece(copy_vocab(vocab)), "the vocabulary", None if name == GENERIC else name)


def _check_class(name: str | None, origin: str) -> None:
    if name and name != GENERIC and name not in FAMILIES:
        refuse(f"the tokenizer of {origin}", name)


def _resolve(found: Found, options: Fields) -> tuple[Pipeline, dict[str, Any]]:
    name = found.tokenizer_class or "BertTokenizer"
    family = FAMILIES.get(name)
    tokens = DeclaredTokens(found.files, found.file, found.config, options, family)
    from_file = family is None or (family.keeps_file and bool(found.file.content))
    if family is None or from_file:
        pipeline = read_pipeline(found.file, found.model)
        switches = pipeline.switches and _override(pipeline.switches, options)
    else:
        switches = _class_switches(found, options, family, tokens)
        pipeline = Pipeline((), (), WordPiece(found.model.vocab, tokens.required("unk_token")))
    if not options.get("do_basic_tokenize", bool, True):
        switches = Switches(False, False, False, False, False)
    if switches and switches != pipeline.switches:
        normalizers, splitters = bert_steps(switches)
        pipeline = pipeline._replace(normalizers=normalizers, splitters=splitters)
    model = pipeline.model
    check_unknown(model.vocab, model.unknown, found.origin)
    additions = Additions(model.vocab, {})
    tokens.add_to(additions, from_file)
    roles = {role: token.content for role, token in tokens.roles.items()}
    if family:
        templates = family.templates(*(additions.ids[tokens.required(r)] for r in ("cls_token", "sep_token")))
        pipeline = pipeline._replace(templates=templates._replace(trim_offsets=family.trims))
    elif "tokenizer_class" not in found.config.content:  # the special tokens show the roles that none names
        usual = [*FAMILIES["MPNetTokenizer"].roles.items(), *BERT.roles.items()]
        roles = {role: token for role, token in usual if token in additions.ids} | roles
    pipeline = pipeline._replace(
        model=model._replace(max_word=options.get("max_input_chars_per_word", int, model.max_word)),
        added=additions.added,
        roles=roles,
        extra_special=tuple(token.content for token in tokens.extra),
        never_split=tuple(sorted(options.strings("never_split"))),
        tokenizer_class=name,
    )
    return pipeline, _call_defaults(found, options, family)


def _override(switches: Switches, source: Fields) -> Switches:
    lower_case = source.get("do_lower_case", bool, switches.lower_case)
    follows = switches.strip_accents == switches.lower_case
    return switches._replace(
        lower_case=lower_case,
        strip_accents=source.get("strip_accents", bool, lower_case if follows else switches.strip_accents),
        chinese_chars=source.get("tokenize_chinese_chars", bool, switches.chinese_chars),
    )


def _class_switches(found: Found, options: Fields, family: Family, tokens: DeclaredTokens) -> Switches:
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
            _warn_if_overruled(found, switches)
    elif (
        stated["do_lower_case"] is None
        and options.get("do_basic_tokenize", bool, True)
        and looks_cased(found.model.vocab, [*tokens.contents(), *BERT.roles.values()])
    ):
        check_unknown(found.model.vocab, tokens.required("unk_token"), found.origin)
        problem = f"{found.origin} has capitals, and nothing says whether its model is cased"
        fix = "Pass do_lower_case=False to keep the case of the text, or do_lower_case=True to lower it."
        if not (found.files and found.tokenizer_class and "tokenizer_class" not in options.content):
            raise UnknownCasingError(f"{problem}. {fix}")
        warn(f"{problem}, so text is lower-cased as in transformers. {fix}")
    return switches


def _warn_if_overruled(found: Found, switches: Switches) -> None:
    try:
        stored = Pipeline(read_normalizers(found.file), read_splitters(found.file), found.model).switches
    except ValueError:
        stored = None
    differing = ["the normalizer or pre-tokenizer"]
    if stored:
        differing = [name for name, value in switches._asdict().items() if getattr(stored, name) != value]
    differing += ["continuing_subword_prefix"] * (found.model.prefix != "##")
    differing += ["max_input_chars_per_word"] * (found.model.max_word != 100)
    if differing:
        warn(
            f"{found.origin} and the model's config disagree on {', '.join(differing)}. As in transformers, "
            f"{found.tokenizer_class} and its config win. To follow the file, "
            f"pass tokenizer_class={GENERIC!r}."
        )


def _call_defaults(found: Found, options: Fields, family: Family | None) -> dict[str, Any]:
    def first(key: str, kind: Any, default: Any) -> Any:
        return options.get(key, kind, found.config.get(key, kind, default))

    longest = first("model_max_length", (int, float), found.config.get("max_len", (int, float), NO_LIMIT))
    if not longest >= 0:
        raise ValueError(f"model_max_length must not be negative, but is {longest}")
    names = options.strings("model_input_names") or found.config.strings("model_input_names")
    defaults = {
        "name_or_path": found.files.name if found.files else "",
        "model_max_length": int(min(longest, NO_LIMIT)),
        "model_input_names": names or list(family.input_names if family else NO_TYPES),
        "split_special_tokens": first("split_special_tokens", bool, False),
        "clean_up_tokenization_spaces": first("clean_up_tokenization_spaces", bool, False),
    }
    for step in ("padding", "truncation"):
        side = first(f"{step}_side", str, found.file.child(step).get("direction", str, "right").lower())
        if side not in ("left", "right"):
            raise ValueError(f"{step}_side must be 'left' or 'right', not {side!r}")
        defaults[f"{step}_side"] = side
    return defaults
