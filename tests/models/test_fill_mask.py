import pickle
from itertools import product

import numpy as np
import pytest

from tests.models.conftest import assert_agrees
from tests.models.tiny import POSITIONS, VOCAB
from wordsaw import AddedToken, FillMask, Prediction, Tokenizer

TWO = "the [MASK] sat on [MASK] mat"
ROOM = POSITIONS - 2


def probability(tiny, text, token, mask=0):
    return tiny.probabilities(text)[mask, VOCAB.index(token)]


def test_results_have_one_shape(fill):
    assert fill([]) == []
    assert fill.complete([]) == []
    ((first, second),) = fill("a [MASK]", top_k=2)
    assert isinstance(first, Prediction) and first.score > second.score
    assert fill(["a [MASK]"], top_k=2) == [[[first, second]]]
    assert [len(mask) for mask in fill(TWO, top_k=1)] == [1, 1]


@pytest.mark.parametrize("kind", ["tuple", "iterator", "numpy", "pyarrow", "chunked", "polars", "pandas"])
def test_any_column_of_texts_will_do(fill, kind):
    texts = [TWO, "北[MASK]"]
    makers = {
        "tuple": lambda: tuple(texts),
        "iterator": lambda: iter(texts),
        "numpy": lambda: np.array(texts),
        "pyarrow": lambda: __import__("pyarrow").array(texts),
        "chunked": lambda: __import__("pyarrow").chunked_array([texts[:1], texts[1:]]),
        "polars": lambda: __import__("polars").Series(texts),
        "pandas": lambda: __import__("pandas").Series(texts, index=[5, 3]),
    }
    assert fill(makers[kind]()) == fill(texts)
    assert fill.complete(makers[kind]()) == fill.complete(texts)


def test_thousands_of_texts_come_back_in_their_order(fill, masked_model):
    texts = [f"{'cat ' * (number * 7 % 31)}[MASK]{' [MASK]' * (number % 3)}" for number in range(1500)]
    results = fill(texts)
    for row in (0, 1, 2, 700, 1023, 1024, 1499):
        assert_agrees(results[row], masked_model.probabilities(texts[row]))


