"""Writes src/wordsaw/unicode/data/bert-characters.json by asking `tokenizers` 0.23.3 about every code point.

The reference mixes three versions of Unicode, so no one version's data gives its behaviour.
"""

import json
import unicodedata
from itertools import groupby
from pathlib import Path

from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers

TARGET = Path(__file__).parents[1] / "src/wordsaw/unicode/data/bert-characters.json"
HANGUL = range(0xAC00, 0xD7A4)  # decomposed by arithmetic, so not listed
ALL_POINTS = [*range(0xD800), *range(0xE000, 0x110000)]


def normalizer(**switches):
    off = {"clean_text": False, "handle_chinese_chars": False, "strip_accents": False, "lowercase": False}
    return normalizers.BertNormalizer(**off | switches).normalize_str


def ranges(points):
    """Sorted points as first, last, first, last..."""
    bounds = []
    for _, group in groupby(enumerate(points), lambda pair: pair[1] - pair[0]):
        run = [point for _, point in group]
        bounds += [run[0], run[-1]]
    return bounds


def mappings(normalize, points):
    """Each character that changes, then what it becomes, then a NUL."""
    changes = ((chr(point), normalize(chr(point))) for point in points if point not in HANGUL)
    return "".join(f"{char}{normal}\0" for char, normal in changes if normal not in (char, ""))


def combining_classes(points):
    """Point, class, point, class... for characters whose decomposition starts with a mark that NFD moves."""
    decompose = normalizers.NFD().normalize_str
    classes = []
    for point in points:
        first = decompose(chr(point))[0]
        pairs = (first + "\u0334", "\u0345" + first)  # the lowest class and the highest
        if any(decompose(pair) != pair for pair in pairs):
            classes += [point, unicodedata.combining(first)]  # a character's class never changes
    return classes


def word_characters(points):
    """What stops a `single_word` token from matching beside it."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.add_tokens([AddedToken("<>", single_word=True, normalized=False)])
    encodings = tokenizer.encode_batch_fast([f"<>{chr(point)}" for point in points])
    return [point for point, encoding in zip(points, encodings, strict=True) if 1 not in encoding.ids]


def probe(points):
    clean, pad = normalizer(clean_text=True), normalizer(handle_chinese_chars=True)
    strip = normalizer(strip_accents=True)
    split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    words = {point: len(split(f"a{chr(point)}a")) for point in points}
    return {
        "space": ranges(point for point in points if words[point] == 2),
        "punctuation": ranges(point for point in points if words[point] == 3),
        "ideographs": ranges(point for point in points if len(pad(chr(point))) == 3),
        "removed": ranges(point for point in points if not clean(chr(point))),
        "stripped": ranges(point for point in points if not strip(chr(point))),
        "word": ranges(word_characters(points)),
        "classes": combining_classes(points),
        "lower": mappings(normalizer(lowercase=True), points),
        "strip": mappings(strip, points),
        "strip and lower": mappings(normalizer(strip_accents=True, lowercase=True), points),
    }


def write(target, tables):
    fields = (
        f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for name, value in tables.items()
    )
    target.write_text("{\n" + ",\n".join(fields) + "\n}\n", "utf-8", newline="\n")


if __name__ == "__main__":
    write(TARGET, probe(ALL_POINTS))
