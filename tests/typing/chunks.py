from typing import assert_type

from wordsaw import Tokenizer


def chunks(tok: Tokenizer) -> None:
    assert_type(tok.chunk("a", 8), list[str])
    assert_type(tok.chunk(["a"], 8, overlap=2), list[list[str]])
    assert_type(tok.chunk_spans("a", 8), list[tuple[int, int]])
    assert_type(tok.chunk_spans(["a"], 8, threads=1), list[list[tuple[int, int]]])
