"""Random templates, texts and options through the kernel that assembles rows, against rows made in Python."""

import pickle
from array import array
from contextlib import suppress
from random import Random

import numpy
import pyarrow
from loop import fuzz

from wordsaw import AddedToken, Tokenizer
from wordsaw.batches._kernel import (
    BatchRows,
    join_items,
    positions_of,
    rows_at_limit,
    trim_spans,
    widen_spans,
)
from wordsaw.scanner.engine import Engine, Tokens
from wordsaw.scanner.templates import Template, Templates

VOCAB = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "[PAD]", "a", "##a", "b", ",", "=", "北", "ᄒ", "##ᅡ", "##ᆫ"]
PIECES = [
    "a",
    "a ",
    "b ",
    "aaa",
    " ",
    ",",
    "≠",
    "北",
    "한",
    "\u0301",
    "\u200b",
    "🧿",
    "<e>",
    "[MASK]",
    "É",
    "\t",
]
FIELDS = ["input_ids", "token_type_ids", "offset_mapping", "word_ids", "sequence_ids"]
COLUMNS = [list, list, numpy.array, lambda texts: pyarrow.array(texts, pyarrow.string())]


def tokenizer(random: Random) -> Tokenizer:
    def part() -> tuple[tuple[int, ...], tuple[int, ...]]:
        count = random.randrange(4)
        return tuple(random.choices(range(4), k=count)), tuple(random.choices(range(3), k=count))

    def template(pair: bool) -> Template:
        ids, types = zip(part(), part() if pair else ((), ()), part(), strict=True)
        return Template(*ids, *types, random.randrange(2), random.randrange(2))

    tok = Tokenizer(VOCAB, do_lower_case=True)
    tok.add_tokens([AddedToken("<e>", lstrip=random.random() < 0.5, rstrip=random.random() < 0.5), "B 北"])
    templates = Templates(template(False), template(True), random.random() < 0.5, random.random() < 0.5)
    tok.engine = Engine(tok.engine.pipeline._replace(templates=templates))
    return tok


TOKENIZERS = [tokenizer(Random(seed)) for seed in range(40)]


def text(random: Random) -> str:
    return "".join(random.choices(PIECES, k=random.choice([0, 1, 3, 10, 30, 30, 150])))


def options(random: Random) -> dict:
    flags = ("add_special_tokens", "return_overflowing_tokens", "return_offsets_mapping", "return_length")
    return {
        **{flag: random.random() < 0.5 for flag in (*flags, "return_special_tokens_mask")},
        "truncation": random.choice([False, True, True, "only_first", "only_second"]),
        "padding": random.choice([False, "longest", "max_length"]),
        "max_length": random.choice([random.randrange(40), random.randrange(40), 700]),
        "stride": random.choice([0, 0, 1, 5]),
        "pad_to_multiple_of": random.choice([None, None, 0, 2, 7]),
        "padding_side": random.choice(["left", "right"]),
        "truncation_side": random.choice(["left", "right"]),
    }


def check_row(tok: Tokenizer, row, texts: list[str], special: bool) -> None:
    """The row is the template round a run of each text's tokens."""
    parts = [row.ids[slice(*row.sequence_range(side))] for side in range(row.n_sequences)]
    for part, whole in zip(parts, texts, strict=True):
        assert bytes(part) in bytes(tok.encode(whole, add_special_tokens=False))
    template = tok.engine.templates.pair if len(texts) == 2 else tok.engine.templates.single
    before, between, after = template[:3] if special else ((), (), ())
    kept = [id for id, attended in zip(row.ids, row.attention_mask, strict=True) if attended]
    assert kept == [*before, *parts[0], *between, *(parts[1] if parts[1:] else ()), *after]


