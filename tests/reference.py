"""BERT tokenization in plain Python, which the compiled kernel must equal.

It takes character categories from the interpreter, so it holds only for characters that are older than the
Unicode tables of the `tokenizers` library. tests/scanner/test_code_points.py covers the rest.
"""

import re
import string
import unicodedata

IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)
SPACE = "\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


def clean(text):
    def is_dropped(c):
        return c == "\ufffd" or (c not in "\t\n\r" and unicodedata.category(c) in ("Cc", "Cf", "Co", "Cs"))

    return re.sub(f"[{SPACE}]", " ", "".join(c for c in text if not is_dropped(c)))


def strip_accents(text):
    return "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")


def normalize(text, switches):
    if switches.clean_text:
        text = clean(text)
    if switches.chinese_chars:
        text = IDEOGRAPH.sub(r" \g<0> ", text)
    if switches.strip_accents:
        text = strip_accents(text)
    return "".join(c.lower() for c in text) if switches.lower_case else text


def split(text, switches):
    def is_punctuation(c):
        return c in string.punctuation or unicodedata.category(c).startswith("P")

    if switches.split_punctuation:
        text = "".join(f" {c} " if is_punctuation(c) else c for c in text)
    return re.findall(f"[^{SPACE}]+", text)


def match_pieces(word, settings):
    """The longest piece each time. If any part has none, the whole word is unknown."""
    if len(word) > settings.max_word:
        return [settings.unknown]
    pieces, prefix = [], ""
    while word:
        end = next((end for end in range(len(word), 0, -1) if prefix + word[:end] in settings.vocab), None)
        if end is None:
            return [settings.unknown]
        pieces.append(prefix + word[:end])
        word, prefix = word[end:], settings.prefix
    return pieces


def words(text, settings):
    """The basic tokens. A word in `never_split` that stands between white space is left as it is."""
    choices = "|".join(map(re.escape, settings.never_split)) or "(?!)"
    found = []
    for place, part in enumerate(re.split(f"(?<![^{SPACE}])({choices})(?![^{SPACE}])", text)):
        found += [part] if place % 2 else split(normalize(part, settings.switches), settings.switches)
    return found


def encode(text, settings):
    return [settings.vocab[piece] for word in words(text, settings) for piece in match_pieces(word, settings)]
