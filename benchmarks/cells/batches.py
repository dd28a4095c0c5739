"""Batches and the transformers adapter.

`tok(texts, ...)` with bert-base-uncased unless stated. A padded batch is three int64 arrays. Windows are
question-answering features of 384 tokens with a stride of 128. Only transformers has offsets, word ids and
windows.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness.cache import tokenizer_folder
from benchmarks.harness.cell import Cell, Engine, Speed, unchanged
from benchmarks.harness.corpora import corpus
from benchmarks.harness.peers import CHINESE, UNCASED, load_nanotoken, load_transformers, load_wordsaw

PADDED = {"padding": True, "return_tensors": "np"}
CUT = {**PADDED, "truncation": True, "max_length": 128}
WINDOWS = {
    "truncation": "only_second",
    "max_length": 384,
    "stride": 128,
    "padding": "max_length",
    "return_overflowing_tokens": True,
    "return_offsets_mapping": True,
    "return_tensors": "np",
}


def load_adapter(model: str) -> Any:
    from wordsaw.transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer_folder(model))


def plain_rows(batch: Any) -> list[Any]:
    return [batch[key].tolist() if hasattr(batch[key], "tolist") else batch[key] for key in sorted(batch)]


def calling(load: Callable[[str], Any], model: str = UNCASED, **options: Any) -> Callable[[], Any]:
    return lambda: partial(load(model), **options)


def padded_cell(
    label: str, text: str, batch: int, most: int | None, model: str = UNCASED, arrow: bool = False
) -> Cell:
    def theirs() -> Any:
        encode = partial(load_nanotoken(model).encode_batch_padded, max_length=most, parallel=False)
        return (lambda column: encode(column.to_pylist())) if arrow else encode

    def as_arrow(texts: list[str]) -> Any:
        import pyarrow

        return pyarrow.array(texts, pyarrow.string())

    shared = {"rows": plain_rows, "prepare": as_arrow if arrow else unchanged}
    ours = calling(load_wordsaw, model, **(CUT if most else PADDED))
    engines = [Engine("wordsaw", ours, **shared), Engine("nanotoken", theirs, **shared)]
    return Speed(f"Padded NumPy batch, {label}", engines, text=text, batch=batch, unit="µs", target=2)


def against_transformers(
    label: str,
    load: Callable[[str], Any],
    use: Callable[..., Any],
    rows: Any = plain_rows,
    model: str = UNCASED,
    **cell: Any,
) -> Cell:
    engines = [
        Engine("wordsaw", lambda: partial(use, load(model)), rows=rows),
        Engine("transformers", lambda: partial(use, load_transformers(model)), rows=rows, reference=True),
    ]
    return Speed(label, engines, **cell)


def against_ourselves(label: str, other: str, loads: list[Callable[[], Any]], **cell: Any) -> Cell:
    engines = [Engine("wordsaw", loads[0], rows=None), Engine(f"wordsaw {other}", loads[1], rows=None)]
    return Speed(label, engines, **cell)


def questions() -> list[tuple[str, str]]:
    lines = corpus("english")
    return [(lines[start][:60], " ".join(lines[start + 1 : start + 4])) for start in range(0, len(lines), 4)]


def windows(tok: Any, pairs: list[tuple[str, str]]) -> Any:
    return tok([pair[0] for pair in pairs], [pair[1] for pair in pairs], **WINDOWS)


def word_ids(tok: Any, sentences: list[str]) -> list[Any]:
    batch = tok([sentence.split() for sentence in sentences], is_split_into_words=True)
    return [batch.word_ids(row) for row in range(len(sentences))]


def with_added_tokens() -> Any:
    """Half of the new tokens are words that the text has."""
    tok = load_wordsaw(UNCASED)
    words = dict.fromkeys(word for line in corpus("english")[:2000] for word in line.lower().split())
    rare = [word for word in words if word.isalpha() and len(tok.tokenize(word)) > 1 and len(word) > 5]
    tok.add_tokens(rare[:500] + [f"<entity_{number}>" for number in range(500)])
    return tok.encode_batch


def long_texts() -> list[str]:
    """Texts of 10 MB that start at different paragraphs."""
    lines = corpus("english")
    return [(" ".join(lines[start:]) * 3)[:10_000_000] for start in range(0, 500, 50)]


def cut_long_text(kept: slice) -> Engine:
    # The first call after copying 10 MB finds the CPU's caches cold, which would hide all else.
    def load() -> Any:
        tok = load_wordsaw(UNCASED)
        return lambda text: [tok(text, max_length=128)["input_ids"] for _ in range(200)][-1]

    name = "wordsaw on the first 1,000 characters" if kept.stop else "wordsaw"
    return Engine(name, load, prepare=lambda text: text[kept], reference=bool(kept.stop))


def plain_call(tok: Any, text: Any) -> Any:
    return tok(text)


def words(tok: Any, text: str) -> list[str]:
    if not hasattr(tok, "backend_tokenizer"):
        return tok.words(text)
    steps = tok.backend_tokenizer
    return [word for word, _ in steps.pre_tokenizer.pre_tokenize_str(steps.normalizer.normalize_str(text))]


def there_and_back(tok: Any, text: str) -> list[str]:
    return tok.convert_ids_to_tokens(tok.convert_tokens_to_ids(text.split()))


def and_decoded(tok: Any, texts: list[str]) -> list[str]:
    return tok.batch_decode(tok(texts, return_attention_mask=False)["input_ids"], skip_special_tokens=True)


def collated(tok: Any, texts: list[str]) -> Any:
    """Rows as long as the texts have words, as a data loader hands them to a collator."""
    return tok.pad([{"input_ids": [7] * text.count(" ")} for text in texts], return_tensors="np")


SUBWORD_MODELS = {"RoBERTa": "FacebookAI/roberta-base", "XLM-R": "FacebookAI/xlm-roberta-base"}
ONE_PARAGRAPH = {"text": "english", "batch": None, "unit": "µs", "target": 2, "seconds": 0.1}
CELLS = [
    padded_cell("1 short line", "short", 1, None),
    padded_cell("32 short lines", "short", 32, None),
    padded_cell("320 short lines, Arrow", "short", 320, None, arrow=True),
    padded_cell("256 paragraphs cut to 128", "english", 256, 128),
    padded_cell("2,560 paragraphs cut to 128", "english", 2560, 128),
    padded_cell("256 Chinese paragraphs cut to 128", "chinese", 256, 128, CHINESE),
    against_transformers(
        "Windows with offsets as NumPy", load_wordsaw, windows, text=questions, batch=64, target=50
    ),
    *(
        against_transformers(
            f"Windows with offsets as NumPy, {name}",
            load_wordsaw,
            windows,
            model=model,
            text=questions,
            batch=64,
            target=50,
        )
        for name, model in SUBWORD_MODELS.items()
    ),
    against_transformers(
        "Encoding and decoding 100 paragraphs, RoBERTa",
        load_wordsaw,
        and_decoded,
        unchanged,
        SUBWORD_MODELS["RoBERTa"],
        text="english",
        batch=100,
        target=10,
    ),
    against_transformers(
        "`pad`, 32 paragraphs as NumPy", load_wordsaw, collated, text="english", batch=32, unit="µs", target=2
    ),
    against_transformers(
        "Word ids of split words", load_wordsaw, word_ids, unchanged, text="short", batch=256, target=10
    ),
    against_ourselves(
        "Offsets and word ids, NumPy",
        "without them",
        [calling(load_wordsaw, **CUT, return_offsets_mapping=True), calling(load_wordsaw, **CUT)],
        text="english",
        batch=256,
        target=0.6,
    ),
    against_ourselves(
        "Offsets and word ids, lists",
        "without them",
        [calling(load_wordsaw, return_offsets_mapping=True), calling(load_wordsaw)],
        text="english",
        batch=256,
        target=0.6,
    ),
    against_ourselves(
        "1,000 added tokens",
        "without them",
        [with_added_tokens, lambda: load_wordsaw(UNCASED).encode_batch],
        text="english",
        target=0.7,
    ),
    Speed(
        "10 MB cut to 128 tokens, 200 times",
        [cut_long_text(slice(None)), cut_long_text(slice(1000))],
        text=long_texts,
        batch=None,
        unit="ms",
        target=0.8,
    ),
    against_transformers("`words`, a paragraph", load_wordsaw, words, unchanged, **ONE_PARAGRAPH),
    against_transformers(
        "Tokens to ids and back, a paragraph", load_wordsaw, there_and_back, unchanged, **ONE_PARAGRAPH
    ),
    against_transformers(
        "Adapter, 256 paragraphs, lists", load_adapter, plain_call, text="english", batch=256, target=15
    ),
    against_transformers(
        "Adapter, 32 short lines, lists",
        load_adapter,
        plain_call,
        text="short",
        batch=32,
        unit="µs",
        target=15,
    ),
    against_transformers(
        "Adapter, one short line", load_adapter, plain_call, text="short", batch=None, unit="µs", target=4
    ),
]
