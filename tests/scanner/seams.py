"""Random vocabularies, settings and texts aimed at the scanner's seams, and what the reference gives.

The tests draw a few hundred of these, and tools/fuzz/engine.py draws them for as long as it runs.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from tests import reference as plain
from wordsaw.scanner.added_tokens import FLAGS, AddedToken
from wordsaw.scanner.engine import Engine, ScanOptions
from wordsaw.scanner.pipeline import Pipeline, bert_steps
from wordsaw.scanner.subwords import WordPiece
from wordsaw.scanner.templates import Template, Templates
from wordsaw.scanner.vocabulary.mapping import vocabulary_of
from wordsaw.unicode.rules import Switches

# The scanner reads ASCII 16 characters at a time, caches words of up to 15 characters and four pieces, has
# bytes for 127 other letters, and works through chunks of 4,096 to 5,120 characters.
WORD_LENGTHS = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 14, 15, 16, 17, 31, 32, 33, 99, 100, 101, 255, 256, 257]
CHUNK_EDGES = [256, 4096, 5120, 8192, 9216]
MANY_LETTERS = "".join(map(chr, [*range(0x430, 0x450), *range(0x5D0, 0x5EB), *range(0x1401, 0x1481)]))
ASCII = ["abc", "abcABC012", "ab_"]
LATIN1 = [*ASCII, "abéÉßÿµ"]
UCS2 = [
    *LATIN1,
    "aİıΣσςẞǅ",
    "한글가각힣",
    "がかパa",
    MANY_LETTERS,
    "中国人\uf900\u3400",
    "ae\u0301\u0323\u034f",
]
# These marks survive accent stripping, so that canonical order shows.
UCS4 = [
    *UCS2,
    "a𐐀𐐨😀",
    "𠀀中\U0002f800",
    "a\u1b44\u302e\U0001d165\U0001d16d\U0001d15f\u0334\u0301\u034f\u200b",
]
ASCII_GAPS = [" "] * 8 + ["", "  ", "\n", "\t", "\r\n", " " * 17, *".,[]#<@`{~!/:\0\x0b\x1f\x7f", "##", ". "]
LATIN1_GAPS = [*ASCII_GAPS, *"\x85\xa0\xad¿«"]
WIDE_GAPS = [*LATIN1_GAPS, *"\u3000\u2028\u200b\u200d\ufffd\ue000。’≠\u037e\u1fef中\u0301"]
WIDTHS = [
    (ASCII, ASCII_GAPS),
    (LATIN1, LATIN1_GAPS),
    (UCS2, WIDE_GAPS),
    (UCS4, [*WIDE_GAPS, "\U000e0001", "𐄀"]),
]


class Settings(NamedTuple):
    """A WordPiece tokenizer, for the engine and for both references."""

    vocab: dict
    switches: Switches
    unknown: str = "[UNK]"
    added: dict = {}  # noqa: RUF012
    single: Template = Template()
    never_split: tuple = ()
    prefix: str = "##"
    max_word: int = 100

    def engine(self):
        model = WordPiece(vocabulary_of(self.vocab), self.unknown, self.prefix, self.max_word)
        pipeline = Pipeline(*bert_steps(self.switches), model, Templates(self.single))
        return Engine(pipeline._replace(added=self.added, never_split=self.never_split))


def reference_for(settings):
    """The same tokenizer, built with the `tokenizers` library. It adds no template."""
    pieces = models.WordPiece(
        settings.vocab,
        unk_token=settings.unknown,
        continuing_subword_prefix=settings.prefix,
        max_input_chars_per_word=settings.max_word,
    )
    reference, on = tokenizers.Tokenizer(pieces), settings.switches
    reference.normalizer = normalizer_for(on)
    splitter = pre_tokenizers.BertPreTokenizer if on.split_punctuation else pre_tokenizers.WhitespaceSplit
    reference.pre_tokenizer = splitter()
    reference.add_tokens([tokenizers.AddedToken(**token.fields()) for token in settings.added.values()])
    return reference


def normalizer_for(on):
    return normalizers.BertNormalizer(on.clean_text, on.chinese_chars, on.strip_accents, on.lower_case)


class Language:
    """A few scripts of one string width, from which words, texts and a tokenizer are drawn."""

    def __init__(self, random):
        self.random = random
        scripts, self.gaps = random.choice(WIDTHS)
        self.scripts = random.sample(scripts, min(len(scripts), random.randint(1, 4)))
        self.favourites = [self.word() for _ in range(8)]  # these repeat, so they come from the cache

    def word(self, length=None):
        script = self.random.choice(self.scripts)
        return "".join(self.random.choices(script, k=length or self.random.choice(WORD_LENGTHS)))

    def phrase(self, parts):
        random, text = self.random, ""
        for _ in range(parts):
            text += (
                random.choice(self.favourites) if random.random() < 0.5 else self.word(random.randint(1, 6))
            )
            text += random.choice(self.gaps)
        return text

    def text(self):
        random = self.random
        text = self.phrase(random.choice([0, 1, 2, 3, 5, 12, 40]))
        if random.random() < 0.2:  # move it to the edge of a chunk
            filler = random.choice(["ab ", " ", "a", ".", random.choice(self.gaps) or "b", self.phrase(3)])
            length = random.choice(CHUNK_EDGES) - random.randint(0, min(len(text), 200) + 4)
            text = self.phrase(random.randint(0, 1)) + (filler * length)[:length] + text
        return text[: len(text) - random.randint(0, 1)]

    def settings(self, added=0):
        random = self.random
        switches = Switches(*(random.random() < 0.75 for _ in Switches._fields))
        normal = normalizer_for(switches).normalize_str
        prefix = random.choice(["##", "##", "##", "", "a", "▁"])
        letters = sorted(set(normal("".join(self.scripts + self.gaps))))
        pieces = [start + c for c in letters for start in ("", prefix) if random.random() < 0.95]
        for word in [*self.favourites, *(self.word(random.randint(2, 5)) for _ in range(60))]:
            piece = normal(word)[random.choice([0, 0, 1, 4]) :][: random.choice([2, 4, 8, 300])]
            pieces.append(random.choice(["", prefix]) + piece)
        vocab = {piece: number for number, piece in enumerate(dict.fromkeys(["[CLS]", "[UNK]", *pieces]))}
        return Settings(
            vocab,
            switches,
            "[UNK]",
            self.added_tokens(added, vocab, normal),
            single=Template((0,), (), (1, 0), (0,), (), (0, 0)),
            prefix=prefix,
            max_word=random.choice([100, 100, 100, 3, 16, 300]),
        )

    def added_tokens(self, count, vocab, normal):
        random, added, patterns = self.random, {}, {""}
        likelihood = {flag: random.choice([0, 0.5, 0.5, 1]) for flag in FLAGS}
        next_id, shortest = len(vocab), random.choice([1, 2, 5])
        for _ in range(count):
            content = self.phrase(random.randint(1, 3))[random.randint(0, 1) :][
                : random.randint(shortest, 12)
            ]
            content = random.choice(["", "", "", "", " ", "["]) + content
            # The reference mishandles a token that normalises to nothing, and picks at random among equals.
            if normal(content) not in patterns:
                patterns.add(normal(content))
                token = AddedToken(content, **{flag: random.random() < likelihood[flag] for flag in FLAGS})
                added[vocab.get(content, next_id)] = token
                next_id += content not in vocab
                self.favourites += [content, content.upper(), content[:-1]]
        return added


def containers(texts):
    """The same texts in each layout that the scanner reads."""
    yield texts
    yield pa.array(texts, pa.string())
    yield pa.array(["x", *texts], pa.string_view())[1:]
    if not any(text.endswith("\0") for text in texts):
        yield np.array(texts, dtype=str)


def scanned(engine, column, words=False, **options):
    """For each row, `(id, span, word)` of each token, with None for what was not asked."""
    ids, splits, spans, words, _ = engine.scan(column, ScanOptions(word_ids=words, **options))
    ids, splits = np.frombuffer(ids, "int32").tolist(), np.frombuffer(splits, "int64").tolist()
    spans = list(map(tuple, np.frombuffer(spans, "int32").reshape(-1, 2).tolist())) or [None] * len(ids)
    tokens = list(zip(ids, spans, np.frombuffer(words, "int32").tolist() or [None] * len(ids), strict=True))
    return [tokens[start:end] for start, end in zip(splits, splits[1:], strict=False)]  # noqa: RUF007


def expected_tokens(reference, text):
    """`(id, span, word)` of each token, or None if the reference panics, as it can when strips overlap."""
    try:
        encoding = reference.encode(text, add_special_tokens=False)
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return None
    return list(zip(encoding.ids, encoding.offsets, encoding.word_ids, strict=True))


def check_rows(random, engine, texts, expected, split_special=False):
    """All ways into the engine give `expected`: one text or a column, in any layout, whole or cut."""
    for text, tokens in zip(texts, expected, strict=True):
        assert engine.encode(text, False, split_special) == [token[0] for token in tokens], ascii(text)
    for column in containers(texts):
        spans, words, keep_end, add_special = (random.random() < 0.6 for _ in range(4))
        near_length = max(0, len(random.choice(expected)) + random.randint(-20, 1))
        limit = random.choice([-1, -1, -1, 0, 1, 2, 7, 40, near_length])
        options = {"spans": spans, "words": words, "keep_end": keep_end, "limit": limit}
        rows = scanned(engine, column, add_special=add_special, split_special=split_special, **options)
        for text, row, tokens in zip(texts, rows, expected, strict=True):
            if limit >= 0:
                tokens = tokens[max(0, len(tokens) - limit) :] if keep_end else tokens[:limit]
            if add_special:
                tokens = [(0, (0, 0), -1), *tokens, (1, (0, 0), -1), (0, (0, 0), -1)]
            wanted = [
                (number, span if spans else None, word if words else None) for number, span, word in tokens
            ]
            assert row == wanted, (options, type(column), ascii(text))
        counts = engine.count(column, ScanOptions(split_special=split_special))
        assert np.frombuffer(counts, "int64").tolist() == list(map(len, expected))


def check_against_tokenizers(random, added):
    language = Language(random)
    settings = language.settings(added)
    check_texts(language, settings.engine(), reference_for(settings))


def check_texts(language, engine, reference):
    random = language.random
    reference.encode_special_tokens = split_special = random.random() < 0.25
    texts = ["", *(language.text() for _ in range(random.choice([2, 12])))]
    random.shuffle(texts)
    rows = [(text, tokens) for text in texts if (tokens := expected_tokens(reference, text)) is not None]
    texts, expected = map(list, zip(*rows, strict=True))
    check_rows(random, engine, texts, expected, split_special)


def check_against_plain_python(random, never_split):
    """The `tokenizers` library has neither `never_split` nor a way to list the basic tokens."""
    language = Language(random)
    kept = [word for _ in range(never_split) for word in language.phrase(2).split()[:1] if word.isprintable()]
    language.favourites += [f" {word} " for word in kept] + kept
    settings = language.settings()._replace(never_split=tuple(kept))
    # Whether a dropped control ends a word is not defined for `never_split`.
    texts = [language.text().translate(dict.fromkeys(b"\x0b\x85" if kept else b"")) for _ in range(4)]
    engine = settings.engine()
    assert [engine.encode(text, False, False) for text in texts] == [plain.encode(t, settings) for t in texts]
    words = [plain.words(text, settings) for text in texts]
    for column in containers(texts):
        assert engine.basic_tokens(column).to_list() == words
