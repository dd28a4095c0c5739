"""Resolves a model's files and the caller's options to a pipeline, in the order that `AutoTokenizer` does."""

from collections.abc import Mapping
from typing import Any

from wordsaw.advice import OptionError, warn
from wordsaw.scanner.added_tokens import ROLES
from wordsaw.scanner.decoding.steps import MetaspaceDecoder
from wordsaw.scanner.json_fields import Fields
from wordsaw.scanner.pipeline import Pipeline, read_pipeline
from wordsaw.scanner.splitters import ByteLevel, Metaspace, Splitter
from wordsaw.scanner.subwords import Unigram, WordPiece
from wordsaw.scanner.templates import read_templates
from wordsaw.tokenizer.additions import Additions
from wordsaw.tokenizer.files.bert_steps import SWITCH_OPTIONS, wordpiece_pipeline
from wordsaw.tokenizer.files.families import BERT, FAMILIES, NO_TYPES, Family
from wordsaw.tokenizer.files.finding import Found, find
from wordsaw.tokenizer.files.special_tokens import DeclaredTokens

#: `model_max_length` of a model that states none. transformers has the same value.
NO_LIMIT = int(1e30)
OPTIONS = {
    *SWITCH_OPTIONS,
    *ROLES,
    "add_prefix_space",
    "additional_special_tokens",
    "clean_up_tokenization_spaces",
    "extra_special_tokens",
    "keep_accents",
    "max_input_chars_per_word",
    "model_input_names",
    "model_max_length",
    "never_split",
    "padding_side",
    "split_by_punct",
    "split_special_tokens",
    "tokenizer_class",
    "trim_offsets",
    "truncation_side",
}


def load(source: Any, keywords: Mapping[str, Any]) -> tuple[Pipeline, dict[str, Any]]:
    """The pipeline of a `VocabSource`, and the tokenizer's attributes that hold the defaults of its calls."""
    for name in keywords.keys() - OPTIONS:
        raise TypeError(f"unknown option {name!r}. The options are {', '.join(sorted(OPTIONS))}.")
    options = Fields(keywords, "the options")
    if isinstance(source, Pipeline):
        return source, _call_defaults(Found(source.model, "", source.tokenizer_class), options)
    found = find(source, options)
    return _resolve(found, options), _call_defaults(found, options)


def _resolve(found: Found, options: Fields) -> Pipeline:
    family, tokens = found.family, DeclaredTokens(found, options)
    flags = family and _stated_flags(family, found.config, options)
    if isinstance(found.model, WordPiece):
        pipeline = wordpiece_pipeline(found, found.model, options, tokens)
    elif family and family.steps:
        normalizers, splitters, decoder = family.steps(flags or {}, found.charsmap)
        pipeline = Pipeline(normalizers, splitters, found.model, decoder=decoder)
        if isinstance(found.model, Unigram):
            pipeline = pipeline._replace(model=_with_unknown(found, found.model, family, tokens))
    else:
        pipeline = _with_options(read_pipeline(found.file, found.model), options)
    _check_options_took_effect(pipeline, options)
    additions = Additions(found.model.vocab, {})
    tokens.add_to(additions, found.follows_file)
    roles = {role: token.content for role, token in tokens.roles.items()}
    if family and family.keeps_template and found.file.content.get("post_processor"):
        pipeline = pipeline._replace(templates=read_templates(found.file))
    elif family:
        templates = family.templates(lambda role: additions.ids[tokens.required(role)], flags or {})
        pipeline = pipeline._replace(templates=templates)
    elif "tokenizer_class" not in found.config.content:  # the special tokens show the roles that none names
        usual = [*FAMILIES["RobertaTokenizer"].roles.items(), *BERT.roles.items()]
        roles = {role: token for role, token in usual if token in additions.ids} | roles
    return pipeline._replace(
        added=additions.added,
        roles=roles,
        extra_special=tuple(token.content for token in tokens.extra),
        tokenizer_class=found.class_name,
    )


