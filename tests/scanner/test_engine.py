"""The compiled scanner equals both references at its seams."""

from random import Random

import pytest

from tests import reference
from tests.scanner import pipelines, seams
from wordsaw import Tokenizer
from wordsaw.unicode.rules import Switches

SEEDS = range(60)


@pytest.mark.parametrize("added", [0, 1, 3, 12])
def test_ids_spans_and_words_equal_the_tokenizers_library(added):
    for seed in SEEDS:
        seams.check_against_tokenizers(Random(100 * seed + added), added)


@pytest.mark.parametrize("added", [0, 3])
@pytest.mark.parametrize("kind", pipelines.KINDS)
def test_other_pipelines_equal_the_tokenizers_library(kind, added):
    for seed in range(20):
        pipelines.check(Random(100 * seed + added), kind, added)


@pytest.mark.parametrize("never_split", [0, 3])
def test_ids_and_basic_tokens_equal_plain_python(never_split):
    for seed in SEEDS:
        seams.check_against_plain_python(Random(seed), never_split)


def test_a_full_cache_never_gives_another_words_pieces():
    letters = "abcdefghijklmnopqrstuvwxyzéю"
    pieces = [start + a + b for start in ("", "##") for a in letters for b in ("", *letters)]
    tok, random = Tokenizer(["[UNK]", *pieces], do_lower_case=False), Random(0)
    words = ["".join(random.choices(letters, k=random.randint(3, 9))) for _ in range(150_000)]
    ids = tok.get_vocab()
    expected = [ids["##"[: min(i, 2)] + w[i : i + 2]] for w in words for i in range(0, len(w), 2)]
    for _ in range(2):
        assert tok.encode_batch(words, add_special_tokens=False, threads=1).values.tolist() == expected


def test_a_full_long_cache_never_gives_another_words_pieces():
    letters = [chr(point) for point in range(0x1401, 0x1601)]  # too many for each to have a byte
    tok, random = Tokenizer(["[UNK]", *letters, *("##" + letter for letter in letters)]), Random(0)
    words = ["".join(random.choices(letters, k=random.randint(1, 20))) for _ in range(20_000)]
    texts = [" ".join(words[start : start + 500]) for start in range(0, len(words), 500) for _ in range(3)]
    ids = tok.get_vocab()
    expected = [
        ids["##"[: 2 * place] + c] for text in texts for word in text.split() for place, c in enumerate(word)
    ]
    assert tok.encode_batch(texts, add_special_tokens=False, threads=1).values.tolist() == expected


def test_words_that_differ_in_one_place_are_told_apart():
    for letter, other in ["ab", "éè", "юя", "𐐨𐐩"]:
        words = [letter * n + other + letter * rest for n in range(34) for rest in range(34 - n)]
        tok = Tokenizer(["[UNK]", *words, *(letter * n for n in range(1, 35))], do_lower_case=False)
        assert tok.tokenize(" ".join(words * 2)) == words * 2


def test_code_keys_tell_apart_characters_that_share_their_low_bits():
    alike = ["\u1401", "\U00011401", "\U00031401", "\u7fff", "\uffff", "\U0001ffff", "\u8000", "\ue000"]
    common = [chr(point) * 9 for point in range(0x400, 0x4FF)]  # these take the bytes
    words = [first + second for first in alike for second in ("", *alike)]
    tok = Tokenizer(["[UNK]", *common, *words], do_basic_tokenize=False)
    assert tok.tokenize(" ".join(words * 200)) == words * 200


def test_the_highest_id_survives_the_cache():
    tok = Tokenizer(
        {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "[PAD]": 3, "[MASK]": 4, "a": 2**21 - 2, "##a": 2**20}
    )
    assert tok.encode("aa aa a", add_special_tokens=False) == [2**21 - 2, 2**20] * 2 + [2**21 - 2]
    with pytest.raises(ValueError, match="no id is left"):
        tok.add_tokens("b")


def test_lone_surrogates_are_dropped_like_the_replacement_character():
    settings = seams.Settings({"[UNK]": 0, "a": 1, "##b": 2, "😀": 3}, Switches())
    engine = settings.engine()
    for text in ["a\ud83db", "\ud83d\ude00 a", "😀 a\udc00" * 700]:
        replaced = "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in text)
        rows = seams.scanned(engine, [text, replaced], spans=True, words=True)
        assert rows[0] == rows[1]
        assert engine.encode(text, False, False) == reference.encode(text, settings)


INVALID_UTF8 = "80 bf c0af c1bf c3 c3c3a9 e4b8 e080af e09fbf eda080 edbfbf f08f8080 f09f98 f4908080 ff"


@pytest.mark.parametrize("wrong", INVALID_UTF8.split())
def test_invalid_utf8_is_found_at_every_place_of_a_window(wrong):
    tok = Tokenizer(["[UNK]"])
    for before in range(300):
        for after in (b"", "中é a".encode() * 50):
            data = b"a" * (before % 3) + "中".encode() * (before // 3) + bytes.fromhex(wrong) + after
            with pytest.raises(ValueError, match=f"row 0 is not valid UTF-8 at byte {before}\\."):
                tok.encode_batch(seams.pa.array([data]).view(seams.pa.string()))
