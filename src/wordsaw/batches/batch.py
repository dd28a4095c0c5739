"""The result of calling a tokenizer."""

from typing import TYPE_CHECKING, Any, Self, SupportsIndex, overload

from wordsaw.batches._kernel import BatchRows, Samples
from wordsaw.batches.alignment import Encoding, Encodings, Span
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.json_fields import checked_version

PICKLE_VERSION = 1


class Batch(dict[str, Any]):
    """A model's inputs by name, such as `input_ids`, and where each token came from.

    The methods are those of transformers' `BatchEncoding`. A look-up takes a row and an index, or only an
    index for row 0. `batch[row]` is that row's `Encoding`. The texts are scanned for spans and words when
    a method first needs them.
    """

    __module__ = "wordsaw"  # the name that pickles hold
    __slots__ = ("_encodings", "source")
    _encodings: "BatchEncodings"
    #: What the alignment is worked out from. A `Batch(mapping)`, as data loaders make, has none.
    source: tuple[BatchRows, Engine, Samples]
    is_fast = True

    @property
    def encodings(self) -> "BatchEncodings":
        try:
            return self._encodings
        except AttributeError:
            self._encodings = BatchEncodings(*self.source)
            return self._encodings

    @property
    def data(self) -> dict[str, Any]:
        return self

    @property
    def n_sequences(self) -> int | None:
        """2 for pairs and 1 for single texts."""
        return self.encodings[0].n_sequences if self.encodings else None

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl]
        def __getitem__(self, key: str, /) -> Any: ...
        @overload
        def __getitem__(self, key: SupportsIndex, /) -> Encoding: ...

    def __missing__(self, key: Any) -> Any:
        if not hasattr(key, "__index__"):
            raise KeyError(key)
        return self.encodings[key]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this Batch has no {name!r}; its keys are {', '.join(map(str, self))}")
        return self[name]

    def to(self, device: Any, *, non_blocking: bool = False) -> Self:
        """Move the torch tensors to `device`."""
        for name, value in self.items():
            if hasattr(value, "to"):
                self[name] = value.to(device=device, non_blocking=non_blocking)
        return self

    def tokens(self, batch_index: int = 0) -> list[str]:
        return self.encodings[batch_index].tokens

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token, 0 or 1 for the text that it comes from, and None for the template and padding."""
        return self.encodings[batch_index].sequence_ids

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token, the number of its word in its text, and None for the template and padding."""
        return self.encodings[batch_index].word_ids

    def word_spans(self, batch_index: int = 0) -> list[tuple[int, int]]:
        """For each token, the span of its whole word in the original text, even if the row cuts the word.

        The span includes characters that normalisation drops. The template and padding have (0, 0).
        """
        return self.encodings[batch_index].word_spans

    def token_to_sequence(self, batch_or_token_index: int, token_index: int | None = None) -> int | None:
        row, token = self._row_and(batch_or_token_index, token_index)
        return row.token_to_sequence(token)

    def token_to_word(self, batch_or_token_index: int, token_index: int | None = None) -> int | None:
        row, token = self._row_and(batch_or_token_index, token_index)
        return row.token_to_word(token)

    def token_to_chars(self, batch_or_token_index: int, token_index: int | None = None) -> Span | None:
        row, token = self._row_and(batch_or_token_index, token_index)
        return row.token_to_chars(token)

    def char_to_token(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, char = self._row_and(batch_or_char_index, char_index)
        return row.char_to_token(char, sequence_index)

    def char_to_word(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, char = self._row_and(batch_or_char_index, char_index)
        return row.char_to_word(char, sequence_index)

    def word_to_tokens(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        row, word = self._row_and(batch_or_word_index, word_index)
        return row.word_to_tokens(word, sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        row, word = self._row_and(batch_or_word_index, word_index)
        return row.word_to_chars(word, sequence_index)

    def _row_and(self, first: int, second: int | None) -> tuple[Encoding, int]:
        return (self.encodings[0], first) if second is None else (self.encodings[first], second)

    def copy(self) -> Self:
        return self.__copy__()

    def __copy__(self) -> Self:
        twin = type(self)(self)
        if hasattr(self, "encodings"):
            twin._encodings = self.encodings  # noqa: SLF001 (another Batch)
        return twin

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        from copy import deepcopy

        twin = self.__copy__()
        twin.update(deepcopy(dict(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any] | None:
        return (
            {"version": PICKLE_VERSION, **self.encodings.to_plain()} if hasattr(self, "encodings") else None
        )

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):  # 0.1.0 stored the slots
            self._encodings = state[1]["_encodings"]
        else:
            self._encodings = BatchEncodings.from_plain(checked_version(state, PICKLE_VERSION, "Batch"))

    def _repr_html_(self) -> str | None:
        from wordsaw.batches.drawing import batch_html

        return batch_html(self.encodings) if hasattr(self, "encodings") else None


class BatchEncodings(Encodings):
    """Encodings that are pickled as those of an empty `Batch`, since transformers' results hold them bare."""

    def __reduce__(self) -> tuple[Any, ...]:
        holder = Batch()
        holder._encodings = self  # noqa: SLF001 (another Batch)
        return getattr, (holder, "encodings")

    def __deepcopy__(self, memo: object) -> Self:
        return self
