"""The tokenizer classes of transformers that build their own WordPiece pipeline, and which one applies."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from wordsaw.scanner.pipeline import GENERIC
from wordsaw.scanner.templates import Templates, bert_templates, roberta_templates


class Family(NamedTuple):
    roles: Mapping[str, str]
    templates: Callable[[int, int], Templates] = bert_templates
    input_names: tuple[str, ...] = ("input_ids", "token_type_ids", "attention_mask")
    trims: bool = False  # its mask token takes up the space before it, and spans leave that out
    always_lower: bool = False  # it loses `do_lower_case` on the way to its base class
    keeps_file: bool = False  # of tokenizer.json it replaces only the template


NO_TYPES = ("input_ids", "attention_mask")
BERT = Family({f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")})
ENDS = {"bos_token": "<s>", "eos_token": "</s>"}
MPNET_ROLES = {"unk_token": "[UNK]", "sep_token": "</s>", "pad_token": "<pad>", "cls_token": "<s>"}
FAMILIES = {
    "BertTokenizer": BERT,
    "ConvBertTokenizer": BERT._replace(keeps_file=True),
    "DistilBertTokenizer": BERT._replace(input_names=NO_TYPES),
    "DPRContextEncoderTokenizer": BERT._replace(always_lower=True),
    "DPRQuestionEncoderTokenizer": BERT._replace(always_lower=True),
    "FunnelTokenizer": Family(
        ENDS | {role: f"<{role[:-6]}>" for role in BERT.roles},
        lambda cls, sep: bert_templates(cls, sep, 2),
        NO_TYPES,
    ),
    "MPNetTokenizer": Family(
        ENDS | MPNET_ROLES | {"mask_token": "<mask>"}, roberta_templates, NO_TYPES, trims=True
    ),
}
ALIASES = dict.fromkeys(
    [f"{name}Tokenizer" for name in ("Electra", "LayoutLM", "Lxmert", "MobileBert", "SqueezeBert")],
    "BertTokenizer",
) | dict.fromkeys(["PreTrainedTokenizer", "PythonBackend", "TokenizersBackend"], GENERIC)

BERT_TYPES = """align bark bert blip bros chinese_clip convbert distilbert electra ernie flava git
grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha nomic_bert qdqbert realm
retribert squeezebert tvp vilt visual_bert"""
CLASS_OF_TYPE = dict.fromkeys(BERT_TYPES.split(), "BertTokenizer") | {
    "dpr": "DPRQuestionEncoderTokenizer",
    "funnel": "FunnelTokenizer",
    "mpnet": "MPNetTokenizer",
    # These have a WordPiece vocabulary too, but split words or lay out inputs in their own ways.
    "bert-japanese": "BertJapaneseTokenizer",
    "layoutlmv2": "LayoutLMv2Tokenizer",
    "prophetnet": "ProphetNetTokenizer",
    "roc_bert": "RoCBertTokenizer",
    "roformer": "RoFormerTokenizer",
    "splinter": "SplinterTokenizer",
    "tapas": "TapasTokenizer",
}


def class_name(declared: str | None, model_type: str | None) -> str | None:
    """The class that `AutoTokenizer` picks, or None if the config files point to none."""
    if model_type == "modernbert":  # the reference overrules what these models declare
        return GENERIC
    if declared:
        name = declared.removesuffix("Fast")
        return ALIASES.get(name, name)
    return CLASS_OF_TYPE.get(model_type or "")
