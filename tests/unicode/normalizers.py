"""The reference's normalisers, awkward text for them, and a way to write small character maps."""

import json
import struct
from itertools import pairwise

from tokenizers import PreTokenizedString, Regex, Tokenizer, models, pre_tokenizers

from wordsaw.unicode.classes import characters_in
from wordsaw.unicode.normalization import normalization
from wordsaw.unicode.steps import (
    BLANK_RUNS,
    FORMS,
    Lowercase,
    NormalForm,
    Precompiled,
    Replace,
    StripAccents,
    write_steps,
)

AWKWARD = [
    *"aeoAEIsx'`\" \t\r\n\0\x01\x85\xa0\xad²©éẹǻİΣẞ¨ﬁ㌀ﷺ，™‼北\uf900😀▁",
    *"\u2000\u200b\u200c\u200d\ufe0f\ufeff\ufffd",
    *"\u0301\u0302\u0323\u0327\u0334\u0344\u0345\u0340\u05b0\u064e\u0653\u0627\u0600\u0d4e\u1dfb",  # marks
    *"क\u0958\u093c\u094d\u093e\u09c7\u09be\u0b47\u0b56",
    *"กำ\u0e38\u0e48\u0f71\u0f73\u0f74\u0dd9\u0dcf\u0dca",
    *"가각\u1100\u1161\u11a8\u3131\u314fかｶ\uff9e\u3099\u302e",
    *"\U0001d15e\U0001d165\U0001d16d\U0001f3fb\U000e0001\U000110bd\U00011099\U000110ba\U0001f1e6\U00016d63",
]
#: Like the usual character map in what kinds of rule it has.
RULES = {
    **dict.fromkeys("\t\r\n\xa0\u200b\ufeff▁", " "),
    **{"\x01": "", "²": "2", "ﬁ": "fi", "¨": " \u0308", "，": ",", "™": "TM", "‼": "!!", "\u0958": "क\u093c"},
    **{"e\u0301": "é", "e\u0323": "ẹ", "e\u0323\u0302": "ệ", "o\u0302\u0301": "ố", "\u0627\u0653": "آ"},
    **{"\u0340": "\u0300", "\u1100\u1161": "가", "ｶ": "カ", "ｶ\uff9e": "ガ", "\uff9e": "\u3099"},
}
_EACH_CHARACTER = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")


def charsmap(rules):
    """A double-array trie in which each node has a block of 256 units to itself."""
    keys = {source.encode(): image.encode() for source, image in rules.items()}
    nodes = sorted({key[:end] for key in keys for end in range(len(key) + 1)} | {b""})
    children = {node: 256 * (number + 1) for number, node in enumerate(nodes)}
    units, replacements = [1 << 31] * 256 * (len(nodes) + 1), b""
    units[0] = children[b""] << 10
    for node in nodes[1:]:
        position = children[node[:-1]] ^ node[-1]
        units[position] = (position ^ children[node]) << 10 | (node in keys) << 8 | node[-1]
        if node in keys:
            units[children[node]] = 1 << 31 | len(replacements)
            replacements += keys[node] + b"\0"
    return struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + replacements


def reference(steps):
    tokenizer = json.loads(Tokenizer(models.WordLevel({"?": 0}, "?")).to_str())
    return Tokenizer.from_str(json.dumps(tokenizer | {"normalizer": write_steps(steps)})).normalizer


def reference_origins(normalizer, text):
    split = PreTokenizedString(text)
    split.normalize(normalizer.normalize)
    _EACH_CHARACTER.pre_tokenize(split)
    return [start for _, (start, _), _ in split.get_splits()]


def random_text(random, alphabet=AWKWARD):
    return "".join(random.choices(random.sample(alphabet, random.randint(2, 9)), k=random.randint(1, 10)))


class Comparison:
    """Holds both the kernel and the scanner's way of using it to the reference."""

    def __init__(self, steps):
        self.ours, self.theirs = normalization(steps), reference(steps)
        self.careful = set(characters_in(self.ours.careful))
        self.images = dict.fromkeys(characters_in(self.ours.removed), "")
        start, mappings = 0, self.ours.mappings
        while start < len(mappings):
            end = mappings.index("\0", start + 1)
            self.images[mappings[start]], start = mappings[start + 1 : end], end + 1
        self.before_map = self.map = None
        for index, step in enumerate(steps):
            if isinstance(step, Precompiled):
                self.before_map, self.map = normalization(steps[:index]), normalization((step,))

    def as_the_scanner_does(self, text):
        """By the table, but for each stretch of attached characters that has a careful one."""
        chain, result, origins = self.ours.chain, "", []
        cuts = [index for index in range(1, len(text)) if not chain.is_attached(text[index - 1], text[index])]
        for start, end in pairwise([0, *cuts, len(text)]):
            if self.careful.isdisjoint(text[start:end]):
                parts = [(index, self.images.get(text[index], text[index])) for index in range(start, end)]
            else:
                parts = [
                    (start + at, char) for char, at in zip(*chain.normalize(text[start:end]), strict=True)
                ]
            result += "".join(image for _, image in parts)
            origins += [origin for origin, image in parts for _ in image]
        return result, origins

    def shifts_spans(self, text):
        """The reference's defect: its character map deletes at the start, or after an expansion."""
        if not self.map:
            return False
        given = self.before_map.apply(text)
        origins = self.map.chain.normalize(given)[1]
        following = [*origins[2:], len(given)]
        widened = any(a == b < c - 1 for a, b, c in zip(origins, origins[1:], following, strict=False))
        return origins[:1] != [0] or widened

    def check(self, text):
        result, origins = self.ours.chain.normalize(text)
        assert result == self.theirs.normalize_str(text), ascii(text)
        assert self.as_the_scanner_does(text) == (result, origins), ascii(text)
        if not self.shifts_spans(text):
            assert origins == reference_origins(self.theirs, text), ascii(text)


def random_step(random, alphabet):
    def text(least):
        return "".join(random.choices(alphabet, k=random.randint(least, 3))).replace("\0", "0")

    return random.choice(
        [
            *(*map(NormalForm, FORMS), Lowercase(), StripAccents()),
            *(Replace(text(1), text(0)) for _ in range(3)),
            Replace(random.choice(list(BLANK_RUNS)), text(0), regex=True),
        ]
    )


def check_a_random_sequence(random, texts):
    alphabet = random.sample(AWKWARD, 12) + random.sample("e\u0301\u0323 é\u200d©\u0600", 3)
    steps = [random_step(random, alphabet) for _ in range(random.randint(1, 3))]
    if random.random() < 0.6:
        sources = ["".join(random.choices(alphabet, k=random.choice([1, 1, 2, 2, 3]))) for _ in range(12)]
        images = ["".join(random.choices(alphabet, k=random.randint(0, 3))) for _ in sources]
        rules = {a: b for a, b in zip(sources, images, strict=True) if "\0" not in a + b}
        steps.insert(random.randint(0, len(steps)), Precompiled(charsmap(rules)))
    comparison = Comparison(tuple(steps))
    for _ in range(texts):
        comparison.check(random_text(random, alphabet))
