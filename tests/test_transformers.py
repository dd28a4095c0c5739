"""The adapter does what transformers' own tokenizer does, inside the libraries that take one."""

import copy
import pickle
import subprocess
import sys

import datasets
import pytest
import torch
import transformers
from hypothesis import given

from tests.batches import test_against_reference as random_calls
from tests.batches.comparing import assert_same_call, assert_same_rows
from tests.batches.comparing import reference as reference_of
from tests.tokenizer.pitfalls import check, each_case
from wordsaw.transformers import AutoTokenizer

TEXTS = [
    "Unaffable sawyers visit Lisbon.",
    "Hi!",
    "北京 is far from José's snowboarders",
    "a b c d e f g",
] * 2


UNCASED, MPNET = "google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"


def reference(model=UNCASED):
    return reference_of(model)


@pytest.fixture(scope="module")
def adapter():
    return AutoTokenizer.from_pretrained(UNCASED, use_fast=True, trust_remote_code=False, revision=None)


@pytest.fixture
def both(adapter):
    return copy.deepcopy(adapter), copy.deepcopy(reference())


def tiny(kind, **config):
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return kind(transformers.BertConfig(**sizes, **config)).eval()


def plain(batch):
    return {key: value.tolist() for key, value in batch.items()}


@pytest.mark.filterwarnings("ignore:.*max_length.* is ignored")
@given(random_calls.arguments(random_calls.texts), random_calls.options, random_calls.flag)
def test_any_call_equals_the_reference(adapter, arguments, options, unknown_keyword):
    assert_same_call(adapter, reference(), *arguments, **options, **({"other": 1} if unknown_keyword else {}))


@pytest.mark.parametrize(
    "use",
    [
        lambda tok: tok.encode(TEXTS[0]),
        lambda tok: tok.encode(*TEXTS[:2], max_length=7, return_tensors="pt").tolist(),
        lambda tok: tok.tokenize(TEXTS[2]),
        lambda tok: tok.tokenize(*TEXTS[:2], add_special_tokens=True),
        lambda tok: dict(tok(TEXTS[0], text_target=TEXTS[1])),
        lambda tok: [row.tolist() for row in tok(TEXTS, return_tensors="np")["input_ids"]],
        lambda tok: tok.batch_decode(tok(TEXTS, padding=True, return_tensors="pt").input_ids, True),
        lambda tok: tok.decode(103),
        lambda tok: tok.convert_tokens_to_string(["una", "##ffa", "!"]),
        lambda tok: tok.get_special_tokens_mask([101, 5, 102], already_has_special_tokens=True),
        lambda tok: (len(tok), tok.vocab_size, tok.vocab, tok.added_tokens_decoder, tok.get_added_vocab()),
        lambda tok: (tok.special_tokens_map, tok.all_special_ids, tok.max_len_sentences_pair, tok.is_fast),
    ],
)
def test_its_methods_equal_the_reference(adapter, use):
    assert use(adapter) == use(reference())


def test_changes_of_tokens_and_defaults_take_effect_and_are_saved(both, tmp_path):
    adapter, theirs = both
    for tok in both:
        assert tok.add_tokens(["Quixel"]) == 1
        assert tok.add_special_tokens({"eos_token": "<end>", "additional_special_tokens": ["<e1>"]}) == 2
        tok.pad_token, tok.padding_side, tok.model_max_length = tok.eos_token, "left", 9
    adapter.save_pretrained(tmp_path)
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert type(saved) is type(theirs)
    texts = ["QUIXEL <e1>", *TEXTS]
    for tok in adapter, saved, AutoTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(adapter)):
        assert_same_call(tok, theirs, texts, padding=True, truncation=True)
        assert tok.all_special_tokens == theirs.all_special_tokens
        assert tok.tokenize(texts[0]) == theirs.tokenize(texts[0])


def test_scripts_that_need_offsets_accept_it(adapter):
    assert isinstance(adapter, transformers.PreTrainedTokenizerFast)


def test_a_chat_template_is_saved_and_loaded(both, tmp_path):
    both[0].chat_template = "{{ messages[0].content }}"
    both[0].save_pretrained(tmp_path)
    for kind in AutoTokenizer, transformers.AutoTokenizer:
        assert kind.from_pretrained(tmp_path).apply_chat_template([{"content": "a"}])["input_ids"] == [1037]


def test_a_copy_changes_apart_from_its_original(adapter):
    copy.deepcopy(adapter).add_tokens(["quixel"])
    assert len(adapter) == 30522


def test_mpnet_has_its_own_template():
    assert_same_call(AutoTokenizer.from_pretrained(MPNET), reference(MPNET), TEXTS, TEXTS[::-1], padding=True)


def test_a_result_survives_pickling(adapter):
    assert_same_rows(
        pickle.loads(pickle.dumps(adapter(TEXTS, padding=True))), reference()(TEXTS, padding=True)
    )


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

    assert collate(adapter) == collate(reference())


def test_datasets_map_in_two_processes_with_a_steady_hash(adapter):
    before = datasets.fingerprint.Hasher.hash(adapter)
    adapter(["word " * 600] * 500)
    rows = datasets.Dataset.from_dict({"text": TEXTS})
    mapped = rows.map(lambda batch: adapter(batch["text"], max_length=6), batched=True, num_proc=2)
    assert mapped["input_ids"] == reference()(TEXTS, max_length=6)["input_ids"]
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

    assert train(reference()).training_loss == train(adapter).training_loss
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "checkpoint-2")(TEXTS) == reference()(TEXTS)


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
        for tok in (adapter, reference())
    )
    assert found
    assert found == expected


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


def test_without_transformers_the_error_names_the_extra():
    program = "import sys; sys.modules['transformers'] = None; import wordsaw.transformers"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "wordsaw[transformers]"' in done.stderr


@each_case
def test_the_known_pitfalls(case, tmp_path):
    check(case, AutoTokenizer.from_pretrained, tmp_path)
