import pytest

from tests.tokenizer.hub import model_folder

BERT, ROBERTA, XLMR = (
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
)
TEXTS = [
    "Unaffable sawyers visit Lisbon.",
    "Hi!",
    "北京 is far from José's snowboarders",
    "a b c d e f g",
] * 2


@pytest.fixture(scope="session")
def adapter():
    from wordsaw.transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(BERT, use_fast=True, trust_remote_code=False, revision=None)


@pytest.fixture(scope="session", params=[BERT, ROBERTA, XLMR], ids=lambda model: model.partition("/")[2])
def each_kind(request):
    """The adapter and transformers' tokenizer for WordPiece, BPE and Unigram. Do not change them."""
    from tests.batches.comparing import reference
    from wordsaw.transformers import AutoTokenizer

    adapter = AutoTokenizer.from_pretrained(model_folder(request.param))
    assert type(adapter) is AutoTokenizer
    return adapter, reference(request.param)
