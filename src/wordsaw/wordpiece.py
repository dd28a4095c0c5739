"""Opens the pickles of wordsaw 0.1.0, which name the modules of a package that had this name."""

import sys
from typing import Any

from wordsaw.batches._kernel import STRATEGIES, BatchRows, CallPlan
from wordsaw.batches.batch import Batch, BatchEncodings
from wordsaw.batches.options import BatchOptions
from wordsaw.columns.ragged import RaggedSpans
from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.decoding.steps import DecoderStep, WordPieceDecoder
from wordsaw.scanner.engine import Engine, Tokens
from wordsaw.scanner.pipeline import Pipeline, bert_steps
from wordsaw.scanner.subwords import WordPiece
from wordsaw.scanner.templates import Template, Templates
from wordsaw.scanner.vocabulary.mapping import vocabulary_of
from wordsaw.tokenizer.basic import BasicTokenizer
from wordsaw.tokenizer.tokenizer import Tokenizer


class StoredFields(tuple[Any, ...]):
    """The fields of a named tuple, in their order."""

    def __new__(cls, *fields: Any) -> "StoredFields":
        return super().__new__(cls, fields)


def _engine(settings: StoredFields) -> Engine:
    vocab, switches, unknown, added, roles, extra_special, single, pair, trims, keeps = settings[:10]
    never_split, prefix, max_word, decoder_prefix, cleanup, tokenizer_class = settings[10:]
    model = WordPiece(vocabulary_of(vocab), unknown, prefix, max_word)
    templates = Templates(single, pair, trims, keeps, roberta=trims)
    decoder = DecoderStep() if decoder_prefix is None else WordPieceDecoder(decoder_prefix, cleanup)
    beside = added, roles, extra_special, never_split, tokenizer_class
    return Engine(Pipeline(*bert_steps(switches), model, templates, decoder, *beside))


def _plan(options: StoredFields) -> CallPlan:
    single, pair, fields, strategy, *others = options
    return CallPlan(BatchOptions(single, pair, tuple(dict(fields)), STRATEGIES[strategy], *others))


def _rows(plan: CallPlan, first: list[Any], second: list[Any] | None, marks: bytes | None) -> BatchRows:
    return BatchRows(plan, Tokens(*first), second and Tokens(*second), marks)


# This module stands for all the old ones, and has what they had under each name.
globals().update(
    AddedToken=AddedToken,
    BasicTokenizer=BasicTokenizer,
    Batch=Batch,
    Encodings=BatchEncodings,
    Options=StoredFields,
    Plan=_plan,
    RaggedSpans=RaggedSpans,
    Rows=_rows,
    Settings=StoredFields,
    State=_engine,
    Template=Template,
    Tokenizer=Tokenizer,
)
for _old in "basic batch batching settings state tokenizer".split():  # noqa: SIM905
    sys.modules[f"{__name__}.{_old}"] = sys.modules[__name__]
for _old in "_kernel", "encodings", "options", "outputs":
    sys.modules[f"{__name__}.batching.{_old}"] = sys.modules[__name__]
