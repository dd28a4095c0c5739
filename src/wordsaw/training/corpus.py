"""What a vocabulary can be learnt from, and how far the work has come."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from wordsaw.columns.texts import Texts, TextsLike, is_arrow

#: Texts, or batches of texts, or a `TextDataset`, which is an Arrow stream.
TrainingTexts: TypeAlias = TextsLike | Iterable[Iterable[str | None]]
ROW_CHARACTERS = 1  # what a row itself counts for, so that empty ones cannot pile up


class TrainingProgress(NamedTuple):
    """`done` counts the texts read, whose `total` is None until the last, and then the search's rounds."""

    stage: Literal["counting", "choosing"]
    done: int
    total: int | None


ProgressCallback: TypeAlias = Callable[[TrainingProgress], object]


def columns_of(texts: Any, most_characters: int) -> Iterator[Texts]:
    """The texts a part at a time, so that an iterable is never held whole."""
    if hasattr(texts, "__wordsaw_texts__"):
        yield from map(Texts, texts.__wordsaw_texts__())
    elif _is_column(texts):
        yield Texts(texts)
    elif _is_several(texts):
        yield from _gathered(texts, most_characters)
    else:
        raise TypeError(
            f"expected several texts, not a {type(texts).__name__}. For files, pass TextDataset(paths)."
        )


def _is_column(texts: object) -> bool:
    return isinstance(texts, Texts) or is_arrow(texts) or hasattr(texts, "dtype")


def _is_several(texts: object) -> bool:
    return isinstance(texts, Iterable) and not isinstance(texts, (str, bytes, bytearray, Mapping))


def _gathered(items: Iterable[Any], most_characters: int) -> Iterator[Texts]:
    texts: list[str] = []
    characters = 0
    for item in items:
        if not isinstance(item, str) and _is_column(item):
            yield Texts(item)
            continue
        for text in item if not isinstance(item, str) and _is_several(item) else (item,):
            if isinstance(text, str):
                texts.append(text)
                characters += len(text) + ROW_CHARACTERS
            elif text is not None:
                fix = "TextDataset(paths)" if isinstance(text, os.PathLike) else "only the texts"
                raise TypeError(f"a text must be a str, not {type(text).__name__}. Pass {fix}.")
            if characters >= most_characters:
                yield Texts(texts)
                texts, characters = [], 0
    if texts:
        yield Texts(texts)
