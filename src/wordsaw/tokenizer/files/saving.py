"""Writes a tokenizer as tokenizer.json and tokenizer_config.json, for transformers and tokenizers to load."""

import json
import os
import tempfile
from typing import Any

from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import GENERIC
from wordsaw.tokenizer.files.families import FAMILIES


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
    name = pipeline.tokenizer_class if _class_rebuilds(engine) else GENERIC
    on = pipeline.switches
    switches = on and {
        "do_lower_case": on.lower_case,
        "strip_accents": None if on.strip_accents == on.lower_case else on.strip_accents,
        "tokenize_chinese_chars": on.chinese_chars,
    }
    return {
        "tokenizer_class": name,
        **(switches or {}),
        **dict.fromkeys(FAMILIES[name].roles if name in FAMILIES else ()),
        **pipeline.roles,
        **({"additional_special_tokens": pipeline.extra_special} if pipeline.extra_special else {}),
        **defaults,
        "added_tokens_decoder": {number: token.fields() for number, token in sorted(pipeline.added.items())},
    }


def _class_rebuilds(engine: Engine) -> bool:
    """Whether the tokenizer's class, which ignores most of tokenizer.json, would arrive at this pipeline."""
    pipeline, on = engine.pipeline, engine.pipeline.switches
    family = FAMILIES.get(pipeline.tokenizer_class)
    cls, sep = engine.role_id("cls_token"), engine.role_id("sep_token")
    return (
        family is not None
        and cls is not None
        and sep is not None
        and on is not None
        and family.templates(cls, sep)[:2] == pipeline.templates[:2]
        and pipeline.roles.get("unk_token") == pipeline.model.unknown
        and on.clean_text
        and on.split_punctuation
        and (on.lower_case or not family.always_lower)
        and pipeline.model.max_word == 100
    )


def tokenizer_json(engine: Engine) -> dict[str, Any]:
    """The content of tokenizer.json."""
    model = engine.pipeline.model.to_json()
    vocab = model["vocab"]
    end = max(vocab.values()) + 1
    if engine.next_id > end:
        # The reference numbers added tokens from the count of entries, so ids that none has must be filled.
        unused = set(range(end)).difference(vocab.values())
        vocab |= {f"[unused id {number}]": number for number in unused}  # no word holds a space
    model["vocab"] = dict(sorted(vocab.items(), key=lambda entry: entry[1]))
    steps = engine.pipeline.steps_to_json(engine.tokens.__getitem__)
    return {"version": "1.0", "truncation": None, "padding": None, **steps, "model": model}
