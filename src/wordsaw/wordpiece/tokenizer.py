"""The WordPiece tokenizer."""

import os
from collections.abc import Iterable, Mapping
from operator import index
from typing import TYPE_CHECKING, Any, Self

from wordsaw.columns.ragged import Ragged, RaggedWords, view
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.wordpiece._decoding import tokens_of
from wordsaw.wordpiece.calls import Calls
from wordsaw.wordpiece.fields import Fields
from wordsaw.wordpiece.lexicon import Lexicon
from wordsaw.wordpiece.loading import Model, check_options, model_in_memory, read_model, resolve
from wordsaw.wordpiece.model_files import HUB_OPTIONS, ModelFiles
from wordsaw.wordpiece.state import State
from wordsaw.wordpiece.vocabulary import copy_vocab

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


class Tokenizer(Lexicon, Calls):
    """Text to the ids that a BERT-style model expects. Safe to share between threads, to pickle and to fork.

    `vocab` is a mapping from tokens to ids, a list of tokens or a file. The options have transformers' names.

    >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
    >>> tok.tokenize("Saws!")
    ['saw', '##s', '!']
    >>> tok.encode("Saws!")
    [2, 5, 6, 7, 3]
    """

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
            self._load(model_in_memory(copy_vocab(vocab), checked), checked)  # type: ignore[arg-type]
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
        self._state = State(settings)
        for name, value in defaults.items():
            setattr(self, name, value)

    def save_pretrained(self, save_directory: "str | os.PathLike[str]") -> tuple[str, ...]:
        """Write tokenizer_config.json and tokenizer.json, which transformers loads too. Return the paths."""
        from wordsaw.wordpiece.saving import save

        defaults = {name: getattr(self, name) for name in CALL_DEFAULTS}
        return save(self._state, defaults, os.path.expanduser(save_directory))

    @property
    def do_lower_case(self) -> bool:
        return self._state.settings.switches.lower_case

    @property
    def fingerprint(self) -> str:
        """A digest of the vocabulary and of all rules that turn text into ids, the same in every process."""
        return self._state.fingerprint + ("-split" if self.split_special_tokens else "")

    def encode(
        self, text: str, text_pair: str | None = None, add_special_tokens: bool = True, **options: Any
    ) -> list[int]:
        """The ids of one text, or of a pair. `options` are those of a call, such as `truncation`."""
        if options:
            return self(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]  # type: ignore[no-any-return]
        if text_pair is None:
            return self._state.engine.encode(text, add_special_tokens, self.split_special_tokens)
        return self._encode(self._state, text, text_pair, add_special_tokens)

    def _encode(self, state: State, text: str, pair: str | None, add_special: bool) -> list[int]:
        encode, split_special = state.engine.encode, self.split_special_tokens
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
        state, column = self._state, Texts(texts)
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
        column = Texts([texts] if isinstance(texts, str) else texts).without_nulls()
        engine = self._state.engine
        counts = view(
            engine.count_column(column, add_special_tokens, self.split_special_tokens, threads), "int64"
        )
        return int(counts[0]) if isinstance(texts, str) else counts

    def words(self, text: TextsLike, threads: int | None = None) -> Any:
        """BERT's basic tokens: the text normalised and split, before WordPiece. A column gives a `Ragged`."""
        column = Texts([text] if isinstance(text, str) else text)
        utf8, ends, splits, _ = self._state.engine.split_column(column, self.split_special_tokens, threads)
        rows = RaggedWords(utf8, ends, splits, column.null_rows())
        return rows[0] if isinstance(text, str) else rows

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
        from wordsaw.wordpiece.decoding import join_tokens

        return join_tokens(tokens, self._state.settings)

    def __repr__(self) -> str:
        source = f" {self.name_or_path!r}" if self.name_or_path else ""
        return f"<Tokenizer{source}, {len(self):,} tokens, {'uncased' if self.do_lower_case else 'cased'}>"
