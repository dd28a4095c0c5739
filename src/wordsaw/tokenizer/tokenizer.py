"""The public tokenizer. Its methods have the names and results that they have in transformers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from operator import index
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, Unpack, overload

from wordsaw.checks import at_least
from wordsaw.columns.forms import column_form
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.scanner._kernel import CompiledEncode
from wordsaw.scanner.added_tokens import ROLES, AddedToken
from wordsaw.scanner.engine import Engine, ScanOptions
from wordsaw.scanner.json_fields import checked_version
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import WordPiece
from wordsaw.scanner.vocabulary._kernel import tokens_of
from wordsaw.tokenizer.additions import CHANGING, as_added, read_roles, with_tokens
from wordsaw.tokenizer.files.loading import load
from wordsaw.tokenizer.roles import RoleId, RoleToken

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from wordsaw.batches.batch import Batch
    from wordsaw.batches.options import CallKeywords, EncodeKeywords, Padding, SideName
    from wordsaw.columns.ragged import Ragged
    from wordsaw.columns.texts import TextsLike
    from wordsaw.tokenizer.keywords import (
        CallTexts,
        IdRows,
        LoadKeywords,
        PretrainedKeywords,
        TrainKeywords,
        VocabSource,
    )
    from wordsaw.training.corpus import ProgressCallback, TrainingTexts

PICKLE_VERSION = 1
CALL_DEFAULTS = (
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
)
#: The options by `add_special_tokens` and `split_special_tokens`. To make them takes as long as a short scan.
WHOLE_TEXTS = [[ScanOptions(add, split) for split in (False, True)] for add in (False, True)]


def _encode_call(*arguments: Any) -> Batch:
    """Import `encode_call` and leave it in this function's place, since only some programs make batches."""
    from wordsaw.batches.calls import encode_call

    globals()["_encode_call"] = encode_call
    return encode_call(*arguments)


