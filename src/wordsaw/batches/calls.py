"""`tokenizer(texts, ...)`: the inputs of a model, with the keywords and keys of transformers."""

from collections.abc import Mapping
from typing import Any, Protocol

from wordsaw.batches._kernel import CallPlan, plain_samples
from wordsaw.batches.batch import Batch
from wordsaw.batches.inputs import read_split_texts, read_texts
from wordsaw.batches.options import plan_for
from wordsaw.batches.outputs import put_fields
from wordsaw.batches.scanning import scan_rows
from wordsaw.scanner.engine import Engine


class CallDefaults(Protocol):
    """The attributes of a tokenizer that a call falls back on."""

    model_max_length: int
    model_input_names: list[str]
    padding_side: Any
    truncation_side: Any
    split_special_tokens: bool


def plan_of(engine: Engine, defaults: CallDefaults, keywords: Mapping[str, Any]) -> CallPlan:
    return plan_for(
        engine.templates,
        engine.pad_id,
        defaults.model_max_length,
        tuple(defaults.model_input_names),
        defaults.padding_side,
        defaults.truncation_side,
        defaults.split_special_tokens,
        **keywords,
    )


def encode_call(
    engine: Engine, defaults: CallDefaults, text: object, text_pair: object, keywords: Mapping[str, Any]
) -> Batch:
    """Encode one text or many, alone or in pairs. `keywords` are `CallKeywords`."""
    plan = plan_of(engine, defaults, keywords)
    if plan.in_words:
        inputs = read_split_texts(text, text_pair)
    else:
        inputs = plain_samples(text, text_pair) or read_texts(text, text_pair)
    rows = scan_rows(engine, plan, inputs)
    batch = Batch()
    batch.source = rows, engine, inputs
    if not rows.put_plain(batch, inputs.batched):
        put_fields(batch, rows, inputs.batched)
    return batch
