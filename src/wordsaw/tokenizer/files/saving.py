"""Writes a tokenizer as tokenizer.json and tokenizer_config.json, for transformers and tokenizers to load."""

import json
import os
import tempfile
from itertools import product
from typing import Any

from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import GENERIC, Pipeline
from wordsaw.scanner.subwords import WordPiece
from wordsaw.tokenizer.files.families import FAMILIES, Family
from wordsaw.unicode.steps import Precompiled


def save(engine: Engine, defaults: dict[str, Any], folder: str) -> tuple[str, ...]:
    if engine.pipeline.never_split:
        raise ValueError(
            "the standard files cannot hold never_split. Load without it and pass those words to add_tokens, "
            "as AddedToken(word, single_word=True, normalized=False)."
        )
    contents = {"tokenizer_config.json": _config(engine, defaults), "tokenizer.json": tokenizer_json(engine)}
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


def _config(engine: Engine, defaults: dict[str, Any]) -> dict[str, Any]:
    pipeline = engine.pipeline
    family = FAMILIES.get(pipeline.tokenizer_class)
    flags = family and _class_flags(engine, family)
    on = pipeline.switches
    switches = on and {
        "do_lower_case": on.lower_case,
        "strip_accents": None if on.strip_accents == on.lower_case else on.strip_accents,
        "tokenize_chinese_chars": on.chinese_chars,
    }
    sentinels = sum("<extra_id_" in token for token in pipeline.extra_special)
    return {
        "tokenizer_class": GENERIC if flags is None else pipeline.tokenizer_class,
        **(switches or {}),
        **(dict.fromkeys(family.roles) | flags if family and flags is not None else {}),
        **({"extra_ids": sentinels} if family and family.has_sentinels else {}),
        **pipeline.roles,
        **({"additional_special_tokens": pipeline.extra_special} if pipeline.extra_special else {}),
        **defaults,
        "added_tokens_decoder": {number: token.fields() for number, token in sorted(pipeline.added.items())},
    }


def _class_flags(engine: Engine, family: Family) -> dict[str, Any] | None:
    """The options with which a class, which ignores most of tokenizer.json, arrives at this pipeline."""
    pipeline = engine.pipeline
    charsmap = next((step for step in pipeline.normalizers if isinstance(step, Precompiled)), None)
    steps = pipeline.normalizers, pipeline.splitters, pipeline.decoder
    for values in product((False, True), repeat=len(family.flags)):
        flags = dict(zip(family.flags, values, strict=True))
        templates = family.templates(lambda role: -1 if (id := engine.role_id(role)) is None else id, flags)
        if (
            (family.keeps_template or templates[:4] == pipeline.templates[:4])
            and (
                family.steps(flags, charsmap) == steps if family.steps else _has_berts_steps(pipeline, family)
            )
            and (not family.seeks_unknown or engine.role_id("unk_token") == engine.unknown_id)
        ):
            return flags
    return None


def _has_berts_steps(pipeline: Pipeline, family: Family) -> bool:
    on, model = pipeline.switches, pipeline.model
    return (
        on is not None
        and isinstance(model, WordPiece)
        and pipeline.roles.get("unk_token") == model.unknown
        and on.clean_text
        and on.split_punctuation
        and (on.lower_case or not family.always_lower)
        and model.max_word == 100
    )


def tokenizer_json(engine: Engine) -> dict[str, Any]:
    """The content of tokenizer.json."""
    model = engine.pipeline.model.to_json()
    if isinstance(vocab := model["vocab"], dict):
        if engine.next_id > (end := engine.pipeline.model.vocab.end):
            # The reference numbers added tokens from the count of entries, so unused ids must be filled.
            unused = set(range(end)).difference(vocab.values())
            vocab |= {f"[unused id {number}]": number for number in unused}  # no word holds a space
        model["vocab"] = dict(sorted(vocab.items(), key=lambda entry: entry[1]))
    steps = engine.pipeline.steps_to_json(engine.tokens.__getitem__)
    return {"version": "1.0", "truncation": None, "padding": None, **steps, "model": model}
