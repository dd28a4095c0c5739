"""Fuzzes the command's line reader and the kernel that spells its output, against plain Python."""

import io
import json
from array import array
from itertools import accumulate
from random import Random

from loop import fuzz

from wordsaw.cli import reading
from wordsaw.cli._lines import NumberField, TokenField, WordField, spell_lines

CHARACTERS = 'ab "\\\0\x1f\x7fé北😀\r\ufeff'
FRAGMENTS = [b"\n", b"\r\n", b"\xef\xbb\xbf", b"\xff", b"\xe5\x8c", *(sign.encode() for sign in CHARACTERS)]


def word(random: Random) -> str:
    if random.random() < 0.001:
        return random.choice(CHARACTERS) * random.randrange(100_000)
    return "".join(random.choices(CHARACTERS, k=random.randrange(20)))


def number(random: Random) -> int:
    return random.getrandbits(random.randint(1, 32))


def ends(rows: list) -> bytes:
    return bytes(array("q", accumulate(map(len, rows), initial=0)))


def random_field(random: Random, count: int) -> tuple[object, list]:
    """A JSON field over buffers that have no spare room, and the rows that it must spell."""
    kind, frame = random.choice(["ids", "spans", "pieces", "words"]), (b"[", b",", b"],")
    tokens = tuple(word(random) for _ in range(5))
    item = {"ids": lambda: number(random), "spans": lambda: [number(random), number(random)]}
    make = item.get(kind, lambda: random.choice(tokens))
    rows = [[make() for _ in range(random.randrange(12))] for _ in range(count)]
    items = [item for row in rows for item in row]
    if kind == "words":
        utf8 = [item.encode() for item in items]
        return WordField(b"".join(utf8), ends(rows), frame, ends(utf8), True), rows
    if kind == "pieces":
        return TokenField(bytes(array("I", map(tokens.index, items))), ends(rows), frame, tokens, True), rows
    values = [value for pair in items for value in pair] if kind == "spans" else items
    return NumberField(bytes(array("I", values)), ends(rows), frame, kind == "spans", True), rows


def spell(random: Random) -> None:
    count = random.choice([0, 1, 2, 10, 10, 10, 10, 50, 1500])
    fields, columns = zip(*(random_field(random, count) for _ in range(random.randint(1, 3))), strict=True)
    pages: list[bytes] = []
    spell_lines(fields, pages.append)
    lines = b"".join(pages).split(b"\n")[:-1]
    assert [tuple(json.loads(b"[%s]" % line[:-1])) for line in lines] == list(zip(*columns, strict=True))


def spell_damaged(random: Random) -> None:
    def splits() -> bytes:
        return bytes(array("q", sorted(random.choices(range(-1, 20), k=random.randrange(4)))))

    values, frame = random.randbytes(random.randrange(64)), (b"", b" " * random.randrange(3), b"")
    makers = [
        lambda: NumberField(values, splits(), frame, random.random() < 0.5, False),
        lambda: TokenField(bytes(byte & 1 for byte in values), splits(), frame, ("a", None), False),
        lambda: WordField(values, splits(), frame, splits(), random.random() < 0.5),
    ]
    try:
        spell_lines([random.choice(makers)() for _ in range(random.randint(1, 2))], len)
    except (ValueError, TypeError):
        return


def read(random: Random) -> None:
    rows = [b"".join(random.choices(FRAGMENTS, k=random.randrange(4))) for _ in range(4)]
    data = b"\n".join([random.choice([b"", b"\xef\xbb\xbf"]) + b"a first line", *rows, b""])
    reading.BLOCK_BYTES = random.randint(1, 20)
    try:
        lines = b"".join(reading.utf8_blocks(io.BytesIO(data), "input")).decode().split("\n")[:-1]
    except ValueError:
        assert data.decode(errors="ignore").encode() != data
    else:
        assert lines == data.decode("utf-8-sig").replace("\r\n", "\n").split("\n")[:-1]


def case(random: Random) -> None:
    spell(random)
    for _ in range(20):
        spell_damaged(random)
        read(random)


if __name__ == "__main__":
    fuzz(case)
