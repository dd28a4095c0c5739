"""A tokenizer for transformers and sentence-transformers. Change the import, and keep the rest:

from wordsaw.transformers import AutoTokenizer
"""

import copy
import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from wordsaw.advice import OptionError
from wordsaw.batches.batch import BatchEncodings
from wordsaw.batches.calls import encode_call
from wordsaw.batches.options import CallKeywords
from wordsaw.batches.outputs import UnevenRowsError
from wordsaw.extras import require
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.scanner.added_tokens import ROLES
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.json_fields import UnsupportedTokenizerError, checked_version, refuse
from wordsaw.tokenizer.files.bert_steps import UnknownCasingError
from wordsaw.tokenizer.files.loading import OPTIONS
from wordsaw.tokenizer.files.saving import tokenizer_json
from wordsaw.tokenizer.tokenizer import CALL_DEFAULTS, Tokenizer
from wordsaw.transformers.attributes import Backend, added_tokens, carried_along, plain, stated_switches

require("transformers", "transformers")

import tokenizers  # noqa: E402
import transformers  # noqa: E402
from transformers import BatchEncoding, PreTrainedTokenizerBase, PreTrainedTokenizerFast  # noqa: E402

__all__ = ["AutoTokenizer"]

# transformers ignores a call's `truncation_side`, as it does any keyword that it does not know.
CALL_KEYWORDS = frozenset(CallKeywords.__annotations__) - {"truncation_side"}
# Options of transformers' `from_pretrained` that change the ids, and that only it can follow.
FOREIGN_OPTIONS = {
    *("add_bos_token", "add_eos_token", "tokenizer_type"),
    *("gguf_file", "merges_file", "tokenizer_file", "vocab_file"),
}
# The list of special tokens that have no role. transformers 5 renamed it.
EXTRA = "additional_special_tokens" if transformers.__version__.startswith("4.") else "extra_special_tokens"
PICKLE_VERSION = 1
# The attributes that a pickle leaves out, since the core has them or they differ between versions.
REBUILT = {
    *("core", "chunk", "chunk_spans", "count", "encode_batch", "words"),
    *("SPECIAL_TOKENS_ATTRIBUTES", "_special_tokens_map", "_extra_special_tokens", "extra_special_tokens"),
    "deprecation_warnings",  # `datasets` hashes the pickle, so no call may change it
}


