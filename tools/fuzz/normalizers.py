"""Fuzzes sequences of normalisers against `tokenizers`, and the reader of character maps with damage."""

import struct
from random import Random

from loop import fuzz

from tests.unicode.normalizers import RULES, charsmap, check_a_random_sequence, random_text
from wordsaw.unicode.normalization import normalization
from wordsaw.unicode.steps import Precompiled

SOUND = charsmap(RULES)
UNITS = struct.unpack_from(f"<{struct.unpack_from('<I', SOUND)[0] // 4 + 1}I", SOUND)
USED_UNITS = [4 * index for index, unit in enumerate(UNITS) if unit != 1 << 31]


def damaged_map(random: Random) -> bytes:
    if random.random() < 0.1:  # every byte leads on from every node, so the trie has cycles
        return struct.pack("<257I", 1024, *(byte << 10 | byte for byte in range(256))) + b"a\0"
    content = bytearray(SOUND)
    for _ in range(random.randint(1, 6)):
        place = random.choice([random.choice(USED_UNITS) + random.randrange(4), -random.randint(1, 60)])
        content[place] = random.choice([content[place] ^ 1 << random.randrange(8), random.randrange(256)])
    return bytes(content[: random.choice([None] * 9 + [random.randrange(9), -random.randint(1, 99)])])


def case(random: Random) -> None:
    if random.random() < 0.2:
        check_a_random_sequence(random, 100)
        return
    try:
        chain = normalization((Precompiled(damaged_map(random)),)).chain
    except ValueError as error:
        assert "character map" in str(error)
        return
    for repeats in (1, 1, 1, 300):
        text = (random_text(random) + "\ud800" * (random.random() < 0.1)) * repeats
        result, origins = chain.normalize(text)
        assert len(origins) == len(result) and origins == sorted(origins)
        assert all(0 <= origin < len(text) for origin in origins)


if __name__ == "__main__":
    fuzz(case)
