"""The tokenizer classes of transformers that build their own pipeline, and which one applies."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from wordsaw.scanner.decoding.steps import ByteLevelDecoder, DecoderStep, MetaspaceDecoder
from wordsaw.scanner.json_fields import Fields
from wordsaw.scanner.pipeline import GENERIC
from wordsaw.scanner.splitters import ByteLevel, Metaspace, Punctuation, Splitter, WhitespaceSplit
from wordsaw.scanner.subwords import BPE, Unigram, WordPiece
from wordsaw.scanner.templates import Template, Templates, bert_templates, roberta_templates
from wordsaw.unicode.steps import Lowercase, NormalForm, Precompiled, Replace, Step, Strip, StripAccents

ClassFlags: TypeAlias = Mapping[str, bool]
IdOfRole: TypeAlias = Callable[[str], int]
ClassSteps: TypeAlias = tuple[tuple[Step, ...], tuple[Splitter, ...], DecoderStep]


def byte_level_steps(flags: ClassFlags, charsmap: Precompiled | None) -> ClassSteps:
    return (), (ByteLevel(flags["add_prefix_space"]),), ByteLevelDecoder()


def sentencepiece_steps(flags: ClassFlags, charsmap: Precompiled | None) -> ClassSteps:
    scheme = "always" if flags.get("add_prefix_space", True) else "never"
    splitters = WhitespaceSplit(), Metaspace("▁", scheme)
    return (charsmap,) if charsmap else (), splitters, MetaspaceDecoder("▁", scheme)


def albert_steps(flags: ClassFlags, charsmap: Precompiled | None) -> ClassSteps:
    mapping, splitters, decoder = sentencepiece_steps(flags, charsmap)
    accents = () if flags["keep_accents"] else (NormalForm("NFKD"), StripAccents())
    case = (Lowercase(),) * flags["do_lower_case"]
    return (Replace("``", '"'), Replace("''", '"'), *accents, *case, *mapping), splitters, decoder


def deberta_steps(flags: ClassFlags, charsmap: Precompiled | None) -> ClassSteps:
    spaces: tuple[Step, ...] = Replace(r"\s{2,}|[\n\r\t]", " ", True), NormalForm("NFC"), Strip(False, True)
    if charsmap:
        spaces = charsmap, Strip(False, True), Replace(" {2,}", " ", True)
    scheme = "always" if flags["add_prefix_space"] else "first"
    splitters = *(Punctuation(),) * flags["split_by_punct"], Metaspace("▁", scheme)
    return (*(Lowercase(),) * flags["do_lower_case"], *spaces), splitters, MetaspaceDecoder("▁", scheme)


def like_bert(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    return bert_templates(id_of("cls_token"), id_of("sep_token"))


def like_funnel(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    return bert_templates(id_of("cls_token"), id_of("sep_token"), cls_type=2)


def like_roberta(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    trims = flags.get("trim_offsets", True)
    templates = roberta_templates(id_of("cls_token"), id_of("sep_token"))
    return templates._replace(
        trim_offsets=trims, keep_first_space=trims and flags.get("add_prefix_space", False)
    )


def like_xlm_roberta(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    return roberta_templates(id_of("bos_token"), id_of("eos_token"))._replace(roberta=False)


def like_t5(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    end = (id_of("eos_token"),)
    return Templates(Template((), (), end, (), (), (0,)), Template((), end, end, (), (0,), (0,), 0, 0))


def like_gpt2(id_of: IdOfRole, flags: ClassFlags) -> Templates:
    start, end = ((id_of(f"{role}_token"),) if flags[f"add_{role}_token"] else () for role in ("bos", "eos"))
    starts, ends = len(start), len(end)
    single = Template(start, (), end, (0,) * starts, (), (0,) * ends)
    pair = Template(start, end + start, end, (0,) * starts, (0,) * ends + (1,) * starts, (1,) * ends)
    return Templates(single, pair)


NO_TYPES = ("input_ids", "attention_mask")


class Family(NamedTuple):
    roles: Mapping[str, str]
    templates: Callable[[IdOfRole, ClassFlags], Templates] = like_bert
    input_names: tuple[str, ...] = NO_TYPES
    kind: type = WordPiece
    steps: Callable[[ClassFlags, Precompiled | None], ClassSteps] | None = None  # None stands for BERT's
    #: The options of `steps` and `templates`, with their defaults.
    flags: ClassFlags = {}  # noqa: RUF012
    extra_special: tuple[str, ...] = ()
    strips_mask: bool = False  # its mask token takes up the space before it
    always_lower: bool = False  # it loses `do_lower_case` on the way to its base class
    keeps_file: bool = False  # of tokenizer.json it replaces only the template
    keeps_template: bool = False  # of tokenizer.json it keeps the template
    unknown_id: int = 0  # for Unigram
    seeks_unknown: bool = False  # that id counts only if no piece is the unknown token
    #: It puts these roles or tokens in place of the first pieces of a `.model`, and the mask at the end.
    first_pieces: tuple[str, ...] = ()
    replaced_pieces: int = 0
    has_sentinels: bool = False  # T5's `<extra_id_0>` and so on

    def arranged(
        self, tokens: list[str], scores: list[float], config: Fields, options: Fields
    ) -> tuple[list[str], list[float]]:
        """The pieces of a SentencePiece model in the order of their ids, and their scores."""

        def token_of(role: str) -> str:
            token = options.content.get(role) or config.content.get(role) or self.roles.get(role, role)
            return str(token.get("content") if isinstance(token, dict) else token)

        first = list(map(token_of, self.first_pieces))
        last = [token_of("mask_token")] if first else self.sentinels(config)[::-1]
        first_scores = [-100.0 if token == "<unk>NOTUSED" else 0.0 for token in first]
        kept = slice(self.replaced_pieces, None)
        return first + tokens[kept] + last, first_scores + scores[kept] + [0.0] * len(last)

    def sentinels(self, config: Fields) -> list[str]:
        count = min(config.get("extra_ids", int, 100), 100_000) if self.has_sentinels else 0
        return [f"<extra_id_{number}>" for number in range(count)]


def _roles(**tokens: str) -> dict[str, str]:
    return {f"{role}_token": token for role, token in tokens.items()}


BERT_ROLES = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
ROBERTA_ROLES = _roles(bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>")
BERT = Family(BERT_ROLES, input_names=("input_ids", "token_type_ids", "attention_mask"))
XLM_ROBERTA = Family(
    ROBERTA_ROLES,
    like_xlm_roberta,
    kind=Unigram,
    steps=sentencepiece_steps,
    flags={"add_prefix_space": True},
    unknown_id=3,
    first_pieces=("bos_token", "pad_token", "eos_token", "unk_token"),
    replaced_pieces=3,
)
FAMILIES = {
    "BertTokenizer": BERT,
    "ConvBertTokenizer": BERT._replace(keeps_file=True),
    "DistilBertTokenizer": Family(BERT_ROLES),
    "DPRContextEncoderTokenizer": BERT._replace(always_lower=True),
    "DPRQuestionEncoderTokenizer": BERT._replace(always_lower=True),
    "FunnelTokenizer": Family(ROBERTA_ROLES | _roles(sep="<sep>", cls="<cls>"), like_funnel),
    "MPNetTokenizer": Family(ROBERTA_ROLES | _roles(unk="[UNK]"), like_roberta, strips_mask=True),
    "RobertaTokenizer": Family(
        ROBERTA_ROLES,
        like_roberta,
        kind=BPE,
        steps=byte_level_steps,
        flags={"add_prefix_space": False, "trim_offsets": True},
    ),
    "GPT2Tokenizer": Family(
        dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>"),
        like_gpt2,
        kind=BPE,
        steps=byte_level_steps,
        flags={"add_prefix_space": False, "add_bos_token": False, "add_eos_token": False},
        keeps_template=True,
    ),
    "XLMRobertaTokenizer": XLM_ROBERTA,
    "CamembertTokenizer": XLM_ROBERTA._replace(
        extra_special=("<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"),
        strips_mask=True,
        unknown_id=0,
        seeks_unknown=True,
        first_pieces=("<s>NOTUSED", "pad_token", "</s>NOTUSED", "unk_token", "<unk>NOTUSED"),
        replaced_pieces=1,
    ),
    "AlbertTokenizer": Family(
        BERT_ROLES | _roles(bos="[CLS]", eos="[SEP]", unk="<unk>", pad="<pad>"),
        kind=Unigram,
        steps=albert_steps,
        flags={"do_lower_case": True, "keep_accents": False, "add_prefix_space": True},
        keeps_template=True,
        unknown_id=1,
    ),
    "T5Tokenizer": Family(
        _roles(eos="</s>", unk="<unk>", pad="<pad>"),
        like_t5,
        kind=Unigram,
        steps=sentencepiece_steps,
        unknown_id=2,
        has_sentinels=True,
    ),
    "DebertaV2Tokenizer": Family(
        BERT_ROLES | _roles(bos="[CLS]", eos="[SEP]"),
        input_names=("input_ids", "attention_mask", "token_type_ids"),
        kind=Unigram,
        steps=deberta_steps,
        flags={"do_lower_case": False, "split_by_punct": False, "add_prefix_space": True},
        unknown_id=1,
        seeks_unknown=True,
    ),
}


def _each(names: str, value: str, suffix: str = "") -> dict[str, str]:
    return {name + suffix: value for name in names.split()}


ALIASES = {
    **_each("Electra LayoutLM Lxmert MobileBert SqueezeBert", "BertTokenizer", "Tokenizer"),
    **_each("Bart Longformer", "RobertaTokenizer", "Tokenizer"),
    **_each("PreTrainedTokenizer PythonBackend TokenizersBackend", GENERIC),
}
# For these the reference overrules the class that the model declares.
GENERIC_TYPES = ("modernbert", "modernbert-decoder", "nystromformer", "umt5", "xlm-roberta-xl")
BERT_TYPES = """align bark bert blip bros chinese_clip convbert distilbert electra ernie flava git
grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha nomic_bert qdqbert realm
retribert squeezebert tvp vilt visual_bert"""
CLASS_OF_TYPE = {
    **_each(BERT_TYPES, "BertTokenizer"),
    **_each("bart data2vec-text ibert longformer mega mra roberta roberta-prelayernorm", "RobertaTokenizer"),
    **_each("gpt2 gpt_neo gptj opt", "GPT2Tokenizer"),
    **_each("gte jina_embeddings_v3 xlm-roberta xmod", "XLMRobertaTokenizer"),
    **_each("albert yoso", "AlbertTokenizer"),
    **_each("mt5 t5", "T5Tokenizer"),
    "camembert": "CamembertTokenizer",
    "deberta-v2": "DebertaV2Tokenizer",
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
    if model_type in GENERIC_TYPES:
        return GENERIC
    if declared:
        name = declared.removesuffix("Fast")
        return ALIASES.get(name, name)
    return CLASS_OF_TYPE.get(model_type or "")
