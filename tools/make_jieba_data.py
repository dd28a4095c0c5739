"""Write the segmenter's data files from an installed jieba 0.42.1: `python tools/make_jieba_data.py`."""

import hashlib
import runpy
import struct
import zlib
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from wordsaw.chinese._segmenter import IDF_SCALE, TAG_NAMES

DATA = Path(__file__).parent.parent / "src/wordsaw/chinese/data"
SHA256 = {
    "dict.txt": "7197c3211ddd98962b036cdf40324d1ea2bfaa12bd028e68faa70111a88e12a8",
    "finalseg/prob_emit.py": "27d46b1c9efe4dd148fde8be042a21be40e3562d0c7f1273f9de7abae12ebb8d",
    "posseg/prob_emit.py": "dd82a34938b4059be6026ffed621c3f7121013ae587038269ee8419bdaaada81",
    "analyse/idf.txt": "501b70ec56c34d90f3f590f1918ca4b1bd617d5b46cd99bd6d17c7de6e4f80ed",
}
PLACES = "MBES"  # the order in kernel/unknown_words.py
HAN = [chr(point) for point in range(0x4E00, 0x9FD6)]
TAG_NUMBERS = {name: number for number, name in enumerate(TAG_NAMES)}
NEVER = -3.14e100  # jieba's logarithm of probability 0


def source(name: str) -> Path:
    path = Path(str(distribution("jieba").locate_file(f"jieba/{name}")))
    if name in SHA256 and hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[name]:
        raise ValueError(f"{path} is not the file of jieba 0.42.1")
    return path


def pack(code: str, values: list[int] | list[float]) -> bytes:
    return struct.pack(f"<{len(values)}{code}", *values)


def table(name: str) -> dict:
    return runpy.run_path(str(source(f"{name}.py")))["P"]


def fields(name: str) -> list[list[str]]:
    return [line.split(" ") for line in source(name).read_text("utf-8").splitlines()]


def ranked(values: Iterable) -> dict:
    """The place of each different value in sorted order."""
    return {value: rank for rank, value in enumerate(sorted(set(values)))}


def word_tables() -> tuple[list[str], list[bytes]]:
    """The nodes of the trie in order, and what `shipped_dictionary` reads."""
    lines = fields("dict.txt")
    nodes = {word[:length]: (0, 0) for word, *_ in lines for length in range(len(word))}
    nodes |= {word: (int(frequency), TAG_NUMBERS[tag]) for word, frequency, tag in lines}
    total = sum(int(frequency) for _, frequency, _ in lines)  # a repeated word counts twice
    ranks = ranked(nodes.values())
    children = Counter(node[:-1] for node in nodes if node)
    uses = Counter()
    for node, (frequency, _) in nodes.items():
        uses[node[:1]] += frequency
    # Common characters come first, so that their words find their first slots free.
    rows = sorted(nodes, key=lambda node: (len(node), -uses[node[:1]], node))
    return rows, [
        pack("H", [ord(row[-1]) if row else 0 for row in rows]),
        pack("H", [children[row] for row in rows]),
        pack("H", [ranks[nodes[row]] for row in rows]),
        b"%d" % total,
        pack("Q", [frequency for frequency, _ in ranks]),
        bytes(tag for _, tag in ranks),
    ]


def idf_tables(rows: list[str]) -> list[bytes]:
    """What `shipped_idf` reads: values for the dictionary's nodes, and the words that it lacks."""
    lines = fields("analyse/idf.txt")
    idf = {word: round(float(value) * IDF_SCALE) for word, value in lines}
    assert all(idf[word] / IDF_SCALE == float(value) for word, value in lines)
    median = sorted(idf.values())[len(idf) // 2]
    ranks = ranked([0, *idf.values()])
    column = pack("H", [ranks[idf.pop(row, 0)] for row in rows])
    others = "".join(f"{word} {idf[word]}\n" for word in sorted(idf, key=lambda word: (idf[word], word)))
    return [column, b"%d" % median, pack("Q", list(ranks)), others.encode()]


def hmm_tables() -> list[bytes]:
    start, moves, emissions = (table(f"finalseg/prob_{name}") for name in ("start", "trans", "emit"))
    values = [
        moves[before][place] for row in ("MEME", "BSBS") for before, place in zip(row, PLACES, strict=True)
    ]
    values += [start[place] for place in PLACES] * 2
    values += [emissions[place].get(character, NEVER) for character in HAN for place in PLACES]
    return [pack("d", values)]


def tagger_tables() -> list[bytes]:
    """The fields of `TagModel` in kernel/tag_model.py."""
    start, moves, emissions = (table(f"posseg/prob_{name}") for name in ("start", "trans", "emit"))
    limits = table("posseg/char_state_tab")
    states = ranked(state for state in moves if moves[state])
    # No move leads to the other states, and they neither start a run nor emit, so they never win.
    assert {state for targets in moves.values() for state in targets} == set(states)
    assert all(state in states or (start[state] == NEVER and not emissions[state]) for state in moves)
    assert all(start[state] == NEVER for state in states if state[0] in "EM")
    seen = {character: [] for character in HAN}
    for state in states:
        for character in emissions[state].keys() & seen.keys():
            seen[character].append(state)
    index, listed = [], []
    for character in HAN:
        candidates = sorted(
            limits.get(character, seen[character]), key=lambda state: (state[0] in "BS", state)
        )
        emitters = candidates + [state for state in seen[character] if state not in candidates]
        inner = sum(place in "EM" for place, _ in candidates)
        index.append(
            struct.pack("<IBBBB", len(listed), inner, len(candidates), len(emitters), character in limits)
        )
        listed += [(state, emissions[state].get(character, NEVER)) for state in emitters]
    ranks = ranked([NEVER, *(score for _, score in listed)])
    described = []
    for place, tag in states:
        begin = states.get(("B", tag), 0)
        described += [TAG_NUMBERS[tag], PLACES.index(place), begin, states.get(("M", tag), begin)]
    return [
        bytes(described),
        pack("d", [start[state] for state in states]),
        pack("d", [moves[before].get(state, float("-inf")) for state in states for before in states]),
        pack("d", list(ranks)),
        b"".join(index),
        bytes(states[state] for state, _ in listed),
        pack("H", [ranks[score] for _, score in listed]),
    ]


def files() -> dict[str, list[bytes]]:
    """Each file's tables before compression."""
    rows, words = word_tables()
    return {"words": words, "hmm": hmm_tables(), "tagger": tagger_tables(), "idf": idf_tables(rows)}


if __name__ == "__main__":
    for name, tables in files().items():
        with open(DATA / f"jieba_{name}.bin", "wb") as file:
            for content in tables:
                packed = zlib.compress(content, 9)
                file.write(pack("I", [len(packed), len(content)]) + packed)
