"""A tokenizer as data, in the terms of tokenizer.json."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.decoding.steps import DecoderStep, WordPieceDecoder, read_decoder, write_decoder
from wordsaw.scanner.json_fields import Fields, UnsupportedTokenizerError
from wordsaw.scanner.splitters import BertSplit, Splitter, WhitespaceSplit, read_splitters, write_splitters
from wordsaw.scanner.subwords import SubwordModel, model_from_plain, model_to_plain
from wordsaw.scanner.templates import Templates, read_templates
from wordsaw.unicode.rules import Switches
from wordsaw.unicode.steps import BertNormalizer, Lowercase, Step, read_steps, write_steps

#: The class of transformers that takes its whole pipeline from tokenizer.json.
GENERIC = "PreTrainedTokenizerFast"
BESIDE_THE_FILE = ("roles", "extra_special", "never_split", "tokenizer_class")


class Pipeline(NamedTuple):
    """All that decides which ids a text gets, and which text ids get. Nothing in it changes once it is made.

    Loading and training make one. Saving, pickling, the fingerprint and the `Engine` read it.
    """

    normalizers: tuple[Step, ...]
    splitters: tuple[Splitter, ...]
    model: SubwordModel
    templates: Templates = Templates()
    decoder: DecoderStep = WordPieceDecoder()
    added: Mapping[int, AddedToken] = {}
    roles: Mapping[str, str] = {}  # such as {"pad_token": "[PAD]"}
    extra_special: tuple[str, ...] = ()  # special tokens that have no role
    never_split: tuple[str, ...] = ()
    tokenizer_class: str = GENERIC

    @property
    def switches(self) -> Switches | None:
        """BERT's steps, if this pipeline normalises and splits with no others."""
        if self.splitters not in ((BertSplit(),), (WhitespaceSplit(),)):
            return None
        punctuation = self.splitters == (BertSplit(),)
        match self.normalizers:
            case () | (Lowercase(),):
                return Switches(False, bool(self.normalizers), False, False, punctuation)
            case (BertNormalizer() as bert,):
                flags = bert.clean_text, bert.lowercase, bert.strips_accents, bert.handle_chinese_chars
                return Switches(*flags, punctuation)
        return None

    @property
    def lowers_case(self) -> bool:
        return any(step == Lowercase() or getattr(step, "lowercase", False) for step in self.normalizers)

    def steps_to_json(self, token_of: Callable[[int], str | None]) -> dict[str, Any]:
        """The content of tokenizer.json, but for its `model`."""
        return {
            "added_tokens": [
                {"id": number, **token.fields()} for number, token in sorted(self.added.items())
            ],
            "normalizer": write_steps(self.normalizers),
            "pre_tokenizer": write_splitters(self.splitters),
            "post_processor": self.templates.to_json(token_of),
            "decoder": write_decoder(self.decoder),
        }

    def to_plain(self) -> dict[str, Any]:
        """All of it, in the built-in types that a pickle holds."""
        beside = {name: getattr(self, name) for name in BESIDE_THE_FILE}
        return self.steps_to_json(lambda _: None) | {"model": model_to_plain(self.model)} | beside

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Pipeline":
        file = Fields(plain, "the pickle")
        added = {item.get("id", int): item.token() for item in file.children("added_tokens")}
        beside = {name: plain[name] for name in BESIDE_THE_FILE}
        return read_pipeline(file, model_from_plain(plain["model"]))._replace(added=added, **beside)


def bert_steps(switches: Switches) -> tuple[tuple[Step, ...], tuple[Splitter, ...]]:
    """The normalisers and splitters that have these `switches`."""
    accents = None if switches.strip_accents == switches.lower_case else switches.strip_accents
    normalizer = BertNormalizer(switches.clean_text, switches.chinese_chars, accents, switches.lower_case)
    return (normalizer,), (BertSplit() if switches.split_punctuation else WhitespaceSplit(),)


def read_normalizers(file: Fields) -> tuple[Step, ...]:
    try:
        return read_steps(file.content.get("normalizer"))
    except ValueError as error:
        raise UnsupportedTokenizerError(f"{file.origin}: {error}") from None


def read_pipeline(file: Fields, model: SubwordModel) -> Pipeline:
    """The steps of a tokenizer.json round its `model`. The added tokens are left to the caller."""
    return Pipeline(
        read_normalizers(file), read_splitters(file), model, read_templates(file), read_decoder(file)
    )
