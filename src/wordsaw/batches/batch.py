"""The result of calling a tokenizer."""

from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from wordsaw.batches.encoding import Encoding, Span
    from wordsaw.batches.encodings import Call, Encodings


class Batch(dict[str, Any]):
    """A model's inputs by name, such as `input_ids`, and where each token came from.

    The methods are those of transformers' `BatchEncoding`. A look-up takes a row and an index, or only an
    index for row 0. `batch[row]` is that row's `Encoding`. The texts are scanned for spans and words when
    a method first needs them.
    """

    __slots__ = ("_call", "_encodings")
    _call: "Call"
    _encodings: "Encodings"
    is_fast = True

    @property
    def encodings(self) -> "Encodings":
        try:
            return self._encodings
        except AttributeError:
            from wordsaw.batches.encodings import Encodings

            self._encodings = Encodings(self._call)
            return self._encodings

    @property
    def data(self) -> dict[str, Any]:
        return self

    @property
    def n_sequences(self) -> int | None:
        """2 for pairs and 1 for single texts."""
        return self.encodings[0].n_sequences if self.encodings else None

    def __missing__(self, key: object) -> Any:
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
        return self._row(batch_index).tokens

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token, 0 or 1 for the text that it comes from, and None for the template and padding."""
        return self._row(batch_index).sequence_ids

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token, the number of its word in its text, and None for the template and padding."""
        return self._row(batch_index).word_ids

    def word_spans(self, batch_index: int = 0) -> list[tuple[int, int]]:
        """For each token, the span of its whole word in the original text, even if the row cuts the word.

        The span includes characters that normalisation drops. The template and padding have (0, 0).
        """
        return self._row(batch_index).word_spans

    def token_to_sequence(self, batch_or_token_index: int, token_index: int | None = None) -> int | None:
        row, token = self._row_and(batch_or_token_index, token_index)
        return row.token_to_sequence(token)

    def token_to_word(self, batch_or_token_index: int, token_index: int | None = None) -> int | None:
        row, token = self._row_and(batch_or_token_index, token_index)
        return row.token_to_word(token)

    def token_to_chars(self, batch_or_token_index: int, token_index: int | None = None) -> "Span | None":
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
    ) -> "Span | None":
        row, word = self._row_and(batch_or_word_index, word_index)
        return row.word_to_tokens(word, sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> "Span | None":
        row, word = self._row_and(batch_or_word_index, word_index)
        return row.word_to_chars(word, sequence_index)

    def _row(self, row: int) -> "Encoding":
        return self.encodings[row]  # type: ignore[no-any-return]

    def _row_and(self, first: int, second: int | None) -> "tuple[Encoding, int]":
        return (self._row(0), first) if second is None else (self._row(first), second)

    def copy(self) -> Self:
        return self.__copy__()

    def __copy__(self) -> Self:
        twin = type(self)(self)
        if hasattr(self, "encodings"):
            twin._encodings = self.encodings
        return twin

    def __getstate__(self) -> tuple[None, dict[str, Any]] | None:
        # Trainers and data loaders make a plain `Batch(mapping)`, which has no alignment.
        return (None, {"_encodings": self.encodings}) if hasattr(self, "encodings") else None

    def _repr_html_(self) -> str | None:
        from wordsaw.batches.drawing import batch_html

        return batch_html(self.encodings) if hasattr(self, "encodings") else None
