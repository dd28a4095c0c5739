"""Writes a tokenizer as tokenizer.json and tokenizer_config.json, for transformers and tokenizers to load."""

import json
import os
import tempfile
from typing import Any

from wordsaw.scanner.settings import Settings, Template
from wordsaw.scanner.state import State
from wordsaw.tokenizer.files.families import FAMILIES, GENERIC


def save(state: State, defaults: dict[str, Any], folder: str) -> tuple[str, ...]:
    if state.settings.never_split:
        raise ValueError(
            "the standard files cannot hold never_split. Load without it and pass those words to add_tokens, "
            "as AddedToken(word, single_word=True, normalized=False)."
        )
    contents = {"tokenizer_config.json": _config(state, defaults), "tokenizer.json": pipeline_of(state)}
    os.makedirs(folder, exist_ok=True)
    # Both are written in full before either replaces an old one. That also leaves alone what a link there
    # points to, such as a file in the Hub's cache.
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in contents.items():
            with open(os.path.join(staging, name), "wb") as file:
                file.write(json.dumps(content, ensure_ascii=False, indent=2).encode() + b"\n")
        for name in contents:
            os.replace(os.path.join(staging, name), os.path.join(folder, name))
    return tuple(os.path.join(folder, name) for name in contents)


def _config(state: State, defaults: dict[str, Any]) -> dict[str, Any]:
    settings = state.settings
    name = settings.tokenizer_class if _class_rebuilds(state) else GENERIC
    switches = settings.switches
    return {
        "tokenizer_class": name,
        "do_lower_case": switches.lower_case,
        "strip_accents": _strip_accents(settings),
        "tokenize_chinese_chars": switches.chinese_chars,
        **dict.fromkeys(FAMILIES[name].roles if name in FAMILIES else ()),
        **settings.roles,
        **({"additional_special_tokens": settings.extra_special} if settings.extra_special else {}),
        **defaults,
        "added_tokens_decoder": {number: token.fields() for number, token in sorted(settings.added.items())},
    }


def _class_rebuilds(state: State) -> bool:
    """Whether the tokenizer's class, which ignores most of tokenizer.json, would arrive at these settings."""
    settings = state.settings
    family = FAMILIES.get(settings.tokenizer_class)
    cls, sep = state.role_id("cls_token"), state.role_id("sep_token")
    return (
        family is not None
        and cls is not None
        and sep is not None
        and family.templates(cls, sep) == (settings.single, settings.pair)
        and settings.roles.get("unk_token") == settings.unknown
        and settings.switches.clean_text
        and settings.switches.split_punctuation
        and (settings.switches.lower_case or not family.always_lower)
        and settings.max_word == 100
    )


def _strip_accents(settings: Settings) -> bool | None:
    switches = settings.switches
    return None if switches.strip_accents == switches.lower_case else switches.strip_accents


def pipeline_of(state: State) -> dict[str, Any]:
    """The content of tokenizer.json."""
    settings = state.settings
    switches = settings.switches
    decoder = {"type": "WordPiece", "prefix": settings.decoder_prefix, "cleanup": settings.decoder_cleanup}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": number, **token.fields()} for number, token in sorted(settings.added.items())
        ],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": switches.clean_text,
            "handle_chinese_chars": switches.chinese_chars,
            "strip_accents": _strip_accents(settings),
            "lowercase": switches.lower_case,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer" if switches.split_punctuation else "WhitespaceSplit"},
        "post_processor": _processor(state),
        "decoder": None if settings.decoder_prefix is None else decoder,
        "model": {
            "type": "WordPiece",
            "unk_token": settings.unknown,
            "continuing_subword_prefix": settings.prefix,
            "max_input_chars_per_word": settings.max_word,
            "vocab": dict(sorted(_vocab_without_gaps(state).items(), key=lambda entry: entry[1])),
        },
    }


def _vocab_without_gaps(state: State) -> dict[str, int]:
    """The reference numbers added tokens from the count of entries, so ids that none has must be filled."""
    vocab = dict(state.settings.vocab)
    if state.next_id > state.vocab_end:
        unused = set(range(state.vocab_end)).difference(vocab.values())
        vocab |= {f"[unused id {number}]": number for number in unused}  # no word holds a space
    return vocab


def _processor(state: State) -> dict[str, Any]:
    settings = state.settings
    single, pair = settings.single, settings.pair
    names = {
        number: state.tokens[number] or f"[id {number}]"
        for number in (*single.before, *single.after, *pair.before, *pair.between, *pair.after)
    }
    if settings.trim_offsets:
        (cls,), (sep,) = single.before, single.after
        return {
            "type": "RobertaProcessing",
            "sep": [names[sep], sep],
            "cls": [names[cls], cls],
            "trim_offsets": True,
            "add_prefix_space": settings.keep_first_space,
        }
    return {
        "type": "TemplateProcessing",
        "single": _template(single, names, "A"),
        "pair": _template(pair, names, "AB"),
        "special_tokens": {name: {"id": name, "ids": [n], "tokens": [name]} for n, name in names.items()},
    }


def _template(template: Template, names: dict[int, str], texts: str) -> list[dict[str, Any]]:
    def special(ids: tuple[int, ...], types: tuple[int, ...]) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": names[n], "type_id": t}} for n, t in zip(ids, types, strict=True)]

    first = [{"Sequence": {"id": "A", "type_id": template.first_type}}]
    second = [{"Sequence": {"id": "B", "type_id": template.second_type}}] if "B" in texts else []
    return [
        *special(template.before, template.before_types),
        *first,
        *special(template.between, template.between_types),
        *second,
        *special(template.after, template.after_types),
    ]
