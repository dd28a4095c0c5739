"""Models.

`FillMask` and `QuestionAnswerer` against the transformers pipelines, from text to results, on the same
threads and in float32 unless stated. Chinese sentences use bert-base-chinese, English ones
distilbert-base-uncased, and questions distilbert-base-cased-distilled-squad. The question-answering
pipeline is that of transformers 4.57, the last to have one. For a list, the pipeline is at its best: sorted
by length, in batches of 8. A new process finds the model's files in a folder and in the page cache.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from benchmarks.harness.cache import Environment
from benchmarks.harness.cell import Cell, Command, Engine, Speed
from benchmarks.harness.corpora import corpus
from benchmarks.harness.peers import CHINESE

DISTILBERT, SQUAD = "distilbert/distilbert-base-uncased", "distilbert/distilbert-base-cased-distilled-squad"
TRANSFORMERS_4 = Environment("transformers-4", ("transformers==4.57.6", "torch"))
SENTENCE = "中国的首都是[MASK]京。"


def model_folder(model: str) -> str:
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.txt"]
    return snapshot_download(model, allow_patterns=wanted)


def masked_sentences(model: str, count: int) -> list[str]:
    """Real sentences, in each of which one character or word is masked at random."""
    if model == CHINESE:
        lines = (part for line in corpus("chinese") for part in line.split("。") if 10 <= len(part) <= 30)
        maskable, ending = "[\u4e00-\u9fff]", "。"
    else:
        lines, maskable, ending = iter(corpus("short")), r"\b[a-z]+\b", ""
    random, sentences = Random(0), []
    for line in islice((line for line in lines if re.search(maskable, line)), count):
        start, end = random.choice(list(re.finditer(maskable, line))).span()
        sentences.append(f"{line[:start]}[MASK]{line[end:]}{ending}")
    return sentences


def questions(words: int, count: int) -> list[tuple[str, str]]:
    text = " ".join(corpus("english")[:1000]).split()
    return [("Who or what is this about?", " ".join(text[n * words :][:words])) for n in range(count)]


def load_fill_mask(model: str, **options: Any) -> Any:
    from wordsaw import FillMask

    return FillMask.from_pretrained(model_folder(model), **options)


def load_pipeline(task: str, model: str) -> Any:
    from transformers import logging, pipeline

    logging.set_verbosity_error()
    return pipeline(task, model_folder(model), device="cpu")


def on_threads(name: str, threads: int) -> str:
    return name if threads == 1 else f"{name}, two threads"


def sentence_cell(name: str, model: str, threads: int, target: float, precision: str = "float32") -> Cell:
    ours = partial(load_fill_mask, model, precision=precision)
    theirs = partial(load_pipeline, "fill-mask", model)
    engines = [
        Engine("wordsaw", ours, rows=lambda masks: masks[0][0].id),
        Engine("transformers", theirs, rows=lambda best: best[0]["token"], reference=precision == "float32"),
    ]
    text = partial(masked_sentences, model, 15)
    options = {"batch": None, "unit": "ms", "seconds": 5, "threads": threads, "target": target}
    return Speed(on_threads(f"`FillMask`, {name}", threads), engines, text=text, **options)


def sorted_pipeline(batch_size: int) -> Callable[[list[str]], list[Any]]:
    fill = load_pipeline("fill-mask", DISTILBERT)

    def call(texts: list[str]) -> list[Any]:
        ordered = sorted(texts, key=lambda text: len(fill.tokenizer.tokenize(text)))
        results = dict(zip(ordered, fill(ordered, batch_size=batch_size), strict=True))
        return [results[text] for text in texts]

    return call


def list_cell(threads: int) -> Cell:
    ours = Engine(
        "wordsaw", partial(load_fill_mask, DISTILBERT), rows=lambda rows: [r[0][0].id for r in rows]
    )
    theirs = Engine(
        "transformers",
        partial(sorted_pipeline, 8),
        rows=lambda rows: [r[0]["token"] for r in rows],
        reference=True,
    )
    text = partial(masked_sentences, DISTILBERT, 64)
    options = {"batch": 32, "unit": "ms", "seconds": 5, "threads": threads, "target": 2}
    return Speed(
        on_threads("`FillMask`, 32 English sentences", threads), [ours, theirs], text=text, **options
    )


def question_cell(name: str, words: int, count: int, threads: int, target: float) -> Cell:
    def ours() -> Any:
        from wordsaw import QuestionAnswerer

        answer = QuestionAnswerer.from_pretrained(model_folder(SQUAD))
        return lambda pair: answer(*pair)

    def theirs() -> Any:
        answer = load_pipeline("question-answering", SQUAD)
        return lambda pair: answer(question=pair[0], context=pair[1])

    # The pipeline adds up equal answers and can so prefer another, which is why the two are not compared.
    engines = [
        Engine("wordsaw", ours, rows=None),
        Engine("transformers", theirs, rows=None, environment=TRANSFORMERS_4),
    ]
    options = {"batch": None, "unit": "ms", "seconds": 5, "threads": threads, "target": target}
    label = on_threads(f"`QuestionAnswerer`, {name}", threads)
    return Speed(label, engines, text=partial(questions, words, count), **options)


def program(library: str, model: str, texts: list[str]) -> list[str]:
    """A new process that prints the best token for each text."""
    if library == "wordsaw":
        code = "for masks in FillMask.from_pretrained({!r})({!r}): print(masks[0][0].token)"
        return ["-c", "from wordsaw import FillMask\n" + code.format(model_folder(model), texts)]
    code = "fill = pipeline('fill-mask', {!r})\nfor text in {!r}: print(fill(text)[0]['token_str'])"
    return ["-c", "from transformers import pipeline\n" + code.format(model_folder(model), texts)]


def process_cell(name: str, texts: Callable[[], list[str]], **options: Any) -> Cell:
    def engine(library: str) -> Engine:
        return Engine(library, lambda: program(library, CHINESE, texts()), reference=True)

    return Command(name, [engine("wordsaw"), engine("transformers")], **options)


CELLS = [
    *(sentence_cell("one Chinese sentence", CHINESE, threads, 2.5) for threads in (1, 2)),
    sentence_cell("one English sentence", DISTILBERT, 1, 2.5),
    *(sentence_cell("int8, one Chinese sentence", CHINESE, threads, 5, "int8") for threads in (1, 2)),
    *map(list_cell, (1, 2)),
    *(question_cell("a context of 30 words", 30, 15, threads, 1.7) for threads in (1, 2)),
    *(question_cell("a context of 600 words", 600, 2, threads, 1) for threads in (1, 2)),
    process_cell("New process to first `FillMask` answer", lambda: [SENTENCE], unit="s", target=6),
    process_cell("Peak memory for 16 Chinese sentences", partial(masked_sentences, CHINESE, 16), unit="MB"),
]
