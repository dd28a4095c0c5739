"""Finds out which class a model's tokenizer has, and reads the file that holds its vocabulary."""

import os
from typing import Any, NamedTuple

from wordsaw.advice import OptionError
from wordsaw.hub import ModelFiles
from wordsaw.scanner.json_fields import Fields, UnsupportedTokenizerError, refuse
from wordsaw.scanner.pipeline import GENERIC, read_normalizers
from wordsaw.scanner.subwords import BPE, SubwordModel, Unigram, WordPiece, unigram_of
from wordsaw.scanner.vocabulary._kernel import TokenList
from wordsaw.tokenizer.files import formats
from wordsaw.tokenizer.files.families import FAMILIES, Family, class_name
from wordsaw.unicode.steps import Precompiled

NOTHING = Fields({}, "")
#: The files that stand in for tokenizer.json, by the kind of model.
OLDER_FILES = {
    WordPiece: ("vocab.txt",),
    BPE: ("vocab.json",),
    Unigram: ("sentencepiece.bpe.model", "spiece.model", "spm.model"),
}


class Found(NamedTuple):
    """What was found of a model. `origin` names the source of its vocabulary."""

    model: SubwordModel
    origin: str
    tokenizer_class: str | None = None
    file: Fields = NOTHING  # tokenizer.json
    config: Fields = NOTHING  # tokenizer_config.json
    files: ModelFiles | None = None
    charsmap: Precompiled | None = None
    controls: tuple[str, ...] | None = None  # the control pieces of a SentencePiece model

    @property
    def class_name(self) -> str:
        return self.tokenizer_class or "BertTokenizer"

    @property
    def family(self) -> Family | None:
        return FAMILIES.get(self.class_name)

    @property
    def follows_file(self) -> bool:
        """Whether the steps and added tokens are those of tokenizer.json, not built by the class."""
        return self.family is None or (self.family.keeps_file and bool(self.file.content))


def find(source: Any, options: Fields) -> Found:
    """`source` is a path, a model's files, or a WordPiece vocabulary itself."""
    if isinstance(source, (str, os.PathLike)):
        if not os.path.exists(source):
            raise FileNotFoundError(
                f"there is no file {os.fspath(source)!r}. For a name on the Hub, use from_pretrained."
            )
        source = ModelFiles(source)
    if isinstance(source, ModelFiles):
        found = _find_in(source, options)
    else:
        name = _checked(class_name(options.get("tokenizer_class", str, None), None), "the options")
        found = Found(
            WordPiece(formats.copy_vocab(source)), "the vocabulary", None if name == GENERIC else name
        )
    if found.family and not isinstance(found.model, found.family.kind):
        raise _mismatch(found.origin, type(found.model), found.class_name, bool(found.file.content))
    return found


def _find_in(files: ModelFiles, options: Fields) -> Found:
    config = Fields(files.json("tokenizer_config.json"), files.find("tokenizer_config.json") or "")
    architecture = Fields(files.json("config.json"), files.find("config.json") or "")
    declared = config.get("tokenizer_class", str, None) or architecture.get("tokenizer_class", str, None)
    model_type = architecture.get("model_type", str, None)
    chosen = options.get("tokenizer_class", str, None)
    name = _checked(class_name(chosen, None) if chosen else class_name(declared, model_type), files.name)
    family = FAMILIES.get(name or "")
    path = files.file or files.find("tokenizer.json") or _older_file(files, family)
    kind = _kind_of(path, files)
    if kind is None:
        file, model = formats.read_tokenizer_json(path)
        if not name and model_type and not isinstance(model, WordPiece):  # its class may have other steps
            _checked(f"that of the model type {model_type!r}", files.name)
        charsmaps = read_normalizers(file) if family and family.kind is Unigram else ()
        charsmap = next((step for step in charsmaps if isinstance(step, Precompiled)), None)
        return Found(model, path, name or GENERIC, file, config, files, charsmap)
    if not name and model_type:
        _checked(f"that of the model type {model_type!r}", files.name)
    if family and family.kind is not kind:
        raise _mismatch(path, kind, name or "", False)
    if kind is WordPiece:
        return Found(
            WordPiece(formats.read_vocab(path)), path, name if family else None, NOTHING, config, files
        )
    if not family:
        classes = [f"tokenizer_class={name!r}" for name, each in FAMILIES.items() if each.kind is kind]
        raise OptionError(f"nothing says which tokenizer {path} belongs to. Pass {' or '.join(classes)}.")
    if kind is BPE:
        pair = [files.find(part) or _missing(files, part) for part in ("vocab.json", "merges.txt")]
        return Found(formats.read_vocab_and_merges(*pair), pair[0], name, NOTHING, config, files)
    pieces = formats.read_sentencepiece(path)
    tokens, scores = family.arranged(pieces.tokens, pieces.scores, config, options)
    charsmap = Precompiled(pieces.charsmap) if pieces.charsmap else None
    model = unigram_of(TokenList(tokens), scores, 0, path)
    return Found(model, path, name, NOTHING, config, files, charsmap, tuple(pieces.controls))


def _older_file(files: ModelFiles, family: Family | None) -> str:
    names = OLDER_FILES[family.kind] if family else [name for each in OLDER_FILES.values() for name in each]
    return next(filter(None, map(files.find, names)), None) or _missing(files, "tokenizer.json", *names)


def _missing(files: ModelFiles, *names: str) -> str:
    where = "in the Hub's cache, and downloads are turned off" if files.offline else "there"
    raise FileNotFoundError(f"cannot load {files.name!r}: no {' or '.join(names)} is {where}.")


def _kind_of(path: str, files: ModelFiles) -> type | None:
    """The kind of model in a file, going by its name. None stands for tokenizer.json, which says."""
    name = os.path.basename(path).lower()
    if name == "merges.txt" or (name == "vocab.json" and (not files.file or files.find("merges.txt"))):
        return BPE
    return None if name.endswith(".json") else Unigram if name.endswith(".model") else WordPiece


def _checked(name: str | None, origin: str) -> str | None:
    if name and name != GENERIC and name not in FAMILIES:
        refuse(f"the tokenizer of {origin}", name)
    return name


def _mismatch(origin: str, kind: type, name: str, has_steps: bool) -> UnsupportedTokenizerError:
    fix = f"To follow the file, pass tokenizer_class={GENERIC!r}." if has_steps else "Check tokenizer_class."
    return UnsupportedTokenizerError(
        f"{origin} holds {kind.__name__}, which the model's class cannot reproduce: {name} runs "
        f"{FAMILIES[name].kind.__name__}. {fix}"
    )