def test_a_long_text_is_windowed_round_each_mask(fill, masked_model):
    words = [VOCAB[5 + number * number % 37] for number in range(300)]
    windows = {2: 0, 100: 100 - ROOM // 2, 190: 195 - ROOM // 2, 200: 195 - ROOM // 2, 299: 300 - ROOM}
    for place in windows:
        words[place] = "[MASK]"
    expected = [
        masked_model.probabilities(" ".join(words[start : start + ROOM]))[int(place == 200)]
        for place, start in windows.items()
    ]
    assert_agrees(fill(" ".join(words)), expected)


@pytest.mark.parametrize("count", [ROOM - 1, ROOM, ROOM + 1, 200])
def test_a_text_of_nothing_but_masks_gets_them_all(fill, count):
    assert [len(mask) for mask in fill("[MASK]" * count)] == [5] * count


def test_masks_are_scored_in_several_passes_when_their_logits_would_be_large(fill, masked_model, monkeypatch):
    monkeypatch.setattr("wordsaw.models.tasks.fill_mask.masks.MASKS_AT_ONCE", 2)
    text = "a [MASK] " * 5
    assert_agrees(fill(text), masked_model.probabilities(text))


def test_targets_keep_their_spelling_and_their_share_of_the_whole_vocabulary(fill, masked_model):
    for mask, predictions in enumerate(fill(TWO, targets=["CAT", "dog", "##ing", "dog"])):
        assert {p.token: (p.id, p.score) for p in predictions} == {
            target: (
                VOCAB.index(target.lower()),
                pytest.approx(probability(masked_model, TWO, target.lower(), mask), 1e-4),
            )
            for target in ("CAT", "dog", "##ing")
        }


def test_a_target_of_several_tokens_is_scored_token_by_token(fill, masked_model):
    scores = {p.token: p for p in fill("in [MASK] , [MASK]", targets=["New York", "new city", "cat"])[0]}
    new = probability(masked_model, "in [MASK] [MASK] , [MASK]", "new")
    for target, second in (("New York", "york"), ("new city", "city")):
        expected = new * probability(masked_model, "in new [MASK] , [MASK]", second)
        assert scores[target] == (target, None, pytest.approx(expected, 1e-4))


def test_joint_filling_finds_the_best_combinations(fill, masked_model):
    def chain(first, second):
        then = TWO.replace("[MASK]", first, 1)
        return probability(masked_model, TWO, first), probability(masked_model, then, second)

    words = ["cat", "dog", "new", "city"]
    best = sorted(product(words, words), key=lambda pair: -np.prod(chain(*pair)))[:6]
    (firsts, seconds), _ = fill([TWO, "a [MASK]"], top_k=6, targets=words, joint=True)
    assert [(a.token, b.token) for a, b in zip(firsts, seconds, strict=True)] == best
    assert (firsts[0].score, seconds[0].score) == pytest.approx(chain(*best[0]), 1e-4)


def test_joint_filling_never_writes_a_special_token(fill):
    (predictions,) = fill("[MASK]", top_k=len(VOCAB), joint=True)
    assert sorted(p.token for p in predictions) == sorted(VOCAB[5:])


def test_joint_filling_windows_a_long_text(fill, masked_model):
    words = ["[MASK]", *["a"] * 100, "[MASK]", "[MASK]", *["on"] * 100]
    *_, (last,) = fill(" ".join(words), top_k=1, targets=["cat"], joint=True)
    words[101] = "cat"
    window = " ".join(words[102 - ROOM // 2 :][:ROOM])
    assert last.score == pytest.approx(probability(masked_model, window, "cat"), 1e-4)


def test_filling_leaves_the_rest_of_the_text_alone(fill):
    text = "Zoë 😀\t[MASK]  iPhone\r\n[CLS] 北 [MASK]京 \x00"
    assert fill.complete(text, targets=["New York"]) == text.replace("[MASK]", "New York")


@pytest.mark.parametrize(
    ("text", "tokens", "filled"),
    [
        ("play[MASK]!", ["##ing"], "playing!"),
        ("in [MASK][MASK]", ["new", "york"], "in new york"),
        ("[MASK][MASK][MASK]", ["play", "##ing", "."], "playing."),
        ("[MASK][MASK]。", ["北", "京"], "北京。"),
        ("[MASK] [MASK]", ["[MASK]", "\\1"], "[MASK] \\1"),
    ],
)
def test_pieces_are_joined_as_words(fill, text, tokens, filled):
    assert fill.substitute(text, tokens) == filled


def test_a_mask_that_takes_up_spaces_leaves_them_in_the_text(masked_model):
    mask = AddedToken("<mask>", lstrip=True, rstrip=True, special=True)
    tokenizer = Tokenizer([token.replace("[MASK]", "<mask>") for token in VOCAB], mask_token=mask)
    fill = FillMask.from_pretrained(masked_model.folder, tokenizer=tokenizer)
    assert fill.complete("a  <mask>\tsat", targets=["cat"]) == "a  cat\tsat"


def test_a_text_without_a_mask_is_named(fill):
    with pytest.raises(
        ValueError, match=r"text 1 \('the \[mask\] sat'\) has no mask. Write \[MASK\]"
    ) as raised:
        fill([TWO, "the [mask] sat"])
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        (TWO, {"top_k": 0}, ValueError, f"top_k must be from 1 to {len(VOCAB)}, not 0"),
        ([], {"top_k": len(VOCAB) + 1}, ValueError, "top_k must be from"),
        (TWO, {"top_k": 2.0}, TypeError, "top_k must be an integer"),
        (TWO, {"targets": []}, ValueError, "targets is empty"),
        (TWO, {"targets": ["cat", "a ☃"]}, ValueError, "cannot spell the target 'a ☃'"),
        (TWO, {"targets": [" "]}, ValueError, "cannot spell the target ' '"),
        (TWO, {"targets": ["a " * 40]}, ValueError, "more than half a window"),
        (TWO, {"targets": [7]}, TypeError, "targets must be str, not 7"),
        ([TWO, None], {}, TypeError, "row 1"),
        ([TWO, 3], {}, TypeError, "row 1"),
        (TWO.encode(), {}, TypeError, "bytes"),
    ],
)
def test_bad_input_is_named(fill, texts, options, error, message):
    with pytest.raises(error, match=message):
        fill(texts, **options)
