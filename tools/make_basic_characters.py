"""Writes the character tables of `BasicTokenizer`, from Unicode 15.1, which MindSpore's ICU 74 has.

Needs `unicodedata2==15.1.0` and `regex`.
"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import regex
import unicodedata2 as ucd

DATA = Path(__file__).parents[1] / "src/wordsaw/unicode/data"
CREDIT = (
    "Made by tools/make_basic_characters.py from the Unicode Character Database 15.1, "
    "(c) Unicode, Inc., under the licence in LICENSE-unicode.txt."
)
IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
HANGUL = range(0xAC00, 0xD7A4)
# The planes between hold ideographs or nothing, and those above are for private use.
CHARACTERS = [chr(point) for point in (*range(0x30000), *range(0xE0000, 0xE1000))]


def ranges(characters: Iterable[str]) -> list[int]:
    bounds: list[int] = []
    for point in map(ord, characters):
        if bounds and bounds[-1] == point - 1:
            bounds[-1] = point
        else:
            bounds += [point, point]
    return bounds


def in_categories(*prefixes: str) -> list[str]:
    return [char for char in CHARACTERS if ucd.category(char).startswith(prefixes)]


def mappings(convert: Callable[[str], str]) -> str:
    """Each character that changes, its result, and a NUL. Hangul is left to arithmetic."""
    results = ((char, convert(char)) for char in CHARACTERS if ord(char) not in HANGUL)
    return "".join(f"{char}{result}\0" for char, result in results if result not in (char, ""))


def folded(char: str) -> str:
    """NFKC_Casefold, then NFD."""
    if ucd.category(char) == "Cn":
        return IGNORABLE.sub("", char)  # a later Python may know a case for it
    text, before = char, ""
    while text != before:
        text, before = IGNORABLE.sub("", ucd.normalize("NFKD", text).casefold()), text
    return text


def without_controls(text: str) -> str:
    return "".join(" " if ucd.category(char) in ("Cc", "Cf") else char for char in text)


def without_accents(text: str) -> str:
    return "".join(char for char in text if ucd.category(char) != "Mn")


def classes() -> list[int]:
    return [
        number for char in CHARACTERS if ucd.combining(char) for number in (ord(char), ucd.combining(char))
    ]


def scanner_tables() -> dict[str, Any]:
    folds = {char: folded(char) for char in CHARACTERS}
    symbols = "$+<=>^`|~"
    return {
        "credit": CREDIT,
        "punctuation": ranges(sorted([*symbols, *in_categories("P")])),
        "space": ranges(in_categories("Z")),
        "digits": ranges(in_categories("Nd")),
        "controls": mappings(without_controls),
        "removed": ranges(char for char in CHARACTERS if not folds[char]),
        "stripped": ranges(char for char in CHARACTERS if folds[char] and not without_accents(folds[char])),
        "classes": [
            number
            for char in CHARACTERS
            if folds[char] and all(map(ucd.combining, folds[char]))
            for number in (ord(char), ucd.combining(folds[char][0]))
        ],
        "folded": mappings(lambda char: without_controls(without_accents(folds[char]))),
    }


def normal_form_tables() -> dict[str, Any]:
    compositions = ""
    for char in CHARACTERS:
        parts = ucd.decomposition(char).split()
        if (
            len(parts) == 2
            and parts[0][0] != "<"
            and ord(char) not in HANGUL
            and ucd.normalize("NFC", char) == char
        ):
            compositions += "".join(chr(int(part, 16)) for part in parts) + char
    return {
        "credit": CREDIT,
        "classes": classes(),
        "compositions": compositions,
        "NFD": mappings(lambda char: ucd.normalize("NFD", char)),
        "NFKD": mappings(lambda char: ucd.normalize("NFKD", char)),
        **{
            f"not {form}": ranges(char for char in CHARACTERS if ucd.normalize(form, char) != char)
            for form in ("NFC", "NFKC")
        },
    }


def files() -> dict[str, str]:
    if ucd.unidata_version != "15.1.0":
        raise SystemExit(f"unicodedata2 has Unicode {ucd.unidata_version}. Install unicodedata2==15.1.0.")
    tables = {"basic-characters.json": scanner_tables(), "normal-forms.json": normal_form_tables()}
    return {
        name: "{\n" + ",\n".join(f'"{key}":{compact(value)}' for key, value in table.items()) + "\n}\n"
        for name, table in tables.items()
    }


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


if __name__ == "__main__":
    for name, content in files().items():
        (DATA / name).write_text(content, encoding="utf-8", newline="\n")
