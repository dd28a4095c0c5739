from typing import assert_type

from wordsaw import TextDataset, Tokenizer
from wordsaw.training.corpus import TrainingProgress


def vocabularies(tok: Tokenizer, seen: list[TrainingProgress]) -> None:
    assert_type(Tokenizer.train(["a"], 100, do_lower_case=False, progress=print), Tokenizer)
    assert_type(Tokenizer.train(TextDataset("a.txt"), 100, strip_accents=False, threads=2), Tokenizer)
    assert_type(tok.extend([["a"], ["b"]], 10, progress=seen.append), Tokenizer)
    assert_type(seen[0].done, int)
