"""Inside the libraries that take a tokenizer, the adapter gives the results of transformers' own."""

import pytest

from tests.adapter.conftest import BERT, TEXTS
from tests.batches.comparing import reference

pytestmark = [pytest.mark.torch, pytest.mark.hub]
torch, datasets, transformers = map(pytest.importorskip, ["torch", "datasets", "transformers"])


def tiny(kind, **config):
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return kind(transformers.BertConfig(**sizes, **config)).eval()


def plain(batch):
    return {key: value.tolist() for key, value in batch.items()}


@pytest.mark.parametrize(
    ("collator", "options"),
    [
        (transformers.DataCollatorWithPadding, {"pad_to_multiple_of": 8}),
        (transformers.DataCollatorForTokenClassification, {}),
        (transformers.DataCollatorForLanguageModeling, {"seed": 1, "mlm_probability": 0.5}),
    ],
)
def test_collators(adapter, collator, options):
    def collate(tok):
        rows = [tok(text) for text in TEXTS]
        if collator is transformers.DataCollatorForTokenClassification:
            rows = [{**row, "labels": [word or 0 for word in row.word_ids()]} for row in rows]
        return plain(collator(tok, **options)(rows))

    assert collate(adapter) == collate(reference(BERT))


def test_datasets_map_in_two_processes_with_a_steady_hash(adapter):
    before = datasets.fingerprint.Hasher.hash(adapter)
    adapter(["word " * 600] * 500)
    rows = datasets.Dataset.from_dict({"text": TEXTS})
    mapped = rows.map(lambda batch: adapter(batch["text"], max_length=6), batched=True, num_proc=2)
    assert mapped["input_ids"] == reference(BERT)(TEXTS, max_length=6)["input_ids"]
    assert datasets.fingerprint.Hasher.hash(adapter) == before


def test_trainer_reaches_the_same_loss_and_saves_the_tokenizer(adapter, tmp_path):
    def train(tok):
        rows = [{**tok(text), "label": number % 2} for number, text in enumerate(TEXTS)]
        arguments = transformers.TrainingArguments(
            tmp_path,
            max_steps=2,
            per_device_train_batch_size=4,
            use_cpu=True,
            report_to=[],
            disable_tqdm=True,
        )
        model = tiny(transformers.BertForSequenceClassification)
        return transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tok).train()

    assert train(reference(BERT)).training_loss == train(adapter).training_loss
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "checkpoint-2")(TEXTS) == reference(BERT)(
        TEXTS
    )


@pytest.mark.parametrize(
    ("task", "kind", "text", "options"),
    [
        ("fill-mask", transformers.BertForMaskedLM, "Sawyers [MASK] wood.", {}),
        ("text-classification", transformers.BertForSequenceClassification, TEXTS, {"batch_size": 4}),
        ("ner", transformers.BertForTokenClassification, TEXTS[2], {"aggregation_strategy": "first"}),
        (
            "ner",
            transformers.BertForTokenClassification,
            "snowboarders " * 300,
            {"aggregation_strategy": "max", "stride": 8},
        ),
        ("ner", transformers.BertForTokenClassification, [TEXTS[2].split()], {"is_split_into_words": True}),
    ],
    ids=["fill-mask", "classification", "entities", "entities in windows", "entities in split words"],
)
def test_pipelines(adapter, task, kind, text, options):
    model = tiny(kind)
    found, expected = (
        transformers.pipeline(task, model=model, tokenizer=tok, device="cpu")(text, **options)
        for tok in (adapter, reference(BERT))
    )
    assert found
    assert found == expected


def test_tensors_are_made_and_decoded(each_kind):
    found, expected = (tok(TEXTS, padding=True, return_tensors="pt") for tok in each_kind)
    assert plain(found) == plain(expected)
    assert each_kind[0].batch_decode(found.input_ids, True) == each_kind[1].batch_decode(
        found.input_ids, True
    )


def test_sentence_transformers(adapter, tmp_path):
    from sentence_transformers import CrossEncoder, SentenceTransformer

    tiny(transformers.BertForSequenceClassification, num_labels=1).save_pretrained(tmp_path)
    adapter.save_pretrained(tmp_path)
    uses = {
        SentenceTransformer: lambda model: model.encode(TEXTS, convert_to_tensor=True),
        CrossEncoder: lambda model: model.predict(
            list(zip(TEXTS, TEXTS[::-1], strict=True)), convert_to_tensor=True
        ),
    }
    for kind, use in uses.items():
        model = kind(str(tmp_path), device="cpu")
        expected = use(model)
        model[0].processor = adapter
        assert model.tokenizer is adapter
        assert torch.equal(use(model), expected)