def through_the_call(random: Random) -> BatchRows | None:
    tok, chosen, count = random.choice(TOKENIZERS), options(random), random.randrange(5)
    sides = [[text(random) for _ in range(count)] for _ in range(random.randint(1, 2))]
    if count and random.random() < 0.2:
        columns, chosen["is_split_into_words"] = [[each.split(" ") for each in side] for side in sides], True
    else:
        columns = [random.choice(COLUMNS)(side) for side in sides]
    try:
        batch = tok(*columns, **chosen)
    except ValueError as error:
        assert "max_length" in str(error) or "no second text" in str(error)
        return None
    for tensors in "np", "ragged":
        with suppress(ValueError):
            for key, values in tok(*columns, **chosen, return_tensors=tensors).items():
                expected = [number for row in batch[key] for number in numpy.ravel(row).tolist()]
                assert getattr(values, "values", values).ravel().tolist() == expected
    samples = batch.get("overflow_to_sample_mapping", range(count))
    copy = pickle.loads(pickle.dumps(batch)) if random.random() < 0.2 else batch
    for number in random.sample(range(len(samples)), min(3, len(samples))):
        row = copy[number]
        if "is_split_into_words" not in chosen:
            check_row(tok, row, [side[samples[number]] for side in sides], chosen["add_special_tokens"])
        assert len(row.tokens) == len(row.word_spans) == len(row.word_ids) == len(row)
        index, side = random.randrange(-5, 60), random.randrange(-1, 3)
        row.token_to_chars(index), row.char_to_word(index, side), row.word_to_chars(index, side)
    return batch.encodings.rows


def with_damaged_lanes(random: Random, rows: BatchRows) -> None:
    """Lanes can come out of a pickle, so the kernel may trust nothing in them."""

    def numbers(kind: str, count: int) -> array:
        return array(kind, random.choices([0, 1, 2, 3, 9, -1, 2**31 - 1, -(2**31)], k=count))

    def lanes() -> list[array]:
        ends = sorted(random.choices(range(12), k=random.randrange(4)))
        tokens = max(ends, default=0)
        splits = array("q", [0, *ends]) if random.random() < 0.8 else numbers("q", random.randrange(3))
        return [
            numbers("i", tokens),
            splits,
            numbers("i", tokens * random.choice([0, 1, 2, 2])),
            numbers("i", tokens),
            numbers("i", tokens * random.randrange(3)),
        ]

    def as_bytes(lanes: list[array]) -> Tokens:
        return Tokens(*map(bytearray, lanes))

    first, second = as_bytes(lanes()), random.choice([None, as_bytes(lanes())])
    marks = random.choice([None, random.randbytes(random.randrange(4))])
    for attempt in (
        lambda: BatchRows(rows.plan, first, second, marks).put_lists({}, True),
        lambda: BatchRows(rows.plan, first, second, marks).put_arrays({}),
        lambda: BatchRows(rows.plan, first, second, marks).field_of(
            random.choice(FIELDS), random.randrange(-1, 3)
        ),
        lambda: BatchRows(rows.plan, first, second, marks).find_word(
            0, random.randrange(2), random.randrange(3)
        ),
        lambda: BatchRows(rows.plan, first, second, marks).has_same_ids(rows),
        lambda: BatchRows(rows.plan, first, second, marks).flat(random.choice(FIELDS), *numbers("i", 2)),
        lambda: join_items(first, random.choices(range(-1, 3), k=random.randrange(3))),
        lambda: widen_spans(
            first, [text(random) for _ in range(len(first[1]) // 8 - 1)], random.random() < 0.2, True
        ),
        lambda: trim_spans(first, numbers("i", random.randrange(9)), {random.randrange(-1, 9): (1, 2)}, True),
        lambda: positions_of(first, set(random.randbytes(random.randrange(5)))),
        lambda: rows_at_limit(first, second or first, 2),
    ):
        with suppress(ValueError, IndexError):
            attempt()


def case(random: Random) -> None:
    if (rows := through_the_call(random)) is not None:
        with_damaged_lanes(random, rows)
    tok, whole = TOKENIZERS[0], text(random)
    most = tok.num_special_tokens_to_add() + random.randint(3, 20)
    slices = tok.chunk(whole, most)
    assert "".join(slices) == whole and all(len(tok.encode(each)) <= most for each in slices)


if __name__ == "__main__":
    fuzz(case)
