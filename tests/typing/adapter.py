from typing import assert_type

from wordsaw import Ragged
from wordsaw.transformers import AutoTokenizer


def wordsaws_own_calls_keep_their_types() -> None:
    tokenizer = AutoTokenizer.from_pretrained("folder")
    if isinstance(tokenizer, AutoTokenizer):
        assert_type(tokenizer.encode_batch(["text"]), Ragged[int])
        assert_type(tokenizer.count("text"), int)
        assert_type(tokenizer.chunk("text", 8), list[str])
