"""MindSpore's BasicTokenizer without its defects, in plain Python. The kernel must give the same tokens."""

import regex
import unicodedata2 as ucd

NAMED = r"\[(?:CLS|SEP|UNK|PAD|MASK)\]"
IDEOGRAPHS = (
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f"
)
ALONE = regex.compile(rf"[!-/:-@\[-`{{-~{IDEOGRAPHS}]")
IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
PRESERVED = regex.compile(rf"({NAMED}|\[unused\d+\])")


def fold_character(char):
    before = ""
    while char != before:
        char, before = IGNORABLE.sub("", ucd.normalize("NFKD", char).casefold()), char
    return char


def fold(text):
    decomposed = ucd.normalize("NFD", "".join(map(fold_character, text)))
    return "".join(char for char in decomposed if ucd.category(char) != "Mn")


def split(text):
    tokens, last = [], None
    for char in text:
        category = ucd.category(char)
        kind = "space" if category[0] == "Z" else None if category[0] == "P" or ALONE.match(char) else "word"
        if kind and kind == last:
            tokens[-1] += char
        else:
            tokens.append(char)
        last = kind
    return tokens


def basic_tokens(
    text, lower_case=False, keep_whitespace=False, normalization_form=None, preserve_unused_token=True
):
    if lower_case:
        parts = regex.split(f"({NAMED})", text) if preserve_unused_token else [text]
        text = "".join(part if number % 2 else fold(part) for number, part in enumerate(parts))
    elif normalization_form:
        text = ucd.normalize(normalization_form, text)
    text = "".join(" " if ucd.category(char) in ("Cc", "Cf") else char for char in text)
    parts = PRESERVED.split(text) if preserve_unused_token else [text]
    tokens = [token for number, part in enumerate(parts) for token in ([part] if number % 2 else split(part))]
    return [token for token in tokens if keep_whitespace or ucd.category(token[0])[0] != "Z"]


#: Pieces of text that between them reach every rule.
AWKWARD = [
    *(
        "a",
        "Word",
        " ",
        "  ",
        "\t",
        "\0",
        "\u3000",
        "\u2028",
        "\xa0",
        "\xad",
        "\u200b",
        "\ufeff",
        ",",
        "—",
        "€",
    ),
    *(
        "[",
        "]",
        "[MASK]",
        "[CLS]",
        "[mask]",
        "[unused",
        "[UNUSED",
        "[unused7]",
        "12",
        "٣",
        "［",
        "］",
        "ＭASK",
    ),
    *(
        "中",
        "，",
        "\uf900",
        "𠀀",
        "😀",
        "\ue000",
        "\ufffd",
        "é",
        "ß",
        "İ",
        "Σ",
        "ﬁ",
        "①",
        "´",
        "≠",
        "=",
        "ﷺ",
        "㈱",
    ),
    *(
        "\u0301",
        "\u0316",
        "\u0338",
        "\u0334",
        "\u0345",
        "\u034f",
        "\u0344",
        "\u0f73",
        "\u0e31",
        "\uff9e",
        "か",
    ),
    *("\u1b44", "\u302e", "\U0001d165", "\U0001d160", "\u212b", "\u0958", "\u093c", "\u0bc6", "\u0bbe"),
    *("한", "가", "\u1100", "\u1161", "\u11a8", "ㄱ", "ㅏ"),
]
#: Each combination of options that behaves differently.
OPTIONS = [
    {**step, "keep_whitespace": keep, "preserve_unused_token": preserve}
    for step in [
        {"lower_case": True},
        *({"normalization_form": form} for form in (None, "NFC", "NFKC", "NFD", "NFKD")),
    ]
    for keep in (False, True)
    for preserve in (False, True)
]