class Tokenizer(CompiledEncode):
    """Text to the ids that an encoder expects. Safe to share between threads, to pickle and to fork.

    `vocab` is a file or folder, or for WordPiece a mapping from tokens to ids or a list of tokens. The
    options have transformers' names.

    >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
    >>> tok.tokenize("Saws!")
    ['saw', '##s', '!']
    >>> tok.encode("Saws!")
    [2, 5, 6, 7, 3]
    """

    __module__ = "wordsaw"  # the name that pickles hold
    __wordsaw_column__ = "encode_batch"

    #: The pipeline and its tables. Adding a token replaces it, and leaves the old one as it was.
    engine: Engine
    name_or_path: str
    model_max_length: int
    model_input_names: list[str]
    padding_side: SideName
    truncation_side: SideName
    split_special_tokens: bool
    clean_up_tokenization_spaces: bool

    bos_token, bos_token_id = RoleToken(), RoleId()
    eos_token, eos_token_id = RoleToken(), RoleId()
    unk_token, unk_token_id = RoleToken(), RoleId()
    sep_token, sep_token_id = RoleToken(), RoleId()
    pad_token, pad_token_id = RoleToken(), RoleId()
    cls_token, cls_token_id = RoleToken(), RoleId()
    mask_token, mask_token_id = RoleToken(), RoleId()

    def __init__(self, vocab: VocabSource | None = None, **options: Unpack[LoadKeywords]) -> None:
        pipeline, defaults = load(options.pop("vocab_file", None) if vocab is None else vocab, options)
        self.engine = Engine(pipeline)
        for name, value in defaults.items():
            setattr(self, name, value)

    @classmethod
    def from_pretrained(
        cls, name_or_path: str | os.PathLike[str], **options: Unpack[PretrainedKeywords]
    ) -> Self:
        """Load a model's name on the Hugging Face Hub, a folder, or one of a tokenizer's files.

        `revision`, `cache_dir`, `token`, `local_files_only`, `force_download` and `subfolder` are the Hub's.
        The other options win over what the files say.
        """
        others: dict[str, Any] = dict(options)
        where = {name: others.pop(name) for name in HUB_OPTIONS if name in others}
        return cls(ModelFiles(name_or_path, **where), **others)

    @classmethod
    def train(
        cls,
        texts: TrainingTexts,
        vocab_size: int,
        do_lower_case: bool = True,
        *,
        threads: int | None = None,
        progress: ProgressCallback | None = None,
        **options: Unpack[TrainKeywords],
    ) -> Self:
        """A BERT tokenizer with up to `vocab_size` WordPiece entries, learnt from texts or a `TextDataset`.

        >>> Tokenizer.train(["Saws saw.", "Sawing, sewing"], 25).tokenize("Sewing saws")
        ['sewing', 'saws']
        """
        from wordsaw.training.pipelines import BERT_SPECIAL_TOKENS, trained

        bare = cls(BERT_SPECIAL_TOKENS, do_lower_case=do_lower_case, **options)
        pipeline = trained(bare.engine, texts, vocab_size, threads, progress)
        defaults = {name: getattr(bare, name) for name in CALL_DEFAULTS}
        del bare  # on a small corpus its tables are half of the memory
        return cls(pipeline, **defaults)

    def extend(
        self,
        texts: TrainingTexts,
        new_tokens: int,
        *,
        threads: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> Self:
        """A new tokenizer with up to `new_tokens` further WordPiece entries, learnt from `texts`.

        Old ids stay. The entries fill slots such as `[unused0]` first, and then follow the highest id.
        """
        from copy import deepcopy

        from wordsaw.training.pipelines import extended

        wider = deepcopy(self)
        wider.name_or_path = ""  # it is no longer that model's
        wider.engine = Engine(extended(wider.engine, texts, new_tokens, threads, progress))
        return wider

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> tuple[str, ...]:
        """Write tokenizer_config.json and tokenizer.json, which transformers loads too. Return the paths."""
        from wordsaw.tokenizer.files.saving import save

        defaults = {name: getattr(self, name) for name in CALL_DEFAULTS}
        return save(self.engine, defaults, os.path.expanduser(save_directory))

    @property
    def do_lower_case(self) -> bool:
        return self.engine.pipeline.lowers_case

    @property
    def fingerprint(self) -> str:
        """A digest of the vocabulary and of all rules that turn text into ids, the same in every process."""
        return self.engine.fingerprint + ("-split" if self.split_special_tokens else "")

    # Text to ids.

    def __call__(
        self, text: CallTexts, text_pair: CallTexts | None = None, **options: Unpack[CallKeywords]
    ) -> Batch:
        """Encode one text or many, alone or in pairs. The options leave no trace on the tokenizer.

        `padding` is "longest" (or True) or "max_length". `truncation` is "longest_first" (or True),
        "only_first" or "only_second"; with `return_overflowing_tokens`, what is cut off follows as further
        rows, which overlap by `stride` tokens. `return_tensors` is "np" or "pt" for int64 arrays, "ragged"
        for flat columns, or None for lists. `CallKeywords` lists the rest.

        >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
        >>> batch = tok(["Saws!", "saw"], padding=True)
        >>> batch["input_ids"]
        [[2, 5, 6, 7, 3], [2, 5, 3, 0, 0]]
        >>> batch.word_ids(0)
        [None, 0, 0, 1, None]
        """
        return _encode_call(self.engine, self, text, text_pair, options)

    if TYPE_CHECKING:  # it is compiled

        def encode(  # type: ignore[override]
            self,
            text: str | list[str],
            text_pair: str | list[str] | None = None,
            add_special_tokens: bool = True,
            **options: Unpack[EncodeKeywords],
        ) -> list[int]:
            """The ids of one text, or of a pair. A list holds the words, with `is_split_into_words`."""

    def _encode(self, engine: Engine, text: str, pair: str | None, add_special: bool) -> list[int]:
        encode, split_special = engine.encode, self.split_special_tokens
        if pair is None or (isinstance(pair, str) and not pair):  # as in the reference, '' makes no pair
            return encode(text, add_special, split_special)
        first, second = encode(text, False, split_special), encode(pair, False, split_special)
        return engine.templates.pair.frame(first, second) if add_special else first + second

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False) -> list[str]:
        """The pieces of one text, or of a pair."""
        engine = self.engine
        if pair is None:
            ids = engine.encode(text, add_special_tokens, self.split_special_tokens)
        else:
            ids = self._encode(engine, text, pair, add_special_tokens)
        if isinstance(engine.pipeline.model, WordPiece) or engine.respelled_ids.isdisjoint(ids):
            return tokens_of(ids, engine.tokens)
        return _encode_call(engine, self, text, pair, {"add_special_tokens": add_special_tokens}).tokens()

    def encode_batch(
        self,
        texts: TextsLike,
        add_special_tokens: bool = True,
        max_length: int | None = None,
        threads: int | None = None,
    ) -> Ragged[int]:
        """The ids of each text in a list, NumPy array or Arrow column. A null stays a null.

        `max_length`, which counts the special tokens, cuts each row on the `truncation_side`.
        """
        engine = self.engine
        options = WHOLE_TEXTS[1 if add_special_tokens else 0][self.split_special_tokens]
        if max_length is not None:
            options = engine.limited(options, max_length, self.truncation_side)
        return engine.columns.ids(texts, options, threads)

    @overload
    def count(self, texts: str, add_special_tokens: bool = True, threads: int | None = None) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def count(
        self, texts: TextsLike, add_special_tokens: bool = True, threads: int | None = None
    ) -> NDArray[np.int64]: ...
    @column_form()
    def count(
        self, texts: TextsLike, add_special_tokens: bool = True, threads: int | None = None
    ) -> int | NDArray[np.int64]:
        """The number of tokens in each text, as an array. One `str` gives one number."""
        if isinstance(texts, str) and threads is None and len(texts) < 1 << 16:
            return len(self.engine.encode(texts, add_special_tokens, self.split_special_tokens))
        options = WHOLE_TEXTS[1 if add_special_tokens else 0][self.split_special_tokens]
        if isinstance(texts, str):
            return memoryview(self.engine.count([texts], options, threads)).cast("q")[0]
        return self.engine.columns.count_array(texts, options, threads)

    @overload
    def words(self, text: str, threads: int | None = None) -> list[str]: ...  # type: ignore[overload-overlap]
    @overload
    def words(self, text: TextsLike, threads: int | None = None) -> Ragged[str]: ...
    @column_form()
    def words(self, text: TextsLike, threads: int | None = None) -> list[str] | Ragged[str]:
        """The text normalised and split into words, as the model gets them. A column gives a `Ragged`."""
        if not isinstance(text, str):
            return self.engine.basic_tokens(text, self.split_special_tokens, threads)
        if threads is not None:
            at_least(1, "threads", threads)
        words: list[str] = self.engine.scanner.words(text, self.split_special_tokens)
        return words

    @overload
    def chunk(  # type: ignore[overload-overlap]
        self, texts: str, max_tokens: int, overlap: int = 0, *, threads: int | None = None
    ) -> list[str]: ...
    @overload
    def chunk(
        self, texts: TextsLike, max_tokens: int, overlap: int = 0, *, threads: int | None = None
    ) -> list[list[str]]: ...
    @column_form()
    def chunk(
        self,
        texts: Any = None,
        max_tokens: Any = None,
        overlap: int = 0,
        *,
        threads: int | None = None,
        text: str | None = None,
    ) -> Any:
        """Slices of a text, or of each of several, that encode to at most `max_tokens` with special tokens.

        Cuts prefer the end of a paragraph, then of a sentence, a clause and a word. Each slice repeats up to
        `overlap` tokens of the one before; with none, the slices join up to the text.

        >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
        >>> tok.chunk("Saws! Saw saws!", 7)
        ['Saws! ', 'Saw saws!']
        """
        from wordsaw.tokenizer.chunks import Chunker

        texts = text if texts is None else texts  # its name in 0.1.0
        return Chunker(self.engine, self.split_special_tokens, max_tokens, overlap, threads).slices(texts)

    @overload
    def chunk_spans(  # type: ignore[overload-overlap]
        self, texts: str, max_tokens: int, overlap: int = 0, *, threads: int | None = None
    ) -> list[tuple[int, int]]: ...
    @overload
    def chunk_spans(
        self, texts: TextsLike, max_tokens: int, overlap: int = 0, *, threads: int | None = None
    ) -> list[list[tuple[int, int]]]: ...
    @column_form()
    def chunk_spans(
        self, texts: TextsLike, max_tokens: int, overlap: int = 0, *, threads: int | None = None
    ) -> Any:
        """The `(start, end)` in its text of each of the slices that `chunk` gives."""
        from wordsaw.tokenizer.chunks import Chunker

        return Chunker(self.engine, self.split_special_tokens, max_tokens, overlap, threads).spans(texts)

    def pad(
        self,
        encoded_inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        padding: Padding = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: SideName | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: Literal["np", "pt"] | None = None,
        verbose: bool = True,
    ) -> Batch:
        """Pad rows that are already encoded, given as a list of mappings or as a mapping of lists.

        >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
        >>> tok.pad([{"input_ids": [2, 5, 3]}, {"input_ids": [2, 3]}])
        {'input_ids': [[2, 5, 3], [2, 3, 0]], 'attention_mask': [[1, 1, 1], [1, 1, 0]]}
        """
        from wordsaw.batches.options import plan_of
        from wordsaw.batches.padding import pad_rows

        keywords = {
            "padding": padding,
            "truncation": False,
            "max_length": max_length,
            "pad_to_multiple_of": pad_to_multiple_of,
            "padding_side": padding_side,
            "return_attention_mask": return_attention_mask,
            "return_tensors": return_tensors,
            "verbose": verbose,
        }
        return pad_rows(encoded_inputs, plan_of(self.engine, self, keywords).options)

    def get_special_tokens_mask(
        self, token_ids_0: Iterable[int], token_ids_1: None = None, already_has_special_tokens: bool = True
    ) -> list[int]:
        """1 for each id of an encoded row that is a special token, and 0 for the others."""
        if token_ids_1 is not None or not already_has_special_tokens:
            raise ValueError(
                "this takes one encoded row. For texts, pass return_special_tokens_mask=True to a call."
            )
        special = set(self.all_special_ids)
        return [int(index(number) in special) for number in token_ids_0]

    # Ids to text.

    @overload
    def decode(
        self,
        token_ids: SupportsIndex | Iterable[SupportsIndex],
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> str: ...
    @overload
    def decode(
        self,
        token_ids: IdRows,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]: ...
    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> str | list[str]:
        """The text of the ids in a list, array or tensor. Rows of ids give a list of texts."""
        clean_up = clean_up_tokenization_spaces
        clean_up = self.clean_up_tokenization_spaces if clean_up is None else clean_up
        return self.engine.decoder.decode(token_ids, skip_special_tokens, clean_up)

    def batch_decode(
        self,
        sequences: IdRows,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        """The text of each row of ids in a list, array, tensor or `Ragged`. A null row gives None."""
        texts: str | list[str] = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces)
        if not isinstance(texts, str):
            return texts
        return [] if isinstance(sequences, Sized) and not len(sequences) else [texts]

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        """Join pieces as `decode` does."""
        return self.engine.join(tokens)

    # Tokens and their ids.

    @property
    def vocab_size(self) -> int:
        """The size of the vocabulary without added tokens. `len(tok)` counts those too."""
        return len(self.engine.vocab)

    def __len__(self) -> int:
        return self.engine.size

    def get_vocab(self) -> dict[str, int]:
        """A new mapping from all tokens, added ones too, to their ids."""
        engine = self.engine
        return engine.vocab.to_dict() | engine.added_ids

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {number: as_added(token) for number, token in sorted(self.engine.pipeline.added.items())}

    @property
    def added_tokens_encoder(self) -> dict[str, int]:
        return {token.content: number for number, token in sorted(self.engine.pipeline.added.items())}

    def get_added_vocab(self) -> dict[str, int]:
        return self.added_tokens_encoder

    @property
    def special_tokens_map(self) -> dict[str, str]:
        roles = self.engine.pipeline.roles
        return {role: roles[role] for role in (*ROLES, *roles) if role in roles}

    @property
    def extra_special_tokens(self) -> list[str]:
        return list(self.engine.pipeline.extra_special)

    @property
    def all_special_tokens(self) -> list[str]:
        return list(dict.fromkeys([*self.special_tokens_map.values(), *self.extra_special_tokens]))

    @property
    def all_special_ids(self) -> list[int]:
        return self.convert_tokens_to_ids(self.all_special_tokens)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        templates = self.engine.templates
        return (templates.pair if pair else templates.single).size

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]: ...
    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> int | list[int]:
        """The id of a token, or of each. A string that is no token gets the id of the unknown token."""
        engine = self.engine
        if isinstance(tokens, str):
            return engine.vocab.ids_of((tokens,), engine.known_ids, engine.unknown_id)[0]
        return engine.vocab.ids_of(tokens, engine.known_ids, engine.unknown_id)

    @overload
    def convert_ids_to_tokens(
        self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = False
    ) -> list[str]: ...
    @overload
    def convert_ids_to_tokens(self, ids: SupportsIndex, skip_special_tokens: bool = False) -> str: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> str | list[str]:
        """The token of an id, or of each id in a list, array or tensor."""
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if hasattr(ids, "__index__"):
            return tokens_of([ids], self.engine.tokens)[0]
        if skip_special_tokens:
            special = set(self.all_special_ids)
            ids = [number for number in ids if index(number) not in special]
        return tokens_of(ids, self.engine.tokens)

    def add_tokens(
        self, new_tokens: str | AddedToken | Iterable[str | AddedToken], special_tokens: bool = False
    ) -> int:
        """Have these tokens found in the text as they are, and return how many were added or changed.

        New ones get the ids after the highest, so the model's embeddings must grow to match.
        """
        if isinstance(new_tokens, str) or not isinstance(new_tokens, Iterable):
            new_tokens = [new_tokens]
        return self.change_tokens([as_added(token, special_tokens) for token in new_tokens], {})

    def add_special_tokens(
        self,
        special_tokens_dict: Mapping[str, str | AddedToken | Sequence[str | AddedToken]],
        replace_extra_special_tokens: bool = True,
    ) -> int:
        """Add tokens by role, as in `{"pad_token": "<pad>", "extra_special_tokens": ["<e1>", "<e2>"]}`.

        Return how many were added or changed. The ids round each text stay as they were loaded.
        """
        tokens, roles, extra = read_roles(special_tokens_dict, self.engine.pipeline.roles)
        return self.change_tokens(
            tokens, roles, extra, keep_extra=not (replace_extra_special_tokens and extra)
        )

    def change_tokens(
        self,
        tokens: list[AddedToken],
        roles: dict[str, str | None],
        extra: Iterable[str] = (),
        keep_extra: bool = True,
    ) -> int:
        """Add `tokens`, set or clear `roles`, and list `extra` special tokens, all at once and unchecked."""
        with CHANGING:
            engine = self.engine
            pipeline, changed = with_tokens(engine.pipeline, tokens, roles, extra, keep_extra)
            if pipeline != engine.pipeline:
                self.engine = Engine(pipeline, engine)
        return changed

    # Copies and pickles.

    def _attributes(self) -> dict[str, Any]:
        return {**vars(self), "split_special_tokens": self.split_special_tokens}

    def __getstate__(self) -> dict[str, Any]:
        pipeline = self.engine.pipeline.to_plain()
        return {"version": PICKLE_VERSION, "pipeline": pipeline, "attributes": self._attributes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_state" in state:  # 0.1.0 stored the engine among the attributes
            self.engine, attributes = state.pop("_state"), state
        else:
            attributes = checked_version(state, PICKLE_VERSION, "Tokenizer")["attributes"]
            self.engine = Engine(Pipeline.from_plain(state["pipeline"]))
        for name, value in attributes.items():
            setattr(self, name, value)

    def __copy__(self) -> Self:
        return self._twin(self._attributes())

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        from copy import deepcopy

        return self._twin(deepcopy(self._attributes(), memo))

    def _twin(self, attributes: dict[str, Any]) -> Self:
        twin = type(self).__new__(type(self))
        for name, value in {**attributes, "engine": self.engine}.items():
            setattr(twin, name, value)
        return twin

    def __repr__(self) -> str:
        source = f" {self.name_or_path!r}" if self.name_or_path else ""
        return f"<Tokenizer{source}, {len(self):,} tokens, {'uncased' if self.do_lower_case else 'cased'}>"
