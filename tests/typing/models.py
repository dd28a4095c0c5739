"""What mypy sees of the models. It is checked, never run."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from wordsaw import (
    Answer,
    Classifier,
    Embedder,
    Entity,
    EntityRecognizer,
    FillMask,
    Label,
    Prediction,
    QuestionAnswerer,
    Ranked,
    Reranker,
    memory_report,
)

fill = FillMask.from_pretrained("name", precision="int8", revision="main")
assert_type(fill("a"), list[list[Prediction]])
assert_type(fill(["a"]), list[list[list[Prediction]]])
assert_type(fill("a")[0][0].id, int | None)
assert_type(fill.complete("a"), str)
assert_type(fill.complete(["a"]), list[str])
FillMask.from_pretrained("name", precision="int4")  # type: ignore[arg-type]
FillMask.from_pretrained("name", revison="main")  # type: ignore[call-arg]

answer = QuestionAnswerer.from_pretrained("name")
assert_type(answer("a", "b"), Answer)
assert_type(answer("a", "b", top_k=2), list[Answer])
assert_type(answer(["a"], "b", doc_stride=8), list[Answer])
assert_type(answer("a", ["b"], top_k=2), list[list[Answer]])
assert_type(Answer("", 0, 0, score=1.0).text, str)
answer("a", "b", doc_strid=8)  # type: ignore[call-overload]

embed = Embedder.from_pretrained("name")
assert_type(embed(["a"], prompt_name="query"), NDArray[np.float32])
assert_type(embed.similarity(embed("a"), embed(["b"])), NDArray[np.float32])
assert_type((embed.width, embed.max_length, embed.fingerprint), tuple[int, int, str])

rerank = Reranker.from_pretrained("name")
assert_type(rerank("a", ["b"]), list[Ranked])
assert_type(rerank("a", ["b"])[0].index, int)
assert_type(rerank.scores(["b"], query="a"), NDArray[np.float32])

classify = Classifier.from_pretrained("name")
assert_type(classify("a"), list[Label])
assert_type(classify(["a"], "b", top_k=1), list[list[Label]])

entities = EntityRecognizer.from_pretrained("name")
assert_type(entities("a"), list[Entity])
assert_type(entities(["a"], truncation=True), list[list[Entity]])

assert_type(memory_report().process.resident, float | None)
