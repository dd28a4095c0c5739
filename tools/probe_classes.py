"""Writes src/wordsaw/unicode/data/classes.json by asking `tokenizers` 0.23.3 about every code point.

Its splitters and normalisers follow four versions of Unicode, so no one version's data gives their classes.
"""

import struct
from pathlib import Path

import unicodedata2
from probe_characters import ALL_POINTS, HANGUL, combining_classes, ranges, write
from tokenizers import Regex, normalizers, pre_tokenizers

TARGET = Path(__file__).parents[1] / "src/wordsaw/unicode/data/classes.json"
ACUTE, ZWJ, KA, VIRAMA, VOWEL, TAIL = "\u0301", "\u200d", "\u0915", "\u094d", "\u1161", "\u11a8"


def cut_into(count, splitter, pattern, points):
    """The points which, put in the pattern, make it so many words."""
    split = splitter.pre_tokenize_str
    return [point for point in points if len(split(pattern.format(chr(point)))) == count]


def dropped_by(normalizer, points):
    return [point for point in points if not normalizer.normalize_str(chr(point))]


def word_classes(points):
    gpt2, whitespace = pre_tokenizers.ByteLevel(add_prefix_space=False), pre_tokenizers.Whitespace()
    space = cut_into(1, gpt2, "\t{}", points)
    assert space == cut_into(0, whitespace, "{}", points)
    assert space == cut_into(0, pre_tokenizers.WhitespaceSplit(), "{}", points)
    assert space == dropped_by(normalizers.Strip(), points)
    assert space == dropped_by(normalizers.Replace(Regex(r"\s"), ""), points)
    return {
        "letter": cut_into(1, gpt2, "a{}", points),
        "number": cut_into(1, gpt2, "1{}", points),
        "space": space,
        "word": cut_into(1, whitespace, "a{}a", points),
        "digit": cut_into(2, pre_tokenizers.Digits(), "a{}", points),
        "punctuation": cut_into(2, pre_tokenizers.Punctuation(), "a{}", points),
        "mark": dropped_by(normalizers.StripAccents(), points),
    }


def too_new_for_forms(points):
    """What decomposes or moves in Unicode 15.1, but not in the reference's normal forms."""
    decompose = normalizers.NFKD().normalize_str
    marks = [point for point in points if unicodedata2.combining(chr(point))]
    composed = [point for point in points if unicodedata2.decomposition(chr(point))]
    known = {*combining_classes(marks)[::2], *(p for p in composed if decompose(chr(p)) != chr(p))}
    return sorted({*marks, *composed} - known)


def cluster_counter():
    """A character map in which every byte is a rule for `x`, so the length of its result shows the clusters.

    A cluster of under six bytes gives one `x`, and a longer one gives one for each character.
    """
    has_leaf, is_value = 1 << 8, 1 << 31
    leaves = [(byte ^ 256) << 10 | has_leaf | byte for byte in range(1, 256)]
    units = struct.pack("<512I", 0, *leaves, *[is_value] * 256)
    normalize = normalizers.Precompiled(struct.pack("<I", len(units)) + units + b"x\0").normalize_str
    return lambda text: len(normalize(text))


def cluster_classes(points):
    """The classes of grapheme clusters, as far as a character map can tell them apart."""
    length = cluster_counter()

    def giving(lengths, pattern, among):
        return [point for point in among if length(pattern.format(chr(point))) in lengths]

    extending = giving({1}, "a{}", points)
    prepend = giving({1, 3}, "{}a" + ACUTE, points)
    others = sorted({*points} - {*extending, *prepend})
    unsyllabic = [point for point in others if point not in HANGUL]
    before_vowel = set(giving({3}, "{}" + VOWEL + ACUTE, unsyllabic))
    before_tail = set(giving({3}, "{}" + TAIL + ACUTE, unsyllabic))
    return {
        "extending": extending,
        "inside picture": giving({5}, f"©{{}}{ZWJ}©{ACUTE}", extending),
        "inside conjunct": giving({5}, f"{KA}{VIRAMA}{{}}{KA}{ACUTE}", extending),
        "linker": giving({4}, f"{KA}{{}}{KA}{ACUTE}", extending),
        "prepend": prepend,
        "control": giving({2}, "{}" + ACUTE * 2, others),
        "picture": giving({3}, f"©{ZWJ}{{}}", others),
        "consonant": giving({4}, f"{{}}{VIRAMA}{KA}{ACUTE}", others),
        "lead": sorted(before_vowel - before_tail),
        "vowel": sorted(before_vowel & before_tail),
        "tail": sorted(before_tail - before_vowel),
    }


def probe(points):
    classes = (
        word_classes(points) | {"too new for forms": too_new_for_forms(points)} | cluster_classes(points)
    )
    return {name: ranges(members) for name, members in classes.items()}


if __name__ == "__main__":
    write(TARGET, probe(ALL_POINTS))
