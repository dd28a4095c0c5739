"""`Embedder` reads a model's folder as sentence-transformers does."""

import json

import numpy as np
import pytest

from tests.models.conftest import near
from tests.models.tiny import POSITIONS, VOCAB, WIDTH, Tiny, sentence_vectors, tiny_embedder, write_json
from wordsaw import Embedder

TEXTS = ["The cat sat on the mat.", "", "Who is playing in 北京?", " dog "]
ROOM = POSITIONS - 2
WORDS = [VOCAB[5 + number * number % 37] for number in range(2 * ROOM + 10)]
SETTINGS = "config_sentence_transformers.json"
MODES = ["lasttoken", "max", "cls", "weightedmean", "mean_sqrt_len_tokens", "mean"]


def pooling(mode="mean", **settings):
    return "Pooling", {"embedding_dimension": WIDTH, "pooling_mode": mode, **settings}


def assert_agrees(tiny, texts=TEXTS, **options):
    found = Embedder.from_pretrained(tiny.folder)(texts, truncation=True, **options)
    assert found.dtype == np.float32 and found.tolist() == near(sentence_vectors(tiny, texts, **options))


@pytest.fixture(scope="module")
def embed(embedding_model):
    return Embedder.from_pretrained(embedding_model.folder, threads=1)


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize("mode", [MODES, "cls"], ids=["all", "cls"])
def test_each_pooling_equals_the_references(tmp_path, mode, include_prompt):
    tiny = Tiny(tmp_path, "").add_modules(pooling(mode, include_prompt=include_prompt))
    assert_agrees(tiny)
    assert_agrees(tiny, prompt="who is ")


def test_the_flags_of_older_folders_are_joined_in_their_fixed_order(tmp_path):
    flags = {f"pooling_mode_{name}": True for name in ("mean_tokens", "max_tokens", "cls_token")}
    assert_agrees(Tiny(tmp_path, "").add_modules(("Pooling", {"word_embedding_dimension": WIDTH, **flags})))


def test_a_model_without_modules_gives_the_plain_mean(masked_model):
    assert_agrees(masked_model)


@pytest.mark.parametrize(
    ("settings", "tensors"),
    [
        ({"out_features": 8}, {"linear.weight": (8, WIDTH), "linear.bias": (8,)}),
        (
            {"out_features": 8, "bias": False, "use_residual": True, "activation_function": "torch.nn.GELU"},
            {"linear.weight": (8, WIDTH), "residual.weight": (8, WIDTH)},
        ),
        (
            {
                "out_features": WIDTH,
                "bias": False,
                "use_residual": True,
                "activation_function": "torch.nn.SiLU",
            },
            {"linear.weight": (WIDTH, WIDTH)},
        ),
    ],
)
def test_dense_modules_equal_the_references(tmp_path, settings, tensors):
    dense = "Dense", {"in_features": WIDTH, **settings}
    tiny = Tiny(tmp_path, "").add_modules(pooling(), ("Normalize", None), dense, ("Normalize", None))
    assert_agrees(tiny.add("3_Dense/model.safetensors", tensors))
    (tmp_path / "3_Dense" / "model.safetensors").unlink()
    with pytest.raises(FileNotFoundError, match="never reads a pickle"):
        Embedder.from_pretrained(tmp_path)


def test_prompts_and_limits_come_from_the_folder(tmp_path):
    prompts = {"query": "who ", "passage": "the ", "other": "a "}
    tiny = tiny_embedder(tmp_path).add("sentence_bert_config.json", {"max_seq_length": 7})
    tiny.add(SETTINGS, {"prompts": prompts, "default_prompt_name": "other", "truncate_dim": 9})
    for options in (
        {},
        {"prompt_name": "query"},
        {"prompt": "", "prompt_name": "query"},
        {"truncate_dim": 20},
    ):
        assert_agrees(tiny, **options)
    embed = Embedder.from_pretrained(tmp_path)
    assert (embed.width, embed.max_length, embed.prompts) == (9, 7, prompts)
    assert embed("cat", prompt_name="document") == near(embed("cat", prompt="the "))
    assert np.linalg.norm(embed("cat", normalize=True)) == near(1.0)
    with pytest.raises(ValueError, match=r"prompt_name must be one of 'query', .*'other', not 'nope'"):
        embed("cat", prompt_name="nope")


def test_the_module_can_add_lowering(tmp_path):
    tiny = tiny_embedder(tmp_path).add("sentence_bert_config.json", {"do_lower_case": True})
    tiny.add("tokenizer_config.json", {"tokenizer_class": "BertTokenizer", "do_lower_case": False})
    assert_agrees(tiny, ["The CAT [SEP] Sat"])


def test_the_encoder_may_lie_in_a_folder_of_its_own(embed, embedding_model, tmp_path):
    embedding_model.copy(tmp_path / "0_Transformer")
    (tmp_path / "0_Transformer" / "1_Pooling").rename(tmp_path / "1_Pooling")
    modules = json.loads((embedding_model.folder / "modules.json").read_text())
    write_json(tmp_path / "modules.json", [modules[0] | {"path": "0_Transformer"}, *modules[1:]])
    assert Embedder.from_pretrained(tmp_path)(TEXTS) == near(embed(TEXTS))


