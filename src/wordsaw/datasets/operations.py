"""The steps of a pipeline that call something on each text: our operations by column, others by row."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from wordsaw.columns import forms
from wordsaw.datasets.encoding import PER_TOKEN, Encoding
from wordsaw.datasets.rows import (
    Rows,
    as_dicts,
    find_column,
    from_dicts,
    row_count,
    take_rows,
    to_arrow,
    to_list,
)
from wordsaw.datasets.stages import Stream, growing

# Our operations that take a whole column. They are looked for only in modules that the caller has loaded.
FUNCTIONS = {
    "wordsaw.unicode.case": ("lower", "upper"),
    "wordsaw.chinese.characters": ("split_chars", "bleu_tokenize"),
}
CLASSES = {
    ("wordsaw.tokenizer.basic", "BasicTokenizer"): {
        "": "tokenize_batch",
        "tokenize": "tokenize_batch",
        "tokenize_batch": "tokenize_batch",
    },
    ("wordsaw.chinese.segmenter", "Segmenter"): dict.fromkeys(("", "cut", "lcut", "cut_batch"), "cut_batch"),
    ("wordsaw.tokenizer.tokenizer", "Tokenizer"): {"words": "words"},
}


def is_tokenizer(function: object) -> bool:
    module = sys.modules.get("wordsaw.tokenizer.tokenizer")
    return forms.is_tokenizer(function) or (module is not None and isinstance(function, module.Tokenizer))


def column_form(function: Any) -> Callable[..., Any] | None:
    """What does the work of `function` on a whole column, if it is one of our operations."""
    if offered := forms.find_column_form(function):
        return offered
    if isinstance(function, partial) and not function.args:
        whole = column_form(function.func)
        return whole and partial(whole, **function.keywords)
    module, name = getattr(function, "__module__", None), getattr(function, "__name__", "")
    if name in FUNCTIONS.get(module or "", ()):
        return function  # type: ignore[no-any-return]
    owner = getattr(function, "__self__", function)
    methods = CLASSES.get((type(owner).__module__, type(owner).__name__), {})
    return getattr(owner, methods[name]) if name in methods else None


@dataclass(frozen=True)
class Encode:
    tokenizer: Any
    encoding: Encoding
    column: str | None
    pair: str | None
    threads: int | None

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in stream:
            texts = rows[find_column(rows, self.column)]
            pairs = rows[find_column(rows, self.pair)] if self.pair else None
            kept = {name: column for name, column in rows.items() if name not in PER_TOKEN}
            yield self.encoding.encode(self.tokenizer, texts, pairs, kept, self.threads)


@dataclass(frozen=True)
class MapColumn:
    function: Callable[..., Any]
    column: str | None
    output: str | None

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in stream:
            name = find_column(rows, self.column)
            texts = rows[name] if isinstance(rows[name], list) else to_arrow(rows[name])
            yield rows | {self.output or name: self.without_nulls(texts)}

    def without_nulls(self, texts: Any) -> Any:
        """The function's column, with a null for each null, which not every operation accepts."""
        if not (None in texts if isinstance(texts, list) else texts.null_count):
            return self.function(texts)
        texts = to_list(texts)
        results = iter(self.function([text for text in texts if text is not None]))
        return [None if text is None else next(results) for text in texts]


@dataclass(frozen=True)
class MapRows:
    function: Callable[..., Any]
    column: str | None
    output: str | None
    whole_row: bool

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in growing(stream):
            results = _results(self.function, rows, self.column, self.whole_row, on_nulls=False)
            first = next((result for result in results if result is not None), None)
            if self.output or not isinstance(first, Mapping):
                yield rows | {self.output or find_column(rows, self.column): results}
            else:
                changed = [row | dict(new or {}) for row, new in zip(as_dicts(rows), results, strict=True)]
                yield rows | from_dicts(changed)


@dataclass(frozen=True)
class Filter:
    predicate: Callable[..., Any]
    column: str | None
    whole_row: bool

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        import numpy

        for rows in growing(stream):
            passes = _results(self.predicate, rows, self.column, self.whole_row, on_nulls=True)
            kept = numpy.flatnonzero(numpy.fromiter(map(bool, passes), bool, len(passes)))
            if len(kept):
                yield rows if len(kept) == row_count(rows) else take_rows(rows, kept)


def _results(
    function: Callable[..., Any], rows: Rows, column: str | None, whole_row: bool, on_nulls: bool
) -> list[Any]:
    if whole_row:
        return [function(row) for row in as_dicts(rows)]
    values = to_list(rows[find_column(rows, column)])
    try:
        return [function(value) if on_nulls or value is not None else None for value in values]
    except TypeError as error:
        if "indices must be integers" in str(error):
            error.add_note(
                "The function gets one column's value. For the row as a dict, pass whole_row=True."
            )
        raise
