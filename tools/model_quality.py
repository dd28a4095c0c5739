"""Measures the accuracy figures of docs/models.md. Run it from the repository's root.

python -m tools.model_quality int8                   # how often int8 keeps float32's predictions
python -m tools.model_quality squad dev-v1.1.json    # exact match and F1, beside PyTorch's
"""

import json
import re
import string
from argparse import ArgumentParser
from collections import Counter
from random import Random
from statistics import fmean
from unittest.mock import patch

from benchmarks.cells.models import DISTILBERT, SQUAD, masked_sentences
from benchmarks.harness.peers import CHINESE, UNCASED
from wordsaw import FillMask, QuestionAnswerer
from wordsaw.models.runtime import int8


def int8_agreement(model: str, count: int, threads: int | None) -> None:
    def predict(precision: str) -> list[dict[int | None, float]]:
        with FillMask.from_pretrained(model, precision=precision, threads=threads) as fill:
            return [{p.id: p.score for p in mask} for (mask,) in fill(masked_sentences(model, count))]

    exact = predict("float32")
    for exactly in {int8.multiplies_exactly(), False}:
        with patch.object(int8, "multiplies_exactly", return_value=exactly):
            pairs = list(zip(exact, predict("int8"), strict=True))
        same = fmean(next(iter(ours)) == next(iter(rough)) for ours, rough in pairs)
        shared = fmean(len(ours.keys() & rough.keys()) / 5 for ours, rough in pairs)
        moved = max(abs(ours[id] - rough[id]) for ours, rough in pairs for id in ours.keys() & rough.keys())
        cpu = "with VNNI" if exactly else "without VNNI"
        print(f"{model}, {cpu}: same top 1 {same:.1%}, top 5 shared {shared:.1%}, moved by {moved:.2f}")


def words(answer: str) -> list[str]:
    """As SQuAD's evaluation compares them: without case, punctuation or articles."""
    plain = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", plain).split()


def f1(found: list[str], right: list[str]) -> float:
    shared = (Counter(found) & Counter(right)).total()
    return 2 * shared / (len(found) + len(right)) if shared else 0.0


def pytorch_answers(questions: list[str], contexts: list[str]) -> list[tuple[str, float]]:
    """The best single span of whole words in any window, and its score."""
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    tokenizer, model = (
        AutoTokenizer.from_pretrained(SQUAD),
        AutoModelForQuestionAnswering.from_pretrained(SQUAD),
    )
    answers = []
    for question, context in zip(questions, contexts, strict=True):
        front, whole = tokenizer(question)["input_ids"], tokenizer(context, add_special_tokens=False)
        ids, room, found = whole["input_ids"], 383 - len(front), []
        for first in range(0, max(1, len(ids) - 128), room - 128):
            window = front + ids[first : first + room] + front[-1:]
            with torch.no_grad():
                logits = model(torch.tensor([window])).values()
            starts, ends = (row[0, [0, *range(len(front), len(window) - 1)]].softmax(0)[1:] for row in logits)
            scores = starts.outer(ends).triu().tril(14)
            tokens = divmod(int(scores.argmax()), len(ends))
            left, right = (whole.word_to_chars(whole.token_to_word(first + token)) for token in tokens)
            found.append((context[left.start : right.end], float(scores.max())))
        answers.append(max(found, key=lambda answer: answer[1]))
    return answers


def squad_scores(path: str, count: int, threads: int | None) -> None:
    with open(path, encoding="utf-8") as file:
        paragraphs = [paragraph for article in json.load(file)["data"] for paragraph in article["paragraphs"]]
    sample = Random(0).sample([(qa, part["context"]) for part in paragraphs for qa in part["qas"]], count)
    questions, contexts = [qa["question"] for qa, _ in sample], [context for _, context in sample]
    rights = [[words(answer["text"]) for answer in qa["answers"]] for qa, _ in sample]
    results = {"PyTorch": pytorch_answers(questions, contexts)}
    for precision in ("float32", "int8"):
        with QuestionAnswerer.from_pretrained(SQUAD, precision=precision, threads=threads) as answer:
            results[precision] = [(found.text, found.score) for found in answer(questions, contexts)]
    for name, answers in results.items():
        graded = [(words(text), right) for (text, _), right in zip(answers, rights, strict=True)]
        exact = fmean(found in right for found, right in graded)
        overlap = fmean(max(f1(found, one) for one in right) for found, right in graded)
        pairs = list(zip(answers, results["PyTorch"], strict=True))
        same, moved = sum(a[0] == b[0] for a, b in pairs), max(abs(a[1] - b[1]) for a, b in pairs)
        print(
            f"{name}: exact match {exact:.1%}, F1 {overlap:.1%}, {same} as PyTorch, scores within {moved:.1g}"
        )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["int8", "squad"])
    parser.add_argument("file", nargs="?", default="dev-v1.1.json", help="in the format of SQuAD 1.1")
    parser.add_argument("--count", type=int, default=400, help="sentences or questions (default: 400)")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    if args.measure == "squad":
        squad_scores(args.file, args.count, args.threads)
    else:
        for name in (CHINESE, UNCASED, DISTILBERT):
            int8_agreement(name, args.count, args.threads)
