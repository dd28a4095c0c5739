"""ONNX files that PyTorch exported give what the model itself gives."""

import pytest

import wordsaw
from tests.models.conftest import TASKS, assert_agrees, near
from tests.models.tiny import VOCAB, Tiny
from wordsaw import FillMask, QuestionAnswerer, Tokenizer

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore")]  # the exporter warns
TEXTS = ["[MASK]", "the [MASK] sat on the [MASK].", "a [MASK] is in new york city", "the cat [MASK]"]
USUAL = ("input_ids", "attention_mask", "token_type_ids")


def export(model, path, inputs=USUAL, outputs=("logits",), names=None, dtype="int64", shape=(None, None)):
    import torch

    class Positional(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, *values):
            return self.model(**dict(zip(inputs, values, strict=True))).to_tuple()

    names = names or inputs
    example = [torch.ones(shape[0] or 2, shape[1] or 7, dtype=getattr(torch, dtype)) for _ in inputs]
    for values in example:
        values[:, -1] = 0
    axes = {axis: name for axis, name in enumerate(["batch", "sequence"]) if not shape[axis]}
    torch.onnx.export(
        Positional().eval(),
        tuple(example),
        path,
        input_names=list(names),
        output_names=list(outputs),
        dynamic_axes=dict.fromkeys([*names, *outputs], axes),
        dynamo=False,
    )
    return path


FORMS = {
    "usual": {},
    "ids alone": {"inputs": ["input_ids"]},
    "int32 with positions": {"inputs": ["position_ids", *USUAL[:2]], "dtype": "int32"},
    "Google's names": {"names": ["input_ids:0", "input_mask:0", "segment_ids:0"], "outputs": ["output_0"]},
    "one row": {"shape": (1, None)},
    "fixed shape": {"shape": (3, 16)},
}


@pytest.mark.parametrize("form", FORMS)
def test_an_export_gets_the_inputs_that_it_takes(form, masked_model, tmp_path):
    path = export(masked_model.model, tmp_path / "lone.onnx", **FORMS[form])
    fill = FillMask.from_pretrained(path, tokenizer=masked_model.folder)
    for text, masks in zip(TEXTS, fill(TEXTS), strict=True):
        assert_agrees(masks, masked_model.probabilities(text))


@pytest.fixture(scope="module")
def exported(masked_model, tmp_path_factory):
    return export(masked_model.model, tmp_path_factory.mktemp("exported") / "bert.onnx")


@pytest.mark.parametrize("place", ["model.onnx", "onnx/model.onnx", "only.onnx"])
def test_a_folder_without_safetensors_runs_its_export(place, exported, masked_model, tmp_path):
    import onnx

    (masked_model.copy(tmp_path) / "model.safetensors").unlink()
    (tmp_path / "onnx").mkdir()
    onnx.save(onnx.load(exported), tmp_path / place, save_as_external_data=True, location="model.onnx_data")
    fill = FillMask.from_pretrained(tmp_path)
    assert_agrees(fill(TEXTS[1]), masked_model.probabilities(TEXTS[1]))
    assert len(fill("cat " * 100 + "[MASK]")) == 1  # config.json gives the window


def test_an_export_with_its_weights_apart_loads_from_the_hubs_cache(exported, masked_model, tmp_path):
    """The cache has links to files in other folders, which are named by their hashes."""
    import onnx

    snapshot, blobs = masked_model.copy(tmp_path / "snapshots" / "abc"), tmp_path / "blobs"
    (snapshot / "model.safetensors").unlink(), blobs.mkdir()
    onnx.save(
        onnx.load(exported), blobs / "model.onnx", save_as_external_data=True, location="model.onnx_data"
    )
    for number, file in enumerate(list(blobs.iterdir())):
        (blobs / str(number)).mkdir()
        (snapshot / file.name).symlink_to(file.rename(blobs / str(number) / "hash"))
    assert_agrees(FillMask.from_pretrained(snapshot)(TEXTS[1]), masked_model.probabilities(TEXTS[1]))


@pytest.mark.parametrize(
    ("task", "output"),
    [
        ("Embedder", "token_embeddings"),
        ("Reranker", "logits"),
        ("Classifier", "logits"),
        ("EntityRecognizer", "logits"),
    ],
)
def test_an_export_serves_each_task(request, tmp_path, task, output):
    fixture, call = TASKS[task]
    tiny, load, texts = (
        request.getfixturevalue(fixture),
        getattr(wordsaw, task).from_pretrained,
        [*TEXTS, "cat " * 99],
    )
    export(tiny.model, tiny.copy(tmp_path, model_type="another") / "model.onnx", outputs=[output])
    assert call(load(tmp_path), texts * 9) == near(call(load(tiny.folder), texts * 9))


def test_an_export_of_roberta_has_fewer_positions_than_rows(tmp_path):
    tiny = Tiny(tmp_path, "", "XLMRoberta").add(
        "tokenizer_config.json", {"do_lower_case": True, "tokenizer_class": "BertTokenizer"}
    )
    export(tiny.model, tmp_path / "model.onnx", USUAL[:2], ["last_hidden_state"])
    exported, built = (
        wordsaw.Embedder.from_pretrained(tmp_path, onnx_file=file) for file in ("model.onnx", None)
    )
    assert exported("cat " * 99) == near(built("cat " * 99))


def test_an_export_answers_questions(answering_model, answer, tmp_path):
    path = export(answering_model.model, tmp_path / "qa.onnx", outputs=["start_logits", "end_logits"])
    qa = QuestionAnswerer.from_pretrained(answering_model.copy(tmp_path), onnx_file="qa.onnx")
    contexts = ["the cat sat on the mat", "a zebra is playing in new york. " * 9]
    assert qa("who?", contexts) == [(*a[:3], pytest.approx(a.score, 1e-4)) for a in answer("who?", contexts)]
    (tmp_path / "config.json").unlink()
    with pytest.raises(ValueError, match="has no fill-mask head: its outputs are start_logits"):
        FillMask.from_pretrained(path)
    with pytest.raises(ValueError, match="vocabulary does not fit"):
        QuestionAnswerer.from_pretrained(path, tokenizer=Tokenizer([*VOCAB, "extra"]))


def test_an_export_that_does_not_fit_is_refused_at_load(exported, masked_model, tmp_path):
    options = {"tokenizer": masked_model.folder}
    with pytest.raises(FileNotFoundError, match="no tokenizer lies beside"):
        FillMask.from_pretrained(exported)
    with pytest.raises(ValueError, match="vocabulary does not fit"):
        FillMask.from_pretrained(exported, tokenizer=Tokenizer([*VOCAB, "extra"]))
    with pytest.raises(ValueError, match="has no question-answering head"):
        QuestionAnswerer.from_pretrained(exported, **options)
    with pytest.raises(ValueError, match="int8"):
        FillMask.from_pretrained(exported, precision="int8", **options)
    (tmp_path / "cut.onnx").write_bytes(exported.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cut\.onnx is damaged"):
        FillMask.from_pretrained(tmp_path / "cut.onnx", **options)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"names": ["input_ids", "attention_mask", "pixels"]}, "cannot supply: pixels"),
        ({"inputs": ["input_ids"], "shape": (1, 16)}, "padding would change its results"),
    ],
)
def test_inputs_that_we_cannot_supply_are_named(form, message, masked_model, tmp_path):
    path = export(masked_model.model, tmp_path / "odd.onnx", **form)
    with pytest.raises(ValueError, match=message):
        FillMask.from_pretrained(path, tokenizer=masked_model.folder)