class AutoTokenizer(PreTrainedTokenizerFast):
    """A `PreTrainedTokenizerBase` round a `wordsaw.Tokenizer`, or round a vocabulary and options for one.

    The base class holds the roles of special tokens and the defaults of calls, and `core` is told of each
    change. It derives from `PreTrainedTokenizerFast` only because scripts that need offsets test for that
    class, and replaces the methods that it has from there.
    """

    __wordsaw_column__ = "encode_batch"
    model: Any = tokenizers.models.WordPiece  # what a bare vocabulary is taken for
    vocab_files_names = {"vocab_file": "vocab.txt", "tokenizer_file": "tokenizer.json"}  # noqa: RUF012

    def __init__(self, vocab: Any = None, **options: Any) -> None:
        if isinstance(vocab, Tokenizer):
            core = copy.copy(vocab)
        else:
            core = Tokenizer(vocab, **take(options, OPTIONS | {"vocab_file"}))
        core.add_tokens([token for _, token in sorted(options.pop("added_tokens_decoder", {}).items())])
        added = {token.content: token for token in added_tokens(core).values()}
        roles = {role: added.get(token, token) for role, token in core.special_tokens_map.items()}
        switches = stated_switches(core.engine.pipeline)
        defaults = {name: getattr(core, name) for name in (*CALL_DEFAULTS, "name_or_path")}
        defaults |= {EXTRA: core.extra_special_tokens} | take(roles, ROLES) | switches
        PreTrainedTokenizerBase.__init__(self, **defaults | options)  # type: ignore[no-untyped-call]
        self._set_model_specific_special_tokens(roles)
        vars(self).update(switches)
        self.core = core
        self.encode_batch, self.count, self.words = core.encode_batch, core.count, core.words
        self.chunk, self.chunk_spans = core.chunk, core.chunk_spans
        self._share_settings()

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | os.PathLike[str], **options: Any
    ) -> Self | PreTrainedTokenizerBase:
        """Load as `wordsaw.Tokenizer.from_pretrained` does. Other options go to the base class.

        For a tokenizer that wordsaw refuses, return transformers' own, and log one line that says so.
        """
        rest = {name: value for name, value in options.items() if name != "config"}
        try:
            for name in FOREIGN_OPTIONS.intersection(name for name in rest if rest[name] is not None):
                refuse("an option", name)
            files = ModelFiles(pretrained_model_name_or_path, **take(rest, HUB_OPTIONS))
            core = Tokenizer(files, **take(rest, OPTIONS))
        except UnknownCasingError:
            raise  # transformers has no more to go on
        except (UnsupportedTokenizerError, OptionError) as error:
            logging.getLogger("wordsaw").warning("wordsaw falls back on transformers' tokenizer: %s", error)
        else:
            return cls(core, **carried_along(files) | rest)
        own: Any = transformers.AutoTokenizer.from_pretrained(pretrained_model_name_or_path, **options)
        return own  # type: ignore[no-any-return]

    def save_pretrained(  # type: ignore[override]
        self,
        save_directory: str | os.PathLike[str],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        save_jinja_files: bool = True,
        **ignored: Any,
    ) -> tuple[str, ...]:
        """Write the standard files under the standard class name, so that they load without wordsaw."""
        if filename_prefix or push_to_hub:
            raise ValueError(
                "save_pretrained only writes the standard files. To upload them, call push_to_hub."
            )
        paths = self.core.save_pretrained(save_directory)
        config = Path(paths[0])
        more = {"processor_class": self._processor_class} if self._processor_class else {}
        more, templates = self.save_chat_templates(config.parent, more, None, save_jinja_files)
        if more:
            config.write_text(json.dumps(json.loads(config.read_bytes()) | more, indent=2))
        return (*paths, *templates)

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> Any:
        """Write the vocabulary alone, such as vocab.txt or vocab.json and merges.txt. Return the paths."""
        os.makedirs(save_directory, exist_ok=True)
        model = tokenizers.Tokenizer.from_str(json.dumps(tokenizer_json(self.engine))).model
        return tuple(model.save(os.fspath(save_directory), filename_prefix))

    def train_new_from_iterator(  # type: ignore[override]
        self,
        text_iterator: Iterable[Any],
        vocab_size: int,
        length: int | None = None,
        new_special_tokens: list[Any] | None = None,
        special_tokens_map: dict[str, str] | None = None,
        show_progress: bool = False,
    ) -> Self:
        """A tokenizer like this one, with a WordPiece vocabulary learnt from texts or from lists of texts."""
        from wordsaw.training.pipelines import trained

        core = copy.copy(self.core)
        core.add_special_tokens({"extra_special_tokens": new_special_tokens or []}, False)
        core.engine = Engine(
            trained(core.engine, text_iterator, vocab_size, None, None, special_tokens_map or {})
        )
        return type(self)(core, chat_template=self.chat_template, processor_class=self._processor_class)

    # Encoding. The base class takes longer over the options than the engine takes over a sentence, so plain
    # calls pass it by.

    def __call__(self, text: Any = None, text_pair: Any = None, *more: Any, **options: Any) -> Any:
        if more or text is None or not CALL_KEYWORDS.issuperset(options):
            return super().__call__(text, text_pair, *more, **options)
        return self._encoded(text, text_pair, options)

    def _encode_plus(  # type: ignore[override]
        self,
        text: Any,
        text_pair: Any = None,
        padding_strategy: Any = False,
        truncation_strategy: Any = False,
        **options: Any,
    ) -> Any:
        options.update(padding=padding_strategy, truncation=truncation_strategy)
        return self._encoded(text, text_pair, take(options, CALL_KEYWORDS))

    def _batch_encode_plus(self, batch_text_or_text_pairs: Any, **options: Any) -> Any:
        """How transformers 4 hands over several texts."""
        return self._encode_plus(batch_text_or_text_pairs, **options)

    def _encoded(self, text: Any, text_pair: Any, options: dict[str, Any]) -> Any:
        try:
            batch = encode_call(self.core.engine, self, text, text_pair, options)
        except UnevenRowsError:
            if options["return_tensors"] != "np":
                raise
            # For NumPy, transformers makes an array of arrays, and recipes for `datasets.map` rely on it.
            return self._encoded(text, text_pair, options | {"return_tensors": None}).convert_to_tensors("np")
        rows, engine, inputs = batch.source
        encodings: Any = BatchEncodings(rows, engine, inputs)
        sequences = 1 if inputs.second is None else batch.n_sequences
        result = BatchEncoding(None, encodings, n_sequences=sequences)
        result.data = dict(batch)  # which the constructor would copy key by key
        if rows.longest > self.model_max_length:
            self._warn_of_length(rows.longest, options)
        return result

    def _warn_of_length(self, length: int, options: dict[str, Any]) -> None:
        ids: Any = range(length)
        self._eventual_warn_about_too_long_sequence(
            ids, options.get("max_length"), options.get("verbose", True)
        )

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, *more: Any, **options: Any
    ) -> Any:
        if more or options or text_pair is not None or not isinstance(text, str):
            return super().encode(text, text_pair, add_special_tokens, *more, **options)
        ids = self.core.engine.encode(text, add_special_tokens, self.split_special_tokens)
        if len(ids) > self.model_max_length:
            self._warn_of_length(len(ids), options)
        return ids

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> Any:
        if options or pair is not None or not isinstance(text, str) or self.core.engine.respelled_ids:
            return self._encode_plus(text, pair, add_special_tokens=add_special_tokens, **options).tokens()
        return self.core.convert_ids_to_tokens(self.encode(text, None, add_special_tokens))

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return self.core.num_special_tokens_to_add(pair)

    def build_inputs_with_special_tokens(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        templates = self.engine.templates
        return (templates.single if token_ids_1 is None else templates.pair).frame(
            token_ids_0, token_ids_1 or ()
        )

    def create_token_type_ids_from_sequences(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        template = self.engine.templates.single if token_ids_1 is None else self.engine.templates.pair
        return template.types(len(token_ids_0), len(token_ids_1 or ()))

    # Decoding.

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **ignored: Any,
    ) -> Any:
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        clean_up = clean_up_tokenization_spaces
        clean_up = self.clean_up_tokenization_spaces if clean_up is None else clean_up
        try:
            return self.core.decode(ids, skip_special_tokens, clean_up)
        except ValueError:  # transformers skips ids beyond the vocabulary, which a model may give
            known = [id for id in (ids if isinstance(ids, list) else [ids]) if id < len(self.engine.tokens)]
            return self.core.decode(known, skip_special_tokens, clean_up)

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return self.core.convert_tokens_to_string(tokens)

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        return self.core.convert_tokens_to_ids(tokens)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        return self.core.convert_ids_to_tokens(ids, skip_special_tokens)

    _convert_token_to_id_with_added_voc = _convert_token_to_id = convert_tokens_to_ids  # type: ignore[assignment]
    _convert_id_to_token = convert_ids_to_tokens  # type: ignore[assignment]

    # The vocabulary.

    def __len__(self) -> int:
        return len(self.core)

    @property
    def vocab_size(self) -> int:
        return self.core.vocab_size

    def get_vocab(self) -> dict[str, int]:
        return self.core.get_vocab()

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        return added_tokens(self.core)

    @property
    def engine(self) -> Engine:
        return self.core.engine

    @property
    def fingerprint(self) -> str:
        return self.core.fingerprint

    @property
    def _tokenizer(self) -> Backend:  # type: ignore[override]
        return Backend(getattr(self.engine.pipeline.model, "prefix", None))

    # Changes and pickles.

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        count = self.core.add_tokens(new_tokens, special_tokens)
        self._share_settings()
        return count

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)  # type: ignore[no-untyped-call]
        setting = name.removesuffix("_ids").removesuffix("_id")
        if "core" in vars(self) and setting in (*self.SPECIAL_TOKENS_ATTRIBUTES, EXTRA, *CALL_DEFAULTS):
            self._share_settings()

    def _share_settings(self) -> None:
        for name in CALL_DEFAULTS:
            setattr(self.core, name, getattr(self, name))
        roles = {role: getattr(self, role) for role in self.SPECIAL_TOKENS_ATTRIBUTES if role != EXTRA}
        self.core.change_tokens([], roles, getattr(self, EXTRA) or (), keep_extra=False)

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name not in REBUILT}
        attributes["init_kwargs"] = {name: plain(value) for name, value in self.init_kwargs.items()}
        return {"version": PICKLE_VERSION, "core": self.core, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """0.1.0 stored the attributes bare."""
        attributes = state
        if "attributes" in state:
            attributes = checked_version(state, PICKLE_VERSION, "AutoTokenizer")["attributes"]
        AutoTokenizer.__init__(self, state["core"])
        vars(self).update({name: value for name, value in attributes.items() if name not in REBUILT})
        self._share_settings()


def take(options: dict[str, Any], names: Any) -> dict[str, Any]:
    """Remove the options that have one of the `names`, and return them."""
    return {name: options.pop(name) for name in list(options) if name in names}
