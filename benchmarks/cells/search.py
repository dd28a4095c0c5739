"""Embeddings, reranking, classes and entities.

From text to results, on one core unless stated. Each row names wordsaw's precision, and each peer is followed
by its own. Embeddings are all-MiniLM-L6-v2's, and all engines cut a text at its 256 tokens.
sentence-transformers, fastembed and the transformers pipelines have their default settings. The tuned peers
get batches of 512 tokens, sorted by length, and pool in NumPy; ONNX Runtime, OpenVINO and fastembed run
Xenova's exports. The other models are ms-marco-MiniLM-L6-v2, DistilBERT for SST-2 and bert-base-NER.
"""

import json
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.harness.cache import CACHE, Environment
from benchmarks.harness.cell import Cell, Command, Engine, Figure, Speed
from benchmarks.harness.corpora import corpus

MINILM, EXPORTS = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
RERANKER, NER = "cross-encoder/ms-marco-MiniLM-L6-v2", "dslim/bert-base-NER"
SENTIMENT, MODERNBERT = (
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "answerdotai/ModernBERT-base",
)
FASTEMBED = Environment("fastembed", ("fastembed==0.10.1",))
# Without its dependencies, OpenVINO has no telemetry.
OPENVINO = Environment("openvino", ("--no-deps", "openvino==2026.5.1", "numpy", "tokenizers==1.0.1"))
LIMIT, BATCH_TOKENS, QUERY = 256, 512, "Who was the first president of the United States?"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
FILES += ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]


def folder(model: str) -> str:
    """A local folder with a model's files. Asking for it imports nothing once it has been made."""
    link = CACHE / "models" / model
    if not link.exists():
        from wordsaw.hub import ModelFiles

        (config, *_) = map(ModelFiles(model).find, FILES)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(Path(config).parent)
    return str(link)


def export_folder(precision: str) -> Path:
    """An export as fastembed wants it."""
    path = CACHE / "models" / f"export-{precision}"
    if not (path / "model.onnx").exists():
        from huggingface_hub import hf_hub_download

        path.mkdir(parents=True, exist_ok=True)
        for name in ("config.json", "tokenizer.json", "special_tokens_map.json"):
            shutil.copy(hf_hub_download(EXPORTS, name), path)
        settings = json.loads(Path(hf_hub_download(EXPORTS, "tokenizer_config.json")).read_text())
        (path / "tokenizer_config.json").write_text(json.dumps(settings | {"model_max_length": LIMIT}))
        name = "model_quantized" if precision == "int8" else "model"
        shutil.copy(hf_hub_download(EXPORTS, f"onnx/{name}.onnx"), path / "model.onnx")
    return path


def lines(count: int) -> list[str]:
    return corpus("short")[:count]


def paragraphs(count: int) -> list[str]:
    return Random(0).sample(corpus("english"), count)


def load_embedder(precision: str, threads: int | None = None) -> Any:
    from wordsaw import Embedder

    export_folder(precision)  # for the peers, not all of which can download
    embed = Embedder.from_pretrained(folder(MINILM), precision=precision, threads=threads)
    return partial(embed, truncation=True)


def load_sentence_transformers() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(folder(MINILM), device="cpu").encode


def load_fastembed(precision: str) -> Any:
    from fastembed import TextEmbedding

    model = TextEmbedding(MINILM, specific_model_path=str(export_folder(precision)), threads=1)
    return lambda texts: list(model.embed(texts))


def tuned(forward: Callable[[Any, Any], Any]) -> Any:
    """Embeds with `forward(ids, mask)`, which gives the hidden states of a padded batch."""
    import numpy as np
    from tokenizers import Tokenizer

    settings = json.loads((export_folder("float32") / "tokenizer.json").read_text(encoding="utf-8"))
    settings |= {"padding": None, "truncation": settings["truncation"] | {"max_length": LIMIT}}
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    encode = (
        tokenizer.compile().encode_batch if hasattr(tokenizer, "compile") else tokenizer.encode_batch_fast
    )

    def embed(texts: str | list[str]) -> Any:
        rows = [encoding.ids for encoding in encode([texts] if isinstance(texts, str) else texts)]
        order, vectors = (
            sorted(range(len(rows)), key=lambda row: -len(rows[row])),
            np.empty((len(rows), 384), "f"),
        )
        while order:
            longest = len(rows[order[0]])
            batch, order = order[: BATCH_TOKENS // longest], order[BATCH_TOKENS // longest :]
            ids, mask = np.zeros((2, len(batch), longest), np.int64)
            for place, row in enumerate(batch):
                ids[place, : len(rows[row])], mask[place, : len(rows[row])] = rows[row], 1
            vectors[batch] = (mask[:, None].astype("f") @ forward(ids, mask))[:, 0]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return embed


def named_inputs(ids: Any, mask: Any) -> dict[str, Any]:
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}


