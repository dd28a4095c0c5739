"""Fuzzes the scanner: every kind of pipeline against both references, then damaged Arrow buffers."""

import ctypes
from contextlib import suppress
from random import Random

import numpy as np
import pyarrow as pa
from loop import fuzz

from tests.scanner import pipelines, seams
from wordsaw.scanner.engine import ScanOptions


def exact_buffer(data: bytes) -> pa.Buffer:
    """A copy with nothing after it, so that the sanitizer sees a read of one byte too many."""
    block = (ctypes.c_char * len(data)).from_buffer_copy(data)
    return pa.foreign_buffer(ctypes.addressof(block), len(data), block)


def damage(random: Random, data: bytes) -> bytes:
    damaged = bytearray(data)
    for _ in range(random.choice([0, 1, 1, 3]) if data else 0):
        place = random.choice([0, -1, random.randrange(len(data))])
        damaged[place] = random.choice([0, 0x80, 0xC3, 0xE4, 0xED, 0xF0, 0xFF, random.randrange(256)])
    return bytes(damaged)


def damaged_column(random: Random, texts: list[str]) -> pa.Array:
    kind = random.choice([pa.string(), pa.large_string(), pa.string_view()])
    rows = [None if random.random() < 0.1 else text for text in texts]
    validity, layout, *data = pa.array(rows, kind).buffers()
    places = exact_buffer(layout.to_pybytes())
    data = [exact_buffer(damage(random, part.to_pybytes())) for part in data]
    column = pa.Array.from_buffers(kind, len(rows), [validity, places, *data])
    if random.random() < 0.3:
        # The last offset stays: Arrow's interface has no buffer sizes, so it has to be trusted.
        damaged = damage(random, layout.to_pybytes()[: None if kind == pa.string_view() else -8])
        ctypes.memmove(places.address, damaged, len(damaged))
    return column[random.randrange(len(rows)) :]


def check_damaged_input(random: Random) -> None:
    """No reference takes these. They must give ids of the vocabulary, or a `ValueError`."""
    language = seams.Language(random)
    settings = language.settings(random.choice([0, 2, 8]))
    engine = settings._replace(never_split=tuple(language.favourites[: random.randint(0, 2)])).engine()
    if random.random() < 0.75:
        language, engine, _ = pipelines.draw(random, random.choice(pipelines.KINDS), random.choice([0, 2, 8]))
    for _ in range(10):
        texts = [language.text() for _ in range(random.randint(1, 6))]
        noise = [chr(random.randrange(random.choice([0x100, 0x3400, 0x10000, 0x110000]))) for _ in range(60)]
        for column in (damaged_column(random, texts), ["".join(noise), *map(str.join, noise, texts)]):
            flags = {
                name: random.random() < 0.5 for name in ("keep_end", "spans", "word_ids", "split_special")
            }
            with suppress(ValueError):
                ids = engine.scan(column, ScanOptions(limit=random.choice([-1, 0, 5]), **flags)).ids
                assert np.frombuffer(ids, "uint32").max(initial=0) < engine.next_id
                engine.basic_tokens(column)


def case(random: Random) -> None:
    choice = random.random()
    if choice < 0.5:
        pipelines.check(random, random.choice(pipelines.KINDS), random.choice([0, 0, 1, 2, 4, 12]))
    elif choice < 0.65:
        seams.check_against_tokenizers(random, random.choice([0, 1, 2, 4, 12]))
    elif choice < 0.7:
        seams.check_against_plain_python(random, random.choice([0, 3]))
    else:
        check_damaged_input(random)


if __name__ == "__main__":
    fuzz(case)
