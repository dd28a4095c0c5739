"""The segmenter on columns of texts, and rows in which each word has a tag, a position or a weight."""

from array import array
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from wordsaw.chinese._segmenter import WITH_POSITIONS, Dictionary, cut_block
from wordsaw.chinese.shipped import shipped_tagger
from wordsaw.columns.ragged import (
    WORD_LANES,
    Ragged,
    RaggedBuffers,
    RaggedSpans,
    RaggedWords,
    validity_bitmap,
    view,
)
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.columns.threads import GRAIN, Layout, run

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Record = TypeVar("Record", bound=tuple[Any, ...])
# The lanes that `cut_block` fills: after the words', the UTF-8 of the tags and their ends, or int32 spans.
TAGGED_LANES: Layout = (*WORD_LANES, (1, -1), (8, 3))
LOCATED_LANES: Layout = (*WORD_LANES, (4, -1), (4, -1))


class RaggedRecords(Ragged[Record]):
    """Rows of tuples, held by field: the `words`, and beside them more words or an `array` of numbers."""

    __slots__ = ("_beside", "words")
    _names: ClassVar[tuple[str, ...]]

    def __init__(self, words: RaggedWords, *beside: Any) -> None:
        super().__init__(b"", words.buffers().row_splits, words.null_rows)
        self.words, self._beside = words, beside

    @property
    def values(self) -> "NDArray[np.object_]":  # type: ignore[override]
        """Those of `words`."""
        return self.words.values

    def buffers(self) -> RaggedBuffers:
        """Those of `words`."""
        return self.words.buffers()

    def _lists(self, start: int, stop: int) -> list[list[Record]]:
        splits = memoryview(self._splits).cast("q")
        rows: list[Any] = []
        for row in range(start, stop):
            items = slice(splits[row], splits[row + 1])
            fields = (field[row] if isinstance(field, Ragged) else field[items] for field in self._beside)
            rows.append(None if row in self._null_rows else list(zip(self.words[row], *fields, strict=True)))
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, *self._beside)

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        """A list of structs, whose fields' metadata tells `TextDataset` to give tuples again."""
        import nanoarrow

        fields = [arrow_items(field) for field in (self.words, *self._beside)]
        kind = nanoarrow.struct(
            nanoarrow.Schema(field.schema, name=name, metadata={"wordsaw": "tuple"})
            for name, field in zip(self._names, fields, strict=True)
        )
        items = nanoarrow.c_array_from_buffers(kind, fields[0].length, [None], 0, children=fields)
        buffers = [validity_bitmap(len(self), self._null_rows), bytes(memoryview(self._splits))]
        rows = nanoarrow.c_array_from_buffers(
            nanoarrow.large_list(kind), len(self), buffers, children=[items]
        )
        return rows.__arrow_c_array__()


def arrow_items(field: Any) -> Any:
    import nanoarrow

    if isinstance(field, Ragged):
        return nanoarrow.c_array(field).child(0)
    kind = nanoarrow.int32() if field.typecode == "i" else nanoarrow.float64()
    return nanoarrow.c_array_from_buffers(kind, len(field), [None, field], 0)


class TaggedWords(RaggedRecords[tuple[str, str]]):
    """Rows of `(word, tag)`. `words` and `tags` are columns of their own."""

    __module__ = "wordsaw.chinese"  # what pickles name
    __slots__ = ()
    _names = ("word", "tag")

    @property
    def tags(self) -> RaggedWords:
        tags: RaggedWords = self._beside[0]
        return tags


class LocatedWords(RaggedRecords[tuple[str, int, int]]):
    """Rows of `(word, start, end)`. `words` and `spans` are columns of their own."""

    __module__ = "wordsaw.chinese"
    __slots__ = ()
    _names = ("word", "start", "end")

    @property
    def spans(self) -> RaggedSpans:
        import numpy

        return RaggedSpans(numpy.column_stack(self._beside).data, self._splits, self._null_rows)


class WeightedWords(RaggedRecords[tuple[str, float]]):
    """Rows of `(word, weight)`. `words` is a column of its own."""

    __module__ = "wordsaw.chinese"
    __slots__ = ()
    _names = ("word", "weight")

    @property
    def weights(self) -> "NDArray[np.float64]":
        """The weights of all rows, which `row_splits` divides."""
        return view(self._beside[0], "float64")


def cut_column(
    dictionary: Dictionary, mode: int, texts: TextsLike, threads: int | None
) -> RaggedWords | LocatedWords:
    column, lanes = Texts(texts), LOCATED_LANES if mode & WITH_POSITIONS else WORD_LANES
    with dictionary:
        utf8, ends, splits, *spans = run(
            partial(cut_block, dictionary, mode, None), column, lanes, threads, GRAIN // 4
        )
    words = RaggedWords(utf8, ends, splits, column.null_rows())
    return LocatedWords(words, *(array("i", bytes(lane)) for lane in spans)) if spans else words


def tag_column(dictionary: Dictionary, mode: int, texts: TextsLike, threads: int | None) -> TaggedWords:
    column, kernel = Texts(texts), partial(cut_block, dictionary, mode, shipped_tagger())
    with dictionary:
        utf8, ends, splits, tags, tag_ends = run(kernel, column, TAGGED_LANES, threads, GRAIN // 8)
    nulls = column.null_rows()
    return TaggedWords(RaggedWords(utf8, ends, splits, nulls), RaggedWords(tags, tag_ends, splits, nulls))


def weigh_column(keywords: Callable[[str], list[tuple[str, float]]], texts: TextsLike) -> WeightedWords:
    column = Texts(texts)
    rows = [keywords(text or "") for text in column]
    utf8 = [word.encode(errors="surrogatepass") for row in rows for word, _ in row]
    ends, splits = (array("q", accumulate(map(len, parts), initial=0)) for parts in (utf8, rows))
    weights = array("d", [weight for row in rows for _, weight in row])
    return WeightedWords(RaggedWords(b"".join(utf8), ends, splits, column.null_rows()), weights)
