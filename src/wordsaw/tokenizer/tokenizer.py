"""The WordPiece tokenizer."""

import os
from collections.abc import Callable, Iterable, Mapping
from operator import index
from typing import TYPE_CHECKING, Any, Self

from wordsaw.columns._kernel import Buffer
from wordsaw.columns.ragged import Ragged, RaggedWords, view
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.scanner._kernel import ShortCuts
from wordsaw.scanner.decoding._kernel import tokens_of
from wordsaw.scanner.state import State
from wordsaw.tokenizer.calls import Calls
from wordsaw.tokenizer.files.json_fields import Fields
from wordsaw.tokenizer.files.loading import Model, check_options, model_in_memory, read_model, resolve
from wordsaw.tokenizer.lexicon import Lexicon
from wordsaw.tokenizer.vocabulary import copy_vocab

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CALL_DEFAULTS = (
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
)


class Tokenizer(ShortCuts, Lexicon, Calls):
    """Text to the ids that a BERT-style model expects. Safe to share between threads, to pickle and to fork.

    `vocab` is a mapping from tokens to ids, a list of tokens or a file. The options have transformers' names.

    >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
    >>> tok.tokenize("Saws!")
    ['saw', '##s', '!']
    >>> tok.encode("Saws!")
    [2, 5, 6, 7, 3]
    """

    _state: State
    name_or_path: str
    model_max_length: int
    model_input_names: list[str]
    padding_side: str
    truncation_side: str
    split_special_tokens: bool
    clean_up_tokenization_spaces: bool

    def __init__(
        self, vocab: "Mapping[str, int] | Iterable[str] | os.PathLike[str] | None" = None, **options: Any
    ) -> None:
        vocab = options.pop("vocab_file", None) if vocab is None else vocab
        checked = check_options(options)
        if not isinstance(vocab, (str, os.PathLike)):
            self._load(model_in_memory(copy_vocab(vocab), checked), checked)
        elif os.path.exists(vocab):
            self._load(read_model(ModelFiles(vocab), checked), checked)
        else:
            raise FileNotFoundError(
                f"there is no file {os.fspath(vocab)!r}. For a name on the Hub, use from_pretrained."
            )

    @classmethod
    def from_pretrained(cls, name_or_path: "str | os.PathLike[str]", **options: Any) -> Self:
        """Load a model's name on the Hugging Face Hub, a folder, a tokenizer.json or a vocab.txt.

        `revision`, `cache_dir`, `token`, `local_files_only`, `force_download` and `subfolder` are the Hub's.
        The other options win over what the files say.
        """
        where = {name: options.pop(name) for name in HUB_OPTIONS if name in options}
        return cls.from_files(ModelFiles(name_or_path, **where), **options)

    @classmethod
    def from_files(cls, files: ModelFiles, **options: Any) -> Self:
        """Load from files that are already located, as when a model and its tokenizer share them."""
        checked = check_options(options)
        tokenizer = cls.__new__(cls)
        tokenizer._load(read_model(files, checked), checked)
        return tokenizer

    def _load(self, model: Model, options: Fields) -> None:
        settings, defaults = resolve(model, options)
        self.__setstate__({**defaults, "_state": State(settings)})

    def save_pretrained(self, save_directory: "str | os.PathLike[str]") -> tuple[str, ...]:
        """Write tokenizer_config.json and tokenizer.json, which transformers loads too. Return the paths."""
        from wordsaw.tokenizer.files.saving import save

        defaults = {name: getattr(self, name) for name in CALL_DEFAULTS}
        return save(self._state, defaults, os.path.expanduser(save_directory))

    @property
    def do_lower_case(self) -> bool:
        return self._state.settings.switches.lower_case

    @property
    def fingerprint(self) -> str:
        """A digest of the vocabulary and of all rules that turn text into ids, the same in every process."""
        return self._state.fingerprint + ("-split" if self.split_special_tokens else "")

    def _encode(self, state: State, text: str, pair: str | None, add_special: bool) -> list[int]:
        encode: Callable[[str, bool, bool], list[int]] = state.engine.encode
        split_special = self.split_special_tokens
        if pair is None or (isinstance(pair, str) and not pair):  # as in the reference, '' makes no pair
            return encode(text, add_special, split_special)
        first, second = encode(text, False, split_special), encode(pair, False, split_special)
        template = state.settings.pair
        if add_special:
            return [*template.before, *first, *template.between, *second, *template.after]
        return first + second

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False) -> list[str]:
        """The pieces of one text, or of a pair."""
        state = self._state
        return tokens_of(self._encode(state, text, pair, add_special_tokens), state.tokens)

    def encode_batch(
        self,
        texts: TextsLike,
        add_special_tokens: bool = True,
        max_length: int | None = None,
        threads: int | None = None,
    ) -> Ragged:
        """The ids of each text in a list, NumPy array or Arrow column. A null stays a null.

        `max_length`, which counts the special tokens, cuts each row on the `truncation_side`.
        """
        state = self._state
        if max_length is None and (threads is None or index(threads) >= 1):
            few = state.engine.scan_few(texts, add_special_tokens, self.split_special_tokens, False)
            if few:
                return Ragged(Buffer(few[0]), Buffer(few[1]))
        column = Texts(texts)
        limit = -1
        if max_length is not None:
            special = state.settings.single.size if add_special_tokens else 0
            limit = min(index(max_length), 1 << 60) - special
            if limit < 0:
                raise ValueError(
                    f"max_length is {max_length}, but the special tokens alone take {special}. Raise it."
                )
        lanes = state.engine.encode_column(
            column,
            add_special_tokens,
            self.split_special_tokens,
            limit,
            self.truncation_side == "left",
            threads=threads,
        )
        return Ragged(lanes[0], lanes[1], column.null_rows())

    def count(
        self, texts: TextsLike, add_special_tokens: bool = True, threads: int | None = None
    ) -> "NDArray[np.int64] | Any":
        """The number of tokens in each text, as an array. One `str` gives one number."""
        engine, options = self._state.engine, (add_special_tokens, self.split_special_tokens)
        column = [texts] if isinstance(texts, str) else texts
        few = (threads is None or index(threads) >= 1) and engine.scan_few(column, *options, True)
        counts = (
            Buffer(few[1]) if few else engine.count_column(Texts(column).without_nulls(), *options, threads)
        )
        return int(view(counts, "int64")[0]) if isinstance(texts, str) else view(counts, "int64")

    def words(self, text: TextsLike, threads: int | None = None) -> Any:
        """BERT's basic tokens: the text normalised and split, before WordPiece. A column gives a `Ragged`."""
        engine, split_special = self._state.engine, self.split_special_tokens
        if isinstance(text, str):
            return engine.words(text, split_special)
        column = Texts(text)
        utf8, ends, splits = engine.split_column(column, split_special, threads)
        return RaggedWords(utf8, ends, splits, column.null_rows())

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> Any:
        """The text of the ids in a list, array or tensor. Rows of ids give a list of texts."""
        clean_up = clean_up_tokenization_spaces
        clean_up = self.clean_up_tokenization_spaces if clean_up is None else clean_up
        return self._state.decoder.decode(token_ids, skip_special_tokens, clean_up)

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        """The text of each row of ids in a list, array, tensor or `Ragged`."""
        texts = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces)
        if not isinstance(texts, str):
            return texts  # type: ignore[no-any-return]
        return [] if hasattr(sequences, "__len__") and not len(sequences) else [texts]

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        """Join pieces as `decode` does."""
        from wordsaw.scanner.decoding.decoder import join_tokens

        return join_tokens(tokens, self._state.settings)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_state": self._state, "split_special_tokens": self.split_special_tokens}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        for name, value in attributes.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        source = f" {self.name_or_path!r}" if self.name_or_path else ""
        return f"<Tokenizer{source}, {len(self):,} tokens, {'uncased' if self.do_lower_case else 'cased'}>"
