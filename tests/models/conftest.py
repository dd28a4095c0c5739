"""Small models with random weights, saved by transformers, and what PyTorch computes with them."""

import json
import shutil
from string import ascii_lowercase

import pytest

WORDS = "the a cat dog sat on mat who where new york city play is in and of"
VOCAB = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    *dict.fromkeys([*WORDS.split(), *ascii_lowercase]),
    *("##" + letter for letter in ascii_lowercase),
    *["##ing", ".", ",", "?", "北", "京", "南"],
]
MASK, POSITIONS = 4, 48


class Small:
    """A saved model, with its PyTorch original and the reference tokenizer."""

    def __init__(self, folder, head="MaskedLM", family="Bert", dtype="float32", shard="1GB", **settings):
        import torch
        import transformers

        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
        sizes |= {"intermediate_size" if family == "Bert" else "hidden_dim": 56}
        sizes |= {"vocab_size": len(VOCAB), "max_position_embeddings": POSITIONS}
        config = getattr(transformers, f"{family}Config")(**sizes | settings)
        torch.set_num_threads(1)
        torch.manual_seed(0)
        model = getattr(transformers, f"{family}For{head}")(config).eval().requires_grad_(False)
        for weights in model.parameters():  # biases start at 0 and norms at 1, which would hide mistakes
            weights += torch.randn_like(weights) * config.hidden_size**-0.5
        model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size=shard)
        self.folder, self.model = folder, model.float()
        self.tokenizer = getattr(transformers, f"{family}Tokenizer")({t: i for i, t in enumerate(VOCAB)})
        self.tokenizer.save_pretrained(folder)

    def probabilities(self, text):
        """A row over the vocabulary for each mask."""
        inputs = self.tokenizer(text, return_tensors="pt")
        return self.model(**inputs).logits[inputs["input_ids"] == MASK].softmax(-1).numpy()

    def copy(self, folder, **changes):
        """The saved model in another folder, with changes to its config.json."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        config = folder / "config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | changes))
        return folder


def assert_agrees(masks, probabilities, tolerance=1e-5):
    """Each mask's predictions are the most probable tokens, in order, with their probabilities."""
    for predictions, row in zip(masks, probabilities, strict=True):
        scores = [prediction.score for prediction in predictions]
        assert scores == pytest.approx(sorted(row[: len(VOCAB)])[::-1][: len(scores)], abs=tolerance)
        assert scores == pytest.approx([row[prediction.id] for prediction in predictions], abs=tolerance)
        assert [prediction.token for prediction in predictions] == [VOCAB[p.id] for p in predictions]


@pytest.fixture(scope="session")
def masked_model(tmp_path_factory):
    return Small(tmp_path_factory.mktemp("masked"))


@pytest.fixture(scope="session")
def answering_model(tmp_path_factory):
    return Small(tmp_path_factory.mktemp("answering"), "QuestionAnswering")


@pytest.fixture(scope="session")
def fill(masked_model):
    from wordsaw import FillMask

    fill = FillMask.from_pretrained(masked_model.folder, threads=1)
    fill(["[MASK]"] * 100)  # packs the weights, so that equal calls give equal scores from here on
    return fill


@pytest.fixture(scope="session")
def answer(answering_model):
    from wordsaw import QuestionAnswerer

    return QuestionAnswerer.from_pretrained(answering_model.folder, threads=1)