def load_onnxruntime(precision: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(export_folder(precision) / "model.onnx", options)
    return tuned(lambda ids, mask: session.run(None, named_inputs(ids, mask))[0])


def load_openvino() -> Any:
    from openvino import Core

    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    model = Core().compile_model(export_folder("float32") / "model.onnx", "CPU", settings)
    return tuned(lambda ids, mask: model(named_inputs(ids, mask))[0])


def load_ctranslate2(precision: str) -> Any:
    import ctranslate2
    import numpy as np

    path = CACHE / "models" / "ctranslate2"
    if not (path / "model.bin").exists():
        ctranslate2.converters.TransformersConverter(folder(MINILM)).convert(str(path), force=True)
    encoder = ctranslate2.Encoder(str(path), compute_type=precision, intra_threads=1)

    def forward(ids: Any, mask: Any) -> Any:
        rows = [row[:length] for row, length in zip(ids.tolist(), mask.sum(1).tolist(), strict=True)]
        return np.asarray(encoder.forward_batch(rows).last_hidden_state)

    return tuned(forward)


def peer(
    name: str, load: Callable[..., Any], precision: str, environment: Environment | None = None
) -> Engine:
    return Engine(f"{name} {precision}", load, rows=None, environment=environment)


def tuned_peers(precision: str) -> list[Engine]:
    return [
        peer("onnxruntime", partial(load_onnxruntime, precision), precision, FASTEMBED),
        peer("ctranslate2", partial(load_ctranslate2, precision), precision),
        *[peer("openvino", load_openvino, precision, OPENVINO)] * (precision == "float32"),
    ]


SENTENCE_TRANSFORMERS = peer("sentence-transformers", load_sentence_transformers, "float32")
FASTEMBED_DEFAULTS = peer("fastembed", partial(load_fastembed, "float32"), "float32", FASTEMBED)
#: The texts of each kind of work, and how many go in a call.
WORK = {
    "a query": (partial(lines, 100), None),
    "128 short lines": (partial(lines, 512), 128),
    "32 paragraphs": (partial(paragraphs, 96), 32),
}


def embedding_cell(
    precision: str, work: str, against: str, peers: list[Engine], target: float, threads: int = 1
) -> Cell:
    engines = [Engine("wordsaw", partial(load_embedder, precision), rows=None), *peers]
    text, batch = WORK[work]
    name = f"`Embedder`, {precision}, {work}, {against}"
    return Speed(name, engines, text=text, batch=batch, unit="ms", seconds=1, target=target, threads=threads)


def two_cores_cell(precision: str, work: str) -> Cell:
    alone = Engine(f"wordsaw {precision}, one core", partial(load_embedder, precision, 1), rows=None)
    return embedding_cell(precision, work, "two cores", [alone], 1.8, threads=2)


def distance_from_float32(load: Callable[[str], Any]) -> float:
    texts = lines(128) + paragraphs(16)
    return 1000 * (1 - float((load("int8")(texts) * load_embedder("float32")(texts)).sum(1).mean()))


def first_vector(library: str, texts: Callable[[], list[str]] = lambda: [QUERY]) -> list[str]:
    """A new process that embeds `texts`."""
    export = f"{MINILM!r}, specific_model_path={str(export_folder('float32'))!r}, threads=1"
    embed = {
        "wordsaw": f"library.Embedder.from_pretrained({folder(MINILM)!r})",
        "fastembed": f"library.TextEmbedding({export}).embed",
        "sentence_transformers": f"library.SentenceTransformer({folder(MINILM)!r}, device='cpu').encode",
    }[library]
    Path("texts.txt").write_text("\n".join(texts()), encoding="utf-8")
    return [
        "-c",
        f"import {library} as library\nlist({embed}(open('texts.txt', encoding='utf-8').readlines()))",
    ]


def process_cell(
    name: str, library: str, texts: Callable[[], list[str]], unit: str, target: float = 1
) -> Cell:
    ours = Engine("wordsaw", partial(first_vector, "wordsaw", texts), rows=None)
    environment = FASTEMBED if library == "fastembed" else None
    theirs = peer(library.replace("_", "-"), partial(first_vector, library, texts), "float32", environment)
    return Command(name, [ours, theirs], unit=unit, target=target)


def memory_for_a_long_text() -> float:
    """Three layers have both kinds of attention, and each later one takes the same memory again."""
    from wordsaw import Embedder, memory_report

    for name in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        os.symlink(Path(folder(MODERNBERT), name), name)
    config = json.loads(Path(folder(MODERNBERT), "config.json").read_text())
    Path("config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    embed, text = Embedder.from_pretrained("."), " ".join(paragraphs(200))
    embed(lines(32))
    before = memory_report().process.resident
    embed(text, truncation=True)
    return (memory_report().process.peak_resident - before) * 2**20 / 1e6


def load_task(task: str, model: str, **options: Any) -> Any:
    import wordsaw

    return getattr(wordsaw, task).from_pretrained(folder(model), **options)


def load_pipeline(task: str, model: str, **options: Any) -> Any:
    from transformers import logging, pipeline

    logging.set_verbosity_error()
    return pipeline(task, folder(model), device="cpu", **options)


def load_cross_encoder() -> Any:
    from sentence_transformers import CrossEncoder

    return partial(CrossEncoder(folder(RERANKER), device="cpu").rank, QUERY)


def task_cell(name: str, engines: list[Engine], text: Callable[[int], list[str]], batch: int) -> Cell:
    return Speed(name, engines, text=partial(text, 3 * batch), batch=batch, unit="ms", seconds=1, target=2)


RERANKERS = [
    Engine(
        "wordsaw",
        lambda: partial(load_task("Reranker", RERANKER), QUERY),
        rows=lambda ranked: [found.index for found in ranked],
    ),
    Engine(
        "sentence-transformers float32",
        load_cross_encoder,
        rows=lambda ranked: [int(found["corpus_id"]) for found in ranked],
        reference=True,
    ),
]
CLASSIFIERS = [
    Engine(
        "wordsaw",
        partial(load_task, "Classifier", SENTIMENT),
        rows=lambda rows: [row[0].name for row in rows],
    ),
    Engine(
        "transformers float32",
        partial(load_pipeline, "text-classification", SENTIMENT),
        rows=lambda rows: [row["label"] for row in rows],
        reference=True,
    ),
]
RECOGNIZERS = [
    Engine(
        "wordsaw",
        partial(load_task, "EntityRecognizer", NER),
        rows=lambda rows: [[(found.label, found.start, found.end) for found in row] for row in rows],
    ),
    Engine(
        "transformers float32",
        partial(load_pipeline, "ner", NER, aggregation_strategy="first"),
        rows=lambda rows: [
            [(found["entity_group"], found["start"], found["end"]) for found in row] for row in rows
        ],
    ),
]
CELLS = [
    *(
        embedding_cell("float32", work, "against the defaults", [SENTENCE_TRANSFORMERS], target)
        for work, target in zip(WORK, (2, 1.5, 2), strict=True)
    ),
    *(embedding_cell("float32", work, "against tuned peers", tuned_peers("float32"), 1.05) for work in WORK),
    *(embedding_cell("int8", work, "against tuned peers", tuned_peers("int8"), 1) for work in WORK),
    *(embedding_cell("int8", work, "against the defaults", [FASTEMBED_DEFAULTS], 2) for work in WORK),
    two_cores_cell("float32", "32 paragraphs"),
    two_cores_cell("int8", "128 short lines"),
    Figure(
        "`Embedder`, int8: 1 less the mean cosine with float32",
        [
            Engine("wordsaw", partial(distance_from_float32, load_embedder)),
            Engine("onnxruntime int8", partial(distance_from_float32, load_onnxruntime)),
        ],
        unit="thousandths",
    ),
    process_cell("New process to first vector, against fastembed", "fastembed", lambda: [QUERY], "s", 4),
    process_cell(
        "New process to first vector, against PyTorch", "sentence_transformers", lambda: [QUERY], "s", 20
    ),
    process_cell(
        "Peak memory for 64 paragraphs (the weights are 91 MB)", "fastembed", partial(paragraphs, 64), "MB"
    ),
    Figure(
        "Further memory for 8,192 tokens in ModernBERT",
        [Engine("wordsaw", memory_for_a_long_text)],
        unit="MB",
    ),
    task_cell("`Reranker`, float32, 16 paragraphs", RERANKERS, paragraphs, 16),
    task_cell("`Classifier`, float32, 16 short lines", CLASSIFIERS, lines, 16),
    task_cell("`Classifier`, float32, 4 paragraphs", CLASSIFIERS, paragraphs, 4),
    task_cell("`EntityRecognizer`, float32, 16 short lines", RECOGNIZERS, lines, 16),
    task_cell("`EntityRecognizer`, float32, 2 paragraphs", RECOGNIZERS, paragraphs, 2),
]
