"""Random containers for the same texts, with Arrow buffers that end exactly where their bytes do."""

from itertools import accumulate
from random import Random
from typing import Any

import numpy
import pyarrow


def exact_buffer(content: bytes) -> Any:
    """Unlike pyarrow's own buffers this one has no padding, so AddressSanitizer sees a read past its end."""
    return pyarrow.py_buffer(numpy.frombuffer(content, "uint8").copy())


def arrow_column(random: Random, rows: list[bytes]) -> Any:
    """The rows, valid UTF-8 or not, in a random layout, and sliced."""
    skipped = [b"\xff" * random.randrange(4)] * random.choice([0, 0, 1, 9])
    large = random.random() < 0.5
    offsets = numpy.array([0, *accumulate(map(len, skipped + rows))], "int64" if large else "int32")
    buffers = [None, exact_buffer(offsets.tobytes()), exact_buffer(b"".join(skipped + rows))]
    kind = pyarrow.large_binary() if large else pyarrow.binary()
    array = pyarrow.Array.from_buffers(kind, len(offsets) - 1, buffers)[len(skipped) :]
    if random.random() < 0.3:
        array = array.cast(pyarrow.binary_view()).view(pyarrow.string_view())
    else:
        array = array.view(pyarrow.large_string() if large else pyarrow.string())
    if array.type != pyarrow.string_view() and random.random() < 0.2:
        array = array.dictionary_encode()
    cut = random.randint(0, len(rows))
    return pyarrow.chunked_array([array[:cut], array[cut:]]) if random.random() < 0.3 else array


def random_texts(random: Random, pieces: list[str]) -> list[str]:
    """A few pieces at a time, so that texts of every width, and long runs of one kind, are common."""
    few = random.sample(pieces, random.choice([1, 2, 3, 6, 20]))
    few += [chr(random.choice([random.randrange(0xD800), random.randrange(0xE000, 0x110000)]))] * (
        random.random() < 0.3
    )
    longest = random.choice([2, 8, 40, 40, 300, 3000])
    return ["".join(random.choices(few, k=random.randint(0, longest))) for _ in range(random.randint(0, 6))]


def damaged(random: Random, rows: list[bytes]) -> tuple[list[bytes], int | None]:
    """The rows with a byte changed, dropped or moved to the next row; and the first that is now invalid."""
    rows, row = [*rows, b""], random.randrange(len(rows) + 1)
    place = random.randint(0, len(rows[row]))
    head, tail = rows[row][:place], rows[row][place:]
    byte = bytes([random.choice(b"\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xe0\xed\xf0\xf4\xf5\xff")])
    rows[row : row + 1] = random.choice([[head + byte + tail[1:]], [head + tail[1:]], [head, tail]])
    invalid = (number for number, text in enumerate(rows) if text.decode(errors="ignore").encode() != text)
    return rows, next(invalid, None)


def check_damage(random: Random, texts: list[str], call: Any) -> None:
    rows, invalid = damaged(random, [text.encode() for text in texts])
    try:
        call(arrow_column(random, rows))
    except ValueError as error:
        assert f"row {invalid} is not valid UTF-8" in str(error), error
    else:
        assert invalid is None
