"""Write the segmenter's data files from an installed jieba 0.42.1: `python tools/make_jieba_data.py`."""

import hashlib
import runpy
import struct
import zlib
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

DATA = Path(__file__).parent.parent / "src/wordsaw/chinese/data"
SHA256 = {
    "dict.txt": "7197c3211ddd98962b036cdf40324d1ea2bfaa12bd028e68faa70111a88e12a8",
    "finalseg/prob_emit.py": "27d46b1c9efe4dd148fde8be042a21be40e3562d0c7f1273f9de7abae12ebb8d",
}
STATES = "MBES"  # the order in kernel/unknown_words.py
NEVER = -3.14e100  # jieba's logarithm of probability 0


def source(name: str) -> Path:
    path = Path(str(distribution("jieba").locate_file(f"jieba/{name}")))
    if name in SHA256 and hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[name]:
        raise ValueError(f"{path} is not the file of jieba 0.42.1")
    return path


def pack(code: str, values: list[int] | list[float]) -> bytes:
    return struct.pack(f"<{len(values)}{code}", *values)


def word_tables() -> dict[str, bytes]:
    """The total with the different frequencies, and the columns that `Dictionary.load_nodes` reads."""
    lines = [line.split(" ") for line in source("dict.txt").read_text("utf-8").splitlines()]
    nodes = {word[:length]: 0 for word, *_ in lines for length in range(len(word))}
    nodes |= {word: int(frequency) for word, frequency, _ in lines}
    total = sum(int(frequency) for _, frequency, _ in lines)  # a repeated word counts twice
    frequencies = sorted(set(nodes.values()))
    ranks = {frequency: rank for rank, frequency in enumerate(frequencies)}
    children = Counter(node[:-1] for node in nodes if node)
    uses = Counter()
    for node, frequency in nodes.items():
        uses[node[:1]] += frequency
    # Common characters come first, so that their words find their first slots free.
    rows = sorted(nodes, key=lambda node: (len(node), -uses[node[:1]], node))
    units = [ord(row[-1]) if row else 0 for row in rows]
    table = units + [ranks[nodes[row]] for row in rows] + [children[row] for row in rows]
    return {"jieba_frequencies.bin": pack("I", [total, *frequencies]), "jieba_words.bin": pack("H", table)}


def hmm_table() -> bytes:
    start, moves, emissions = (
        runpy.run_path(str(source(f"finalseg/prob_{name}.py")))["P"] for name in ("start", "trans", "emit")
    )
    values = [
        moves[before][state] for row in ("MEME", "BSBS") for before, state in zip(row, STATES, strict=True)
    ]
    values += [start[state] for state in STATES] * 2
    values += [emissions[state].get(chr(point), NEVER) for point in range(0x4E00, 0x9FD6) for state in STATES]
    return pack("d", values)


def tables() -> dict[str, bytes]:
    """Each file's content before compression."""
    return {**word_tables(), "jieba_hmm.bin": hmm_table()}


if __name__ == "__main__":
    for name, content in tables().items():
        (DATA / name).write_bytes(pack("I", [len(content)]) + zlib.compress(content, 9))
