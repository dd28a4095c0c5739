from itertools import product

import numpy as np
import pytest
from tokenizers import BertWordPieceTokenizer

from tests.models.tiny import FAMILIES, POSITIONS, Tiny, span_logits
from wordsaw import Answer, QuestionAnswerer

QUESTION = "who sat?"
SHORT = "Thé CAT 😀 sat,\tplaying in 北京 on the doormat."
LONG = " ".join(f"the {word} is playing in new york," for word in ["cat", "zebra", "dog", "mat", "wolf"] * 3)


def every_answer(tiny, context, longest=15, window=POSITIONS, overlap=POSITIONS // 2):
    """By brute force on PyTorch's logits: the score of each span of whole words, and of no answer."""
    tokenizer = BertWordPieceTokenizer(str(tiny.folder / "vocab.txt"))
    whole, front = tokenizer.encode(context, add_special_tokens=False), tokenizer.encode(QUESTION).ids
    ids, room, first, scores, no_answer = whole.ids, window - len(front) - 1, 0, {}, 1
    while True:
        part = ids[first : first + room]
        logits = span_logits(tiny, front + part + front[-1:], [0] * len(front) + [1] * (len(part) + 1))
        powers = np.exp(logits)[:, [0, *range(len(front), len(front) + len(part))]]
        starts, ends = powers / powers.sum(1, keepdims=True)
        no_answer = min(no_answer, starts[0] * ends[0])
        for start, end in product(range(len(part)), repeat=2):
            if 0 <= end - start < longest:
                left, right = (whole.word_to_chars(whole.token_to_word(first + at)) for at in (start, end))
                score = starts[start + 1] * ends[end + 1]
                scores[left[0], right[1]] = max(score, scores.get((left[0], right[1]), 0))
        if first + room >= len(ids):
            return scores, no_answer
        first += room - overlap


def best(scores, context, count):
    ranked = sorted(scores.items(), key=lambda item: -item[1])[:count]
    return [(context[start:end], start, end, pytest.approx(score, 1e-4)) for (start, end), score in ranked]


@pytest.mark.parametrize("context", [SHORT, LONG, "cat"], ids=["short", "long", "one token"])
@pytest.mark.parametrize("top_k", [1, 7, 10_000])
def test_answers_are_the_best_spans_of_whole_words(answer, answering_model, context, top_k):
    scores, _ = every_answer(answering_model, context)
    found = answer(QUESTION, context, top_k=top_k)
    assert found[:7] == best(scores, context, min(top_k, 7))
    assert len(found) == min(top_k, len(scores))


@pytest.mark.parametrize(("longest", "window", "overlap"), [(1, 20, 0), (3, 16, 8), (10**9, 31, 5)])
def test_windows_and_answer_length_can_be_set(answer, answering_model, longest, window, overlap):
    scores, _ = every_answer(answering_model, LONG, longest, window, overlap)
    found = answer(QUESTION, LONG, top_k=3, max_answer_len=longest, max_seq_len=window, doc_stride=overlap)
    assert found == best(scores, LONG, 3)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_encoder_answers(tmp_path, family):
    scores, _ = every_answer(Tiny(tmp_path, "QuestionAnswering", family), SHORT)
    assert QuestionAnswerer.from_pretrained(tmp_path)(QUESTION, SHORT, top_k=3) == best(scores, SHORT, 3)


def test_no_answer_competes_only_when_asked_for(answer, answering_model):
    _, no_answer = every_answer(answering_model, LONG)
    found = answer(QUESTION, LONG, top_k=10_000, handle_impossible_answer=True)
    assert [a for a in found if not a.text] == [("", 0, 0, pytest.approx(no_answer, 1e-4))]
    assert [a.score for a in found] == sorted((a.score for a in found), reverse=True)


def test_lists_give_lists_and_one_str_goes_with_all(answer):
    def spans(answers):
        return [found[:3] for found in answers]

    assert answer([], []) == answer(QUESTION, []) == answer([], SHORT) == []
    assert isinstance(answer(QUESTION, SHORT), Answer)
    alone = spans([answer(QUESTION, LONG), answer(QUESTION, SHORT), answer("where?", SHORT)])
    assert spans(answer([QUESTION, QUESTION, "where?"], [LONG, SHORT, SHORT])) == alone
    assert spans(answer(QUESTION, [LONG, SHORT])) == alone[:2]
    assert spans(answer([QUESTION, "where?"], SHORT)) == alone[1:]


def test_progress_counts_every_window(answer):
    reports = []
    answer(QUESTION, ["cat", "cat " * 50], progress=lambda *counts: reports.append(counts))
    assert reports == [(1, 3), (2, 3), (3, 3)]


def test_a_long_question_is_fine_while_its_context_fits(answer):
    assert answer("who " * 44, "cat").text == "cat"


@pytest.mark.parametrize(
    ("question", "context", "options", "message"),
    [
        (QUESTION, [SHORT, ""], {}, r"context 1 \(''\) is empty"),
        (QUESTION, " \u200b\n", {}, "context 0 .* is empty"),
        ([QUESTION, " "], SHORT, {}, "question 1 .* is empty"),
        ([QUESTION, "who " * 45], "cat", {}, r"question 1 \('who who .*\.\.\.'\) is too long: its 45 tokens"),
        ("who " * 30, LONG, {}, "question 0 .* lower doc_stride"),
        ([QUESTION] * 2, [SHORT] * 3, {}, "2 questions and 3 contexts"),
        (QUESTION, SHORT, {"top_k": 0}, "top_k must be at least 1"),
        (QUESTION, SHORT, {"max_answer_len": 0}, "max_answer_len"),
        (QUESTION, SHORT, {"max_seq_len": POSITIONS + 1}, f"max_seq_len must be from 5 to {POSITIONS}"),
        (QUESTION, SHORT, {"doc_stride": -1}, "doc_stride"),
    ],
)
def test_bad_input_is_named(answer, question, context, options, message):
    with pytest.raises(ValueError, match=message):
        answer(question, context, **options)
