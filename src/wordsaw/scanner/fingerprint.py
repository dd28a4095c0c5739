"""A digest of a pipeline. Users store it, so the hashed text is written out here and never changes."""

import json
from collections.abc import Sequence
from hashlib import sha256

from wordsaw.scanner.decoding.steps import DecoderStep, WordPieceDecoder
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import WordPiece
from wordsaw.scanner.templates import Template


def fingerprint(pipeline: Pipeline, tokens: Sequence[str | None]) -> str:
    """`tokens` has the token of each id."""
    added = ", ".join(
        f"({number}, AddedToken({token.content!r}, single_word={token.single_word}, lstrip={token.lstrip}, "
        f"rstrip={token.rstrip}, normalized={token.normalized}, special={token.special}))"
        for number, token in sorted(pipeline.added.items())
    )
    rules = _bert_rules(pipeline)
    if rules:
        return sha256(f"({list(tokens)!r}, [{added}], {rules})".encode()).hexdigest()
    steps = pipeline.steps_to_json(tokens.__getitem__)
    model = [part.hex() if isinstance(part, bytes) else part for part in pipeline.model[1:]]
    return sha256(
        json.dumps([tokens, steps, model, pipeline.never_split], sort_keys=True).encode()
    ).hexdigest()


def _bert_rules(pipeline: Pipeline) -> str | None:
    """The text for WordPiece behind BERT's own steps."""
    on, model, templates, decoder = pipeline.switches, pipeline.model, pipeline.templates, pipeline.decoder
    if on is None or not isinstance(model, WordPiece) or type(decoder) not in (DecoderStep, WordPieceDecoder):
        return None
    prefix, cleanup = (
        (decoder.prefix, decoder.cleanup) if type(decoder) is WordPieceDecoder else (None, False)
    )
    return (
        f"Settings(vocab={{}}, switches=Switches(clean_text={on.clean_text}, lower_case={on.lower_case}, "
        f"strip_accents={on.strip_accents}, chinese_chars={on.chinese_chars}, "
        f"split_punctuation={on.split_punctuation}), unknown={model.unknown!r}, added={{}}, roles={{}}, "
        f"extra_special=(), single={_template(templates.single)}, pair={_template(templates.pair)}, "
        f"trim_offsets={templates.trim_offsets}, keep_first_space={templates.keep_first_space}, "
        f"never_split={pipeline.never_split!r}, prefix={model.prefix!r}, max_word={model.max_word}, "
        f"decoder_prefix={prefix!r}, decoder_cleanup={cleanup}, tokenizer_class='')"
    )


def _template(template: Template) -> str:
    return (
        f"Template(before={template.before}, between={template.between}, after={template.after}, "
        f"before_types={template.before_types}, between_types={template.between_types}, "
        f"after_types={template.after_types}, first_type={template.first_type}, "
        f"second_type={template.second_type})"
    )
