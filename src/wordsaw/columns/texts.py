"""What counts as a column of texts. `Texts` reads any of them in place."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

from wordsaw.columns._kernel import Texts as Texts


class ArrowArrayLike(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStreamLike(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


#: A list, tuple, NumPy array or other iterable of `str`, or an Arrow string column (pyarrow, Polars, pandas).
TextsLike: TypeAlias = Iterable[str | None] | ArrowArrayLike | ArrowStreamLike


def is_arrow(texts: object) -> bool:
    return hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
