"""What counts as a column of texts. `Texts` reads any of them in place."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from wordsaw.columns._kernel import Texts as Texts

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ArrowArrayLike(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStreamLike(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


#: A list, tuple, NumPy array or other iterable of `str`, or an Arrow string column (pyarrow, Polars, pandas).
TextsLike: TypeAlias = Iterable[str | None] | ArrowArrayLike | ArrowStreamLike
if TYPE_CHECKING:
    #: What an operation from texts to texts hands back as the same type.
    TextContainer = TypeVar(
        "TextContainer", bound=list[Any] | tuple[Any, ...] | NDArray[Any] | ArrowArrayLike | ArrowStreamLike
    )


def is_arrow(texts: object) -> bool:
    return hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
