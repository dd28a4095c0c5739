"""Random corpora, and what must hold of any vocabulary that is learnt from one."""

import json
import re
from collections import Counter, defaultdict
from unittest.mock import patch

import pytest
import tokenizers

from wordsaw import Tokenizer
from wordsaw.columns.texts import Texts
from wordsaw.tokenizer.files.saving import tokenizer_json
from wordsaw.training import word_counts
from wordsaw.training._kernel import PieceSearch, Substrings

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ALPHABETS = ["ab", "abcdefgh", "aAéÉß#.", "аб中国😀\U00020000x\0", "etaoinshr"]


def random_texts(random, count=60):
    letters = random.choice(ALPHABETS)
    stems = ["".join(random.choices(letters, k=random.randint(1, 5))) for _ in range(random.randint(1, 30))]
    odd = ["[MASK]", "[unused1]", letters[0] * 100, letters[0] * 101, "##" + stems[0], ""]

    def word():
        return "".join(random.choices(odd if random.random() < 0.02 else stems, k=random.randint(1, 3)))

    return ["saw", *(" ".join(word() for _ in range(random.randint(0, 9))) for _ in range(count))]


def counts_of(tok, texts, threads=1):
    return word_counts.count_words(tok.engine, map(Texts, [texts]), 100, threads, lambda progress: None)


def counted_words(records):
    """The records of a table, read plainly."""
    words, place = {}, 0
    while place < len(records):
        count = int.from_bytes(records[place : place + 8], "little")
        length = int.from_bytes(records[place + 12 : place + 16], "little")
        words[records[place + 16 : place + 16 + length].decode()] = count
        place += 16 + -(-length // 8) * 8
    return words


def longest(entries, word, start, stop):
    """The end of the longest entry that starts at `start` and ends by `stop`. A letter always matches."""
    ends = (end for end in range(stop, start, -1) if "\t" * bool(start) + word[start:end] in entries)
    return next(ends, start + 1)


def cuts(entries, word, start=0):
    while start < len(word):
        yield start, (start := longest(entries, word, start, len(word)))


def savings(entries, words):
    """For each use of each entry: the tokens that the next longest match would cost, and the word's count."""
    found = defaultdict(list)
    for word, count in words.items():
        for start, end in cuts(entries, word):
            without = len(list(cuts(entries, word, longest(entries, word, start, end - 1))))
            saved = without - len(list(cuts(entries, word, end)))
            found["\t" * bool(start) + word[start:end]].append((saved, count))
    return found


def check_worths(random):
    """After pieces have come and gone, the kernel prices each as cutting all words from scratch does."""
    tok, texts = Tokenizer(SPECIAL), random_texts(random, 20)
    words = Counter(word for text in texts for word in tok.words(text) if word not in SPECIAL)
    words = {word: count for word, count in words.items() if len(word) <= 100}
    records = counts_of(tok, texts).records
    assert counted_words(records) == words
    substrings, entries = Substrings(records), set()
    for word in random.choices(list(words), k=random.randrange(10)):
        start = random.randrange(len(word))
        piece = word[start : start + random.randint(1, 4)]
        substrings.fix(piece, start > 0)
        entries.add("\t" * bool(start) + piece)
    search = PieceSearch(substrings)
    for _ in range(3):
        random.choice([search.grow, search.grow, search.add_stems])(random.randrange(60))
        search.shrink(random.randrange(40))
    worths = dict(search.pieces("\t"))
    assert len(worths) == search.chosen and entries.isdisjoint(worths)
    entries |= set(worths)
    inner, first = "\n".join(word[1:] for word in words), "\n".join("\t" + word for word in words)
    rare = {
        entry
        for entry in worths
        if len(re.findall(f"(?={re.escape(entry[1:])})", inner) if entry[0] == "\t" else []) < 3
        and first.count("\t" + entry) < 3
    }
    seen, unseen = savings(entries, words), savings(entries - rare, words)
    for entry, worth in worths.items():
        stand_ins = [0, *(saved for saved, _ in unseen[entry])]
        expected = sum(saved * (count - 0.9) for saved, count in seen[entry])
        assert worth == pytest.approx(expected + 0.9 * (sum(stand_ins) - max(stand_ins)), abs=1e-6)


def check_same_ids(tok, texts):
    reference = tokenizers.Tokenizer.from_str(json.dumps(tokenizer_json(tok.engine)))
    assert tok.encode_batch(texts).to_list() == [row.ids for row in reference.encode_batch(texts)]


def check_training(random):
    texts, lower_case, size = random_texts(random), random.random() < 0.5, random.randint(50, 300)
    with patch.object(word_counts, "MOST_SPELLED", random.choice([300, 1000, 10**6])):
        tok = Tokenizer.train(texts, size, lower_case)
        shuffled = [[text] for text in random.sample(texts, len(texts))]
        assert Tokenizer.train(shuffled, size, lower_case, threads=2).get_vocab() == tok.get_vocab()
    assert sorted(tok.get_vocab().values()) == list(range(len(tok))) and len(tok) <= size
    too_long = sum(len(word) > 100 for text in texts for word in tok.words(text))
    assert tok.encode_batch(texts).values.tolist().count(tok.unk_token_id) == too_long
    check_same_ids(tok, texts)


def check_extension(random):
    entries = list(Tokenizer.train(random_texts(random), 80).get_vocab())
    slots = [f"[unused{number}]" for number in range(random.randrange(5))]
    old = Tokenizer([*entries, *slots], do_basic_tokenize=random.random() < 0.7)
    old.add_tokens(random.sample(["[unused1]", "<e1>", "oak"], random.randrange(3)))
    texts, more = random_texts(random), random.randint(1, 40)
    before, new = old.get_vocab(), old.extend(texts, more)
    after = new.get_vocab()
    lost = before.items() - after.items()
    assert {token for token, _ in lost} <= set(slots) - set(old.get_added_vocab())
    assert len(after.keys() - before.keys()) <= more and old.get_vocab() == before
    assert sorted(after.values()) == list(range(len(new)))
    assert all(new.encode(word) == old.encode(word) for word in entries if word.isalpha())
    check_same_ids(new, [*texts, "<e1> oak [unused1]"])
