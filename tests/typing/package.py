from typing import assert_type

import wordsaw


def public_names_have_their_types() -> None:
    assert_type(wordsaw.__version__, str)
    assert_type(wordsaw.Segmenter(), wordsaw.Segmenter)
    assert_type(wordsaw.Tokenizer.from_pretrained("folder"), wordsaw.Tokenizer)


def a_misspelled_name_is_an_error() -> None:
    wordsaw.Tokeniser.from_pretrained("folder")  # type: ignore[attr-defined]
