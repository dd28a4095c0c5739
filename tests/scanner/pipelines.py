"""Random pipelines beyond BERT's: byte-level BPE, Unigram, and WordPiece after other steps."""

import json
from array import array
from collections import Counter
from itertools import pairwise

import tokenizers

from tests.scanner import seams
from tests.unicode import normalizers
from wordsaw.scanner.decoding.steps import LETTER_OF_BYTE
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.splitters import (
    BEHAVIORS,
    PREPEND_SCHEMES,
    BertSplit,
    ByteLevel,
    Digits,
    Metaspace,
    Punctuation,
    Whitespace,
    WhitespaceSplit,
)
from wordsaw.scanner.subwords import BPE, Unigram, WordPiece
from wordsaw.scanner.templates import Template, Templates
from wordsaw.scanner.vocabulary.mapping import vocabulary_of
from wordsaw.unicode.steps import (
    BertNormalizer,
    Lowercase,
    NormalForm,
    Precompiled,
    Replace,
    Strip,
    StripAccents,
)

KINDS = ["BPE", "Unigram", "WordPiece"]
MORE_GAPS = [
    "'",
    "'s",
    "'ll",
    "'re",
    "'l",
    " '",
    "''",
    "``",
    " 1",
    "_",
    "?!",
    "\n\n",
    " \n",
    "\n ",
    "  ",
    "\r\n",
]
MORE_WIDE_GAPS = ["▁", " ▁", "²", "Ⅷ", "ﬁ", "e\u0301", "\u0323\u0302", "\u1100\u1161", "＜", "\u0600 "]
# The reference misplaces spans round a character that its map deletes, so this one deletes none.
CHARSMAP = Precompiled(normalizers.charsmap({a: b for a, b in normalizers.RULES.items() if b}))
COLLAPSE = Replace(" {2,}", " ", regex=True)
NORMALIZERS = [
    (),
    (),
    (NormalForm("NFC"),),
    (NormalForm("NFKC"), Lowercase()),
    (NormalForm("NFD"), Lowercase(), StripAccents()),
    (BertNormalizer(),),
    (Strip(True, True),),
    (CHARSMAP,),
    (CHARSMAP, COLLAPSE),
    (CHARSMAP, Strip(False, True), COLLAPSE),
    (Replace("``", '"'), Replace("''", '"'), NormalForm("NFKD"), StripAccents(), Lowercase(), CHARSMAP),
    (Replace(r"\s{2,}|[\n\r\t]", " ", regex=True), NormalForm("NFC"), Strip(False, True)),
]


def cutting_steps(random, count):
    steps = [BertSplit(), Whitespace(), WhitespaceSplit(), Digits(random.random() < 0.5)]
    return tuple(random.sample([*steps, Punctuation(random.choice(BEHAVIORS))], count))


def substrings(random, words):
    """Most characters, and some longer parts, of the words."""
    characters = [c for c in sorted(set("".join(words))) if random.random() < 0.9]
    parts = [word[random.choice([0, 0, 1, 4]) :][: random.choice([2, 3, 4, 8, 40])] for word in words]
    return list(dict.fromkeys(filter(None, characters + parts)))


def draw_bpe(random, words):
    """Merges of pairs that the words have, in no order of frequency, with ids in no order of rank."""
    words, merges = [list(word[:40]) for word in words], []
    for _ in range(random.choice([5, 60, 200])):
        pairs = list(Counter(pair for word in words for pair in pairwise(word)))
        if not pairs:
            break
        merges.append(pair := random.choice(pairs))
        for word in words:
            for place in range(len(word) - 1):
                if tuple(word[place : place + 2]) == pair:
                    word[place : place + 2] = ["".join(pair)]
    tokens = list(dict.fromkeys([*LETTER_OF_BYTE, *map("".join, merges)]))
    random.shuffle(tokens)
    if random.random() < 0.3:
        random.shuffle(merges)
    vocab = vocabulary_of(tokens)
    return BPE(vocab, array("I", [vocab[part] for a, b in merges for part in (a, b, a + b)]).tobytes())


def draw_unigram(random, words):
    """Whole scores invite ties, and let the scanner part words. Others have sums that round."""
    tokens = list(dict.fromkeys(["▁", "_?", *substrings(random, words)]))
    step = random.choice([1, 1, 0.25, 0.1])
    scores = array("d", [round(-random.randint(1, 12) * step, 2) for _ in tokens])
    return Unigram(vocabulary_of(tokens), scores.tobytes(), 1)


def draw_wordpiece(random, words):
    pieces = [prefix + piece for piece in substrings(random, words) for prefix in ("", "##")]
    return WordPiece(
        vocabulary_of(list(dict.fromkeys(["[CLS]", "[UNK]", *pieces]))), max_word=random.choice([100, 8])
    )


def reference_for(pipeline):
    steps = pipeline.steps_to_json(str) | {"added_tokens": [], "post_processor": None, "decoder": None}
    reference = tokenizers.Tokenizer.from_str(json.dumps(steps | {"model": pipeline.model.to_json()}))
    reference.add_tokens([tokenizers.AddedToken(**token.fields()) for token in pipeline.added.values()])
    return reference


def draw(random, kind, added):
    """A language, an engine for it, and the same tokenizer built with the `tokenizers` library."""
    language = seams.Language(random)
    is_wide = max("".join(language.gaps)) > "\xff"
    language.gaps = language.gaps + MORE_GAPS + MORE_WIDE_GAPS * is_wide
    steps = random.choice(NORMALIZERS)
    if kind == "BPE":
        splitters = (ByteLevel(random.random() < 0.5),)
    elif kind == "Unigram":
        before = random.choice([(), (WhitespaceSplit(),), cutting_steps(random, random.randint(1, 2))])
        scheme = random.choice(["always", *PREPEND_SCHEMES])
        if scheme == "first" and CHARSMAP in steps:  # only so is it supported
            steps, before = (CHARSMAP, COLLAPSE), ()
        splitters = (*before, Metaspace("▁", scheme))
    else:
        splitters = cutting_steps(random, random.randint(1, 3))
    pipeline = Pipeline(steps, splitters, WordPiece(vocabulary_of(["[UNK]"])))
    bare = reference_for(pipeline)
    normal = bare.normalizer.normalize_str if steps else str
    words = [word for word, _ in bare.pre_tokenizer.pre_tokenize_str(normal(language.phrase(80)))]
    model = {"BPE": draw_bpe, "Unigram": draw_unigram, "WordPiece": draw_wordpiece}[kind](random, words)
    pipeline = pipeline._replace(
        model=model,
        added=language.added_tokens(added, model.vocab, normal),
        templates=Templates(Template((0,), (), (1, 0), (0,), (), (0, 0))),
    )
    return language, Engine(pipeline), reference_for(pipeline)


def check(random, kind, added):
    seams.check_texts(*draw(random, kind, added))
