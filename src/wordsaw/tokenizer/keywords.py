"""The types of a tokenizer's arguments. Only type checkers import this."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsIndex, TypeAlias, TypedDict

from wordsaw.batches.options import SideName
from wordsaw.columns.texts import ArrowArrayLike, ArrowStreamLike, TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.pipeline import Pipeline

VocabSource: TypeAlias = Mapping[str, int] | Iterable[str] | os.PathLike[str] | ModelFiles | Pipeline
#: One text, a column of texts, pairs of texts, or the same as lists of words.
CallTexts: TypeAlias = TextsLike | Iterable[str | Sequence[str] | Sequence[Sequence[str]]]
IdRows: TypeAlias = Iterable[Iterable[SupportsIndex] | None] | ArrowArrayLike | ArrowStreamLike
TokenLike: TypeAlias = str | AddedToken


class LoadKeywords(TypedDict, total=False):
    """The options of a new `Tokenizer`."""

    vocab_file: str | os.PathLike[str]
    tokenizer_class: str | None
    do_lower_case: bool | None
    strip_accents: bool | None
    tokenize_chinese_chars: bool | None
    do_basic_tokenize: bool | None
    never_split: Sequence[str] | set[str] | None
    max_input_chars_per_word: int | None
    add_prefix_space: bool | None
    trim_offsets: bool | None
    keep_accents: bool | None
    split_by_punct: bool | None
    bos_token: TokenLike | None
    eos_token: TokenLike | None
    unk_token: TokenLike | None
    sep_token: TokenLike | None
    pad_token: TokenLike | None
    cls_token: TokenLike | None
    mask_token: TokenLike | None
    additional_special_tokens: Sequence[TokenLike] | None
    extra_special_tokens: Sequence[TokenLike] | Mapping[str, TokenLike] | None
    model_max_length: float | None
    model_input_names: Sequence[str] | None
    padding_side: SideName | None
    truncation_side: SideName | None
    split_special_tokens: bool | None
    clean_up_tokenization_spaces: bool | None


class PretrainedKeywords(LoadKeywords, total=False):
    """The options of `Tokenizer.from_pretrained`."""

    cache_dir: str | os.PathLike[str] | None
    force_download: bool
    local_files_only: bool
    revision: str | None
    subfolder: str | None
    token: str | bool | None


class TrainKeywords(TypedDict, total=False):
    """The options of `Tokenizer.train` that it shares with a loaded tokenizer."""

    strip_accents: bool | None
    tokenize_chinese_chars: bool | None
    additional_special_tokens: Sequence[TokenLike] | None
    model_max_length: float | None
