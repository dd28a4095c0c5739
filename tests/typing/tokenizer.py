from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from wordsaw import AddedToken, BasicTokenizer, Batch, Ragged, Tokenizer
from wordsaw.batches.alignment import Encoding, Span


def texts_give_tokens_and_ids(tok: Tokenizer) -> None:
    assert_type(Tokenizer.from_pretrained("folder", revision="main", add_prefix_space=True), Tokenizer)
    assert_type(tok.encode("text", truncation=True, max_length=8), list[int])
    assert_type(tok.tokenize("text"), list[str])
    assert_type(tok.encode_batch(["text", None])[0], list[int])
    assert_type(tok.count("text"), int)
    assert_type(tok.count(["text"]), NDArray[np.int64])
    assert_type(tok.words("text"), list[str])
    assert_type(tok.words(["text"]), Ragged[str])
    assert_type(BasicTokenizer().tokenize("text"), list[str])
    assert_type(BasicTokenizer().lower_case, bool)


def ids_give_tokens_and_texts(tok: Tokenizer) -> None:
    assert_type(tok.decode([1, 2]), str)
    assert_type(tok.decode([[1, 2]]), list[str])
    assert_type(tok.batch_decode(tok.encode_batch(["text"])), list[str])
    assert_type(tok.convert_ids_to_tokens(1), str)
    assert_type(tok.convert_ids_to_tokens([1]), list[str])
    assert_type(tok.convert_tokens_to_ids("a"), int)
    assert_type(tok.convert_tokens_to_ids(["a"]), list[int])
    assert_type(tok.mask_token, str | None)
    assert_type(tok.pad_token_id, int | None)
    assert_type(
        tok.add_special_tokens({"pad_token": "<pad>", "extra_special_tokens": [AddedToken("<e>")]}), int
    )


def a_batch_has_rows(tok: Tokenizer) -> None:
    batch = tok([("first", "second")], padding="longest", return_tensors="np")
    assert_type(tok([["one", "word"]], is_split_into_words=True), Batch)
    assert_type(tok.pad([{"input_ids": [1]}]), Batch)
    assert_type(batch[0], Encoding)
    assert_type(batch[0].offsets, list[tuple[int, int]])
    assert_type(batch.word_ids(0), list[int | None])
    assert_type(batch.token_to_chars(0, 1), Span | None)


def mistakes_are_errors(tok: Tokenizer) -> None:
    Tokenizer(["[UNK]"], do_lowercase=True)  # type: ignore[call-arg]
    tok("text", padding="lngest")  # type: ignore[arg-type]
    tok("text", max_lenght=8)  # type: ignore[call-arg]
    tok.encode(3)  # type: ignore[arg-type]
    tok.truncation_side = "Left"  # type: ignore[assignment]
