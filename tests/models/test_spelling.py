"""Masks, answers and entities with tokenizers that mark spaces: byte-level BPE and Unigram."""

import pytest
import tokenizers
from tokenizers import decoders, models, pre_tokenizers, processors

from tests.models.conftest import near
from tests.models.tiny import Tiny
from wordsaw import EntityRecognizer, FillMask, Prediction, QuestionAnswerer, Tokenizer

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
TEXT = "  The cat,\n\nZoë's  (new) cat. 北京 is 😀"
WORDS = ["The", "cat", ",", "Zoë", "'", "s", "(", "new", ")", "cat", ".", "北", "京", "is", "😀"]


def byte_level():
    merges = [("c", "a"), ("ca", "t"), ("Ġ", "cat"), ("i", "n"), ("in", "g")]
    pieces = [*SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = tokenizers.Tokenizer(models.BPE({piece: id for id, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    return tokenizer


def unigram():
    pieces = [*SPECIAL, "▁cat", "cat", "ing", "▁", *sorted(set(TEXT + "plyog") - set(" \n"))]
    tokenizer = tokenizers.Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer


@pytest.fixture(scope="module", params=[byte_level, unigram])
def tokenizer(request, tmp_path_factory):
    made, path = request.param(), tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    made.add_special_tokens([tokenizers.AddedToken(token, lstrip=token == "<mask>") for token in SPECIAL])
    made.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), False, False)
    made.save(str(path))
    return Tokenizer.from_pretrained(path, mask_token="<mask>", model_input_names=["input_ids"])


def load(task, head, tokenizer, folder, **settings):
    Tiny(folder, head, "XLMRoberta", vocab_size=300, max_position_embeddings=100, **settings)
    (folder / "vocab.txt").unlink()
    return task.from_pretrained(folder, tokenizer=tokenizer)


@pytest.fixture(scope="module")
def fill(tokenizer, tmp_path_factory):
    return load(FillMask, "MaskedLM", tokenizer, tmp_path_factory.mktemp("masked"))


def test_a_token_brings_its_space_only_where_the_text_has_none(fill, tokenizer):
    (predictions,) = fill("play<mask>", top_k=len(tokenizer))
    by_id = {prediction.id: prediction for prediction in predictions}
    (cat,), ing = tokenizer.encode(" cat", add_special_tokens=False), tokenizer.convert_tokens_to_ids("ing")
    assert by_id[cat].token == tokenizer.decode([cat]) and by_id[ing].token == "ing"
    text = "<mask> play<mask> a\t<mask><mask>, a<mask>"
    assert (
        fill.substitute(text, [by_id[id] for id in (cat, ing, cat, cat, cat)])
        == "cat playing a\tcat cat, a cat"
    )


def test_a_target_is_spelled_as_it_would_be_in_its_place(fill, tokenizer):
    text, (spaced,) = "a <mask> play<mask>", tokenizer.encode(" cat", add_special_tokens=False)
    everything = [{p.id: p.score for p in mask} for mask in fill(text, top_k=len(tokenizer))]
    ids = spaced, tokenizer.convert_tokens_to_ids("cat")
    expected = [[Prediction("cat", id, scores[id])] for id, scores in zip(ids, everything, strict=True)]
    assert fill(text, targets=["cat"]) == near(expected, 1e-7)
    assert [mask[0].id for mask in fill(text, targets=["cat"], joint=True)] == list(ids)
    assert fill.complete(text, targets=["new cat"]) == "a new cat playnew cat"


def test_entities_are_words_without_their_spaces_and_punctuation(tokenizer, tmp_path):
    entities = load(
        EntityRecognizer, "TokenClassification", tokenizer, tmp_path, id2label={0: "S-A", 1: "S-B"}
    )
    found = entities(TEXT)
    assert [entity.text for entity in found] == [TEXT[start:end] for *_, start, end, _ in found] == WORDS


def test_answers_are_made_of_those_words(tokenizer, tmp_path):
    answer = load(QuestionAnswerer, "QuestionAnswering", tokenizer, tmp_path)
    found = answer("cat", TEXT, top_k=1000, max_answer_len=1)
    assert [text for text, *_ in sorted(found, key=lambda answer: answer.start)] == WORDS
    assert all(text and text == text.strip() for text, *_ in answer("cat", TEXT, top_k=1000))