def _stated_flags(family: Family, config: Fields, options: Fields) -> dict[str, bool]:
    return {
        name: options.get(name, bool, config.get(name, bool, usual)) for name, usual in family.flags.items()
    }


def _with_unknown(found: Found, model: Unigram, family: Family, tokens: DeclaredTokens) -> Unigram:
    """A class takes no notice of the id that the file has for unknown characters."""
    unknown_id = family.unknown_id
    if family.seeks_unknown:
        unknown, vocab = tokens.required("unk_token"), model.vocab
        earlier = [number for number, token in vocab.replaced.items() if token == unknown]
        unknown_id = min(earlier, default=vocab.get(unknown, unknown_id))
    if unknown_id >= model.vocab.end:
        raise ValueError(f"{found.origin} has too few pieces: {found.class_name} needs the id {unknown_id}")
    return model._replace(unknown_id=unknown_id)


def _with_options(pipeline: Pipeline, options: Fields) -> Pipeline:
    """A file's own steps, as `add_prefix_space` and `trim_offsets` change them."""
    templates = pipeline.templates
    templates = templates._replace(trim_offsets=options.get("trim_offsets", bool, templates.trim_offsets))
    prefixes = options.get("add_prefix_space", bool, None)
    if prefixes is None:
        return pipeline._replace(templates=templates)

    def changed(step: Splitter) -> Splitter:
        if isinstance(step, Metaspace) and prefixes == (step.prepend_scheme == "never"):
            return Metaspace(step.replacement, "always" if prefixes else "never")
        return ByteLevel(prefixes) if isinstance(step, ByteLevel) else step

    splitters, decoder = tuple(map(changed, pipeline.splitters)), pipeline.decoder
    if isinstance(decoder, MetaspaceDecoder) and splitters != pipeline.splitters:
        decoder = MetaspaceDecoder(decoder.replacement, "always" if prefixes else "never")
    templates = templates._replace(keep_first_space=templates.trim_offsets and prefixes)
    return pipeline._replace(splitters=splitters, templates=templates, decoder=decoder)


def _check_options_took_effect(pipeline: Pipeline, options: Fields) -> None:
    """Scripts pass BERT's options to any model. That is harmless only while they ask for no change."""
    if pipeline.switches is not None:
        return
    if options.strings("never_split"):
        raise OptionError("never_split needs BERT's own steps. Pass those words to add_tokens instead.")
    if options.get("do_lower_case", bool, pipeline.lowers_case) != pipeline.lowers_case:
        warn(f"do_lower_case={not pipeline.lowers_case} has no effect on this tokenizer, as in transformers.")


def _call_defaults(found: Found, options: Fields) -> dict[str, Any]:
    def first(key: str, kind: Any, default: Any) -> Any:
        return options.get(key, kind, found.config.get(key, kind, default))

    longest = first("model_max_length", (int, float), found.config.get("max_len", (int, float), NO_LIMIT))
    if not longest >= 0:
        raise ValueError(f"model_max_length must not be negative, but is {longest}")
    names = options.strings("model_input_names") or found.config.strings("model_input_names")
    defaults = {
        "name_or_path": found.files.name if found.files else "",
        "model_max_length": int(min(longest, NO_LIMIT)),
        "model_input_names": names or list(found.family.input_names if found.family else NO_TYPES),
        "split_special_tokens": first("split_special_tokens", bool, False),
        "clean_up_tokenization_spaces": first("clean_up_tokenization_spaces", bool, False),
    }
    for step in ("padding", "truncation"):
        side = first(f"{step}_side", str, found.file.child(step).get("direction", str, "right").lower())
        if side not in ("left", "right"):
            raise ValueError(f"{step}_side must be 'left' or 'right', not {side!r}")
        defaults[f"{step}_side"] = side
    return defaults