@pytest.mark.parametrize("prompt", ["", "who is "])
def test_a_long_text_is_the_weighted_mean_of_its_windows(embed, tmp_path, prompt):
    room = ROOM - len(prompt.split())
    windows = [WORDS[start : start + room] for start in range(0, len(WORDS), room)]
    unnormalized = Tiny(tmp_path, "").add_modules(pooling())
    vectors = sentence_vectors(unnormalized, [prompt + " ".join(window) for window in windows])
    mean = np.average(vectors, 0, list(map(len, windows)))
    assert Embedder.from_pretrained(tmp_path)(" ".join(WORDS), prompt) == near(mean)
    assert embed(["cat", " ".join(WORDS)], prompt)[1] == near(mean / np.linalg.norm(mean))


def test_truncation_reads_the_start_as_the_reference_does(embedding_model):
    assert_agrees(embedding_model, [" ".join(WORDS)], prompt="who ")


def test_results_have_one_shape(embed):
    assert embed([]).shape == (0, WIDTH) and embed("").shape == (WIDTH,)
    vectors = embed(["cat", "dog", "cat"])
    assert (
        vectors.shape == (3, WIDTH) and (vectors[0] == vectors[2]).all() and vectors[1] == near(embed("dog"))
    )


def test_equal_texts_are_computed_once(embed, monkeypatch):
    seen, run = [], embed._network.run
    monkeypatch.setattr(embed._network, "run", lambda requests: run(seen.append(x) or x for x in requests))
    assert len(embed(["cat", "dog"] * 50)) == 100 and len(seen) == 2


@pytest.mark.parametrize("name", ["cosine", "dot", "euclidean", "manhattan"])
def test_similarity_is_the_models_own(tmp_path, name):
    tiny_embedder(tmp_path).add(SETTINGS, {"similarity_fn_name": name})
    similarity = Embedder.from_pretrained(tmp_path).similarity
    expected = {"cosine": [0.6, 0], "dot": [6, 0], "euclidean": [-(17**0.5), -5], "manhattan": [-5, -7]}[name]
    assert similarity([[3, 4]], [[2, 0], [0, 0]]) == near(np.array([expected]))
    assert similarity([3, 4], [[2, 0], [0, 0]]) == near(np.array(expected))
    assert float(similarity([3, 4], [2, 0])) == near(float(expected[0]))
    assert similarity(np.empty((0, 2)), [[2, 0]]).shape == (0, 1)
    with pytest.raises(TypeError, match="Embed the texts first"):
        similarity("cat", "dog")


def test_the_fingerprint_follows_the_vectors_and_nothing_else(embed, embedding_model, tmp_path):
    def fingerprint(folder, **options):
        return Embedder.from_pretrained(folder, **options).fingerprint

    assert fingerprint(embedding_model.copy(tmp_path / "moved"), threads=2) == embed.fingerprint
    weights = tmp_path / "moved" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\0")
    others = [
        fingerprint(tmp_path / "moved"),
        fingerprint(embedding_model.folder, precision="int8"),
        fingerprint(embedding_model.copy(tmp_path / "relu", hidden_act="relu")),
        fingerprint(Tiny(tmp_path / "cls", "").add_modules(pooling("cls"), ("Normalize", None)).folder),
        fingerprint(tiny_embedder(tmp_path / "prompt").add(SETTINGS, {"prompts": {"query": "a"}}).folder),
    ]
    assert len({embed.fingerprint, *others}) == 6


@pytest.mark.parametrize("threads", [1, 2])
def test_int8_is_near_and_does_not_depend_on_the_batch(embed, embedding_model, threads):
    texts = [" ".join(WORDS[start : start + 1 + start % 40]) for start in range(80)]
    int8 = Embedder.from_pretrained(embedding_model.folder, precision="int8", threads=threads)
    together = int8(texts)
    assert (together * embed(texts)).sum(1).min() > 0.999
    assert np.array([int8(text) for text in texts]) == near(together, 1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("modules.json", [{"type": "sentence_transformers.models.StaticEmbedding"}], "has .*StaticEmbedding"),
        ("modules.json", [{"type": "custom_st.Transformer"}], r"has custom_st\.Transformer"),
        ("modules.json", [{"type": "sentence_transformers.Transformer", "path": "../x"}], "is damaged"),
        ("modules.json", {"type": 1}, "is damaged"),
        ("1_Pooling/config.json", {"pooling_mode": "median"}, "has pooling_mode='median'"),
        ("sentence_bert_config.json", {"transformer_task": "fill-mask"}, "has transformer_task="),
        ("sentence_bert_config.json", {"query_length": 32}, "has query_length=32"),
        ("sentence_bert_config.json", {"max_seq_length": "long"}, "has max_seq_length="),
        (SETTINGS, {"default_prompt_name": "query"}, "has default_prompt_name="),
        (SETTINGS, {"similarity_fn_name": "maxsim"}, "has similarity_fn_name="),
    ],
)
def test_what_we_do_not_compute_is_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        Embedder.from_pretrained(tiny_embedder(tmp_path).add(name, content).folder)


def test_a_missing_pooling_file_is_not_taken_for_the_mean(embedding_model, tmp_path):
    (embedding_model.copy(tmp_path) / "1_Pooling" / "config.json").unlink()
    with pytest.raises(FileNotFoundError, match=r"lacks 1_Pooling/config\.json"):
        Embedder.from_pretrained(tmp_path)


def test_a_prompt_that_leaves_no_room_is_refused(embed):
    with pytest.raises(ValueError, match="more than half a window"):
        embed(" ".join(WORDS), prompt="cat " * 30)
