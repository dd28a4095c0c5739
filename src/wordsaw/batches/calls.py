"""`tokenizer(texts, ...)`: the inputs of a model, with the keywords and keys of transformers."""

from typing import Any

from wordsaw.batches._kernel import fill_batch, plain_samples, plan_key
from wordsaw.batches.batch import Batch
from wordsaw.batches.inputs import read_split_texts, read_texts
from wordsaw.batches.options import CallDefaults, plan_of
from wordsaw.batches.outputs import put_fields
from wordsaw.batches.trimming import trimmed
from wordsaw.scanner.engine import Engine


def encode_call(
    engine: Engine, defaults: CallDefaults, text: object, text_pair: object, keywords: dict[str, Any]
) -> Batch:
    """Encode one text or many, alone or in pairs. `keywords` are `CallKeywords`."""
    plan = engine.plans.get(plan_key(defaults, keywords)) or plan_of(engine, defaults, keywords)
    if plan.in_words:
        inputs = read_split_texts(text, text_pair)
    else:
        inputs = plain_samples(text, text_pair) or read_texts(text, text_pair)
    batch = Batch()
    if not fill_batch(batch, engine, plan, inputs, trimmed):
        put_fields(batch, batch.source[0], inputs.batched)
    return batch
