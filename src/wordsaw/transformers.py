"""A tokenizer for transformers and sentence-transformers. Change the import, and keep the rest:

from wordsaw.transformers import AutoTokenizer
"""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple, Self

from wordsaw.batches.calls import encode_call
from wordsaw.batches.options import CallKeywords
from wordsaw.batches.outputs import UnevenRowsError
from wordsaw.extras import require
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.tokenizer.files.loading import OPTIONS
from wordsaw.tokenizer.tokenizer import CALL_DEFAULTS, Tokenizer

require("transformers", "transformers")

from tokenizers import AddedToken  # noqa: E402
from tokenizers.models import WordPiece  # noqa: E402
from transformers import BatchEncoding, PreTrainedTokenizerBase, TokenizersBackend  # noqa: E402

__all__ = ["AutoTokenizer"]

# transformers ignores a call's `truncation_side`, as it does any keyword that it does not know.
CALL_KEYWORDS = frozenset(CallKeywords.__annotations__) - {"truncation_side"}


class Model(NamedTuple):
    continuing_subword_prefix: str


class Backend(NamedTuple):
    """All that the pipelines read of a `tokenizers.Tokenizer`."""

    model: Model


class AutoTokenizer(TokenizersBackend):
    """A `PreTrainedTokenizerBase` round a `wordsaw.Tokenizer`, or round a vocabulary and options for one.

    The base class holds the roles of special tokens and the defaults of calls. `core` holds the rest.
    It derives from `TokenizersBackend` (once `PreTrainedTokenizerFast`) only because scripts that need
    offsets test for that class, and replaces the methods that it has from there.
    """

    model: Any = WordPiece
    vocab_files_names = {"vocab_file": "vocab.txt", "tokenizer_file": "tokenizer.json"}  # noqa: RUF012

    def __init__(self, vocab: Any = None, **options: Any) -> None:
        if not isinstance(vocab, Tokenizer):
            vocab = Tokenizer(vocab, **take(options, OPTIONS | {"vocab_file"}))
        self.core: Tokenizer = vocab
        vocab.add_tokens([token for _, token in sorted(options.pop("added_tokens_decoder", {}).items())])
        added = {token.content: token for token in self.added_tokens_decoder.values()}
        defaults = {
            **{
                name: getattr(vocab, name)
                for name in (*CALL_DEFAULTS, "name_or_path", "extra_special_tokens")
            },
            **{role: added.get(token, token) for role, token in vocab.special_tokens_map.items()},
        }
        PreTrainedTokenizerBase.__init__(self, **defaults | options)  # type: ignore[no-untyped-call]

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | os.PathLike[str], **options: Any
    ) -> Self:
        """Load as `wordsaw.Tokenizer.from_pretrained` does. Other options go to the base class."""
        files = ModelFiles(pretrained_model_name_or_path, **take(options, HUB_OPTIONS))
        options.pop("config", None)
        return cls(Tokenizer(files, **take(options, OPTIONS)), **carried_along(files) | options)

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
        for name in CALL_DEFAULTS:
            setattr(self.core, name, getattr(self, name))
        paths = self.core.save_pretrained(save_directory)
        config = Path(paths[0])
        more = {"processor_class": self._processor_class} if self._processor_class else {}
        more, templates = self.save_chat_templates(config.parent, more, None, save_jinja_files)
        if more:
            config.write_text(json.dumps(json.loads(config.read_bytes()) | more, indent=2))
        return (*paths, *templates)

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

    def _encoded(self, text: Any, text_pair: Any, options: dict[str, Any]) -> Any:
        result: Any = BatchEncoding()
        try:
            batch = encode_call(self.core.engine, self, text, text_pair, options)
        except UnevenRowsError:
            if options["return_tensors"] != "np":
                raise
            # For NumPy, transformers makes an array of arrays, and recipes for `datasets.map` rely on it.
            return self._encoded(text, text_pair, options | {"return_tensors": None}).convert_to_tensors("np")
        rows, inputs = batch.encodings.rows, batch.encodings.inputs
        result.data, result._encodings = dict(batch), batch.encodings
        result._n_sequences = 1 if inputs.second is None else batch.n_sequences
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
        return self.core.decode(
            ids, skip_special_tokens, self.clean_up_tokenization_spaces if clean_up is None else clean_up
        )

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return self.core.convert_tokens_to_string(tokens)

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        return self.core.convert_tokens_to_ids(tokens)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        return self.core.convert_ids_to_tokens(ids, skip_special_tokens)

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
        return {
            number: AddedToken(**token.fields()) for number, token in self.core.added_tokens_decoder.items()
        }

    @property
    def do_lower_case(self) -> bool:
        return self.core.do_lower_case

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        count = self.core.add_tokens(new_tokens, special_tokens)
        self._share_roles()
        return count

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)  # type: ignore[no-untyped-call]
        role = name.removesuffix("_ids").removesuffix("_id")
        if role in self.SPECIAL_TOKENS_ATTRIBUTES or role == "extra_special_tokens":
            self._share_roles()

    def _share_roles(self) -> None:
        roles = {role: getattr(self, role) for role in self.SPECIAL_TOKENS_ATTRIBUTES}
        self.core.change_tokens([], roles, self.extra_special_tokens, keep_extra=False)

    @property
    def _tokenizer(self) -> Backend:  # type: ignore[override]
        return Backend(Model(self.core.engine.pipeline.model.prefix))

    def __getstate__(self) -> dict[str, Any]:
        return {
            **self.__dict__,
            "deprecation_warnings": {},
        }  # `datasets` hashes this, so no call may change it


def carried_along(files: ModelFiles) -> dict[str, Any]:
    """What the files hold that decides no id, but that transformers expects its tokenizers to keep."""
    found = take(dict(files.json("tokenizer_config.json")), {"chat_template", "processor_class"})
    if default := files.find("chat_template.jinja"):
        others = Path(default).parent.glob("additional_chat_templates/*.jinja")
        templates = {path.stem: path.read_text("utf-8") for path in others}
        text = Path(default).read_text("utf-8")
        found["chat_template"] = {"default": text, **templates} if templates else text
    return found


def take(options: dict[str, Any], names: Any) -> dict[str, Any]:
    """Remove the options that have one of the `names`, and return them."""
    return {name: options.pop(name) for name in list(options) if name in names}
