"""Reads the pipeline in a tokenizer.json, and refuses by name each step that the engine cannot reproduce."""

from typing import Any, NoReturn

from wordsaw.scanner.engine import Switches
from wordsaw.scanner.settings import Settings, Template
from wordsaw.tokenizer.files.families import bert_templates, roberta_templates
from wordsaw.tokenizer.files.json_fields import LISTS, Fields
from wordsaw.tokenizer.vocabulary import ID_LIMIT, check_ids


def refuse(origin: str, what: str) -> NoReturn:
    raise ValueError(
        f"{origin} is {what}, which wordsaw cannot reproduce exactly: it runs BERT-style WordPiece only. "
        "Load this model with transformers."
    )


def read_vocab_entry(file: Fields) -> dict[str, int]:
    if "model" not in file.content:
        raise ValueError(f"{file.origin} has no 'model', so it is no tokenizer.json")
    model = file.child("model")
    kind = model.get("type", str, None) or _kind_of_untyped(model)
    if kind != "WordPiece":
        refuse(model.origin, kind)
    return check_ids(model.get("vocab", dict), file.origin)


def _kind_of_untyped(model: Fields) -> str:
    """Older files leave out the model's type."""
    if "merges" in model.content:
        return "BPE"
    if isinstance(model.content.get("vocab"), list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model.content else "WordLevel"


def read_pipeline(file: Fields, vocab: dict[str, int]) -> Settings:
    """The file's settings, but for its added tokens."""
    model, decoder = file.child("model"), _step(file, "decoder", "decoders")
    if decoder.content and decoder.get("type", str) != "WordPiece":
        refuse(decoder.origin, decoder.get("type", str))
    return Settings(
        vocab,
        read_switches(file),
        model.get("unk_token", str),
        added={},
        roles={},
        prefix=model.get("continuing_subword_prefix", str),
        max_word=model.get("max_input_chars_per_word", int),
        decoder_prefix=decoder.get("prefix", str, None),
        decoder_cleanup=decoder.get("cleanup", bool, False),
        **_read_processor(_step(file, "post_processor", "processors")),
    )


def _step(file: Fields, key: str, members_key: str) -> Fields:
    """One step of the pipeline. A sequence of one step, or of none, counts as that."""
    step = file.child(key)
    if step.content.get("type") != "Sequence":
        return step
    members = step.children(members_key)
    if len(members) > 1:
        refuse(step.origin, "a Sequence of " + ", ".join(member.get("type", str) for member in members))
    return Fields(members[0].content if members else {}, step.origin)


def read_switches(file: Fields) -> Switches:
    splitter = _step(file, "pre_tokenizer", "pretokenizers")
    splits = splitter.get("type", str, "absent")
    if splits not in ("BertPreTokenizer", "WhitespaceSplit"):
        refuse(splitter.origin, splits)
    normalizer = _step(file, "normalizer", "normalizers")
    kind = normalizer.get("type", str, "BertNormalizer") if normalizer.content else None
    if kind not in (None, "Lowercase", "BertNormalizer"):
        refuse(normalizer.origin, str(kind))
    bert = kind == "BertNormalizer"
    lower_case = normalizer.get("lowercase", bool) if bert else kind == "Lowercase"
    return Switches(
        clean_text=bert and normalizer.get("clean_text", bool),
        lower_case=lower_case,
        strip_accents=bert and normalizer.get("strip_accents", bool, lower_case),
        chinese_chars=bert and normalizer.get("handle_chinese_chars", bool),
        split_punctuation=splits == "BertPreTokenizer",
    )


def _read_processor(processor: Fields) -> dict[str, Any]:
    if not processor.content:
        return {}
    kind = processor.get("type", str)
    if kind == "TemplateProcessing":
        return {"single": _read_template(processor, "single"), "pair": _read_template(processor, "pair")}
    if kind not in ("BertProcessing", "RobertaProcessing"):
        refuse(processor.origin, kind)
    cls, sep = (_ids(processor, processor.get(role, LISTS)[1:2] or [None])[0] for role in ("cls", "sep"))
    single, pair = bert_templates(cls, sep) if kind == "BertProcessing" else roberta_templates(cls, sep)
    trims = kind == "RobertaProcessing" and processor.get("trim_offsets", bool)
    keeps = trims and processor.get("add_prefix_space", bool)
    return {"single": single, "pair": pair, "trim_offsets": trims, "keep_first_space": keeps}


def _read_template(processor: Fields, key: str) -> Template:
    gaps: list[tuple[list[int], list[int]]] = [([], [])]  # the ids and types before, between and after texts
    texts, text_types = [], []
    for item in processor.children(key):
        piece = item.child("Sequence" if "Sequence" in item.content else "SpecialToken")
        name, (type_id,) = piece.get("id", str), _ids(piece, [piece.get("type_id", int)])
        if "Sequence" in item.content:
            texts.append(name)
            text_types.append(type_id)
            gaps.append(([], []))
        else:
            ids = _ids(processor, processor.child("special_tokens").child(name).get("ids", LISTS))
            gaps[-1][0].extend(ids)
            gaps[-1][1].extend([type_id] * len(ids))
    if texts != (["A"] if key == "single" else ["A", "B"]):
        refuse(f"{processor.origin}: {key}", f"a template with the texts {texts}")
    before, between, after = gaps if key == "pair" else (gaps[0], ([], []), gaps[1])
    parts: list[Any] = [tuple(gap[column]) for column in (0, 1) for gap in (before, between, after)]
    return Template(*parts, *text_types)


def _ids(owner: Fields, ids: list[Any]) -> list[int]:
    for number in ids:
        if type(number) is not int or not 0 <= number < ID_LIMIT:
            raise ValueError(f"{owner.origin} has {number!r:.40} where an id belongs")
    return ids
