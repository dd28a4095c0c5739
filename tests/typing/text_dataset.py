from typing import Any, assert_type

from wordsaw import TextDataset, Tokenizer


def pipeline(tok: Tokenizer) -> None:
    rows = TextDataset(["a.txt"], format="text").filter(bool).shuffle().map(tok, max_length=8)
    assert_type(rows.batch(8, shard=(2, 0)), TextDataset)
    assert_type(rows.files, tuple[str, ...])
    assert_type(next(iter(rows)), dict[str, Any])
    TextDataset("a.txt", format="txt")  # type: ignore[arg-type]
    rows.filter("text")  # type: ignore[arg-type]
