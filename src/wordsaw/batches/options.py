"""The keywords of a call, checked and resolved as transformers resolves them."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypedDict

from wordsaw.advice import OptionError, warn
from wordsaw.batches._kernel import STRATEGIES, CallPlan, plan_key
from wordsaw.checks import at_least, one_of
from wordsaw.columns.threads import thread_count
from wordsaw.scanner.engine import Engine, ScanOptions
from wordsaw.scanner.templates import Template

SideName: TypeAlias = Literal["right", "left"]
Padding: TypeAlias = bool | Literal["do_not_pad", "longest", "max_length"]
Truncation: TypeAlias = Literal["do_not_truncate", "longest_first", "only_first", "only_second"]

PADDINGS = ("do_not_pad", "longest", "max_length")
SIDES = ("right", "left")
TENSORS = (None, "np", "pt", "ragged")
KEPT_PLANS = 256
UNSTATED = 1e20  # a greater model_max_length means that the model states none
LONGEST_ROW = 1 << 40  # more than memory can hold, and far from the end of an int64


class EncodeKeywords(TypedDict, total=False):
    """The keywords of `Tokenizer.encode`."""

    padding: Padding
    truncation: bool | Truncation | None
    max_length: int | None
    stride: int
    is_split_into_words: bool
    pad_to_multiple_of: int | None
    padding_side: SideName | None
    truncation_side: SideName | None
    split_special_tokens: bool | None
    verbose: bool
    threads: int | None


class CallKeywords(EncodeKeywords, total=False):
    """The keywords of a call of a `Tokenizer`."""

    add_special_tokens: bool
    return_tensors: Literal["np", "pt", "ragged"] | None
    return_token_type_ids: bool | None
    return_attention_mask: bool | None
    return_overflowing_tokens: bool
    return_special_tokens_mask: bool
    return_offsets_mapping: bool
    return_length: bool


class BatchOptions(NamedTuple):
    """What a call does, once its keywords and the tokenizer's defaults have been resolved."""

    single: Template
    pair: Template
    fields: tuple[str, ...] = ()  # the keys of the result that have a value for each token
    truncation: str = "do_not_truncate"
    max_length: int = 0
    stride: int = 0
    keep_end: bool = False
    overflow: bool = False
    pad_id: int = 0
    pad_longest: bool = False
    pad_length: int = 0
    pad_multiple: int = 0
    pad_left: bool = False
    tensors: str | None = None
    length: bool = False
    later_types: tuple[int, int] | None = None  # of the texts after their first windows, if not the usual
    split_special: bool = False
    threads: int | None = None
    in_words: bool = False  # the texts come split into words

    @property
    def truncates(self) -> bool:
        return self.truncation != "do_not_truncate"

    @property
    def scanning(self) -> ScanOptions:
        """Of each text, one token more than fits is scanned, to tell that it was cut."""
        limited = self.truncates and not (self.overflow or self.in_words) and self.max_length < 1 << 30
        limit, aligned = self.max_length + 1 if limited else -1, "offset_mapping" in self.fields
        return ScanOptions(False, self.split_special, limit, self.keep_end, aligned, aligned)

    @property
    def spare_token_matters(self) -> bool:
        """Whether the scan stops early though the longer of two texts is due an odd token."""
        odd_room = (self.max_length - self.pair.size) % 2 == 1
        return self.scanning.limit >= 0 and odd_room and self.truncation == "longest_first"


class CallDefaults(Protocol):
    """The attributes of a tokenizer that a call falls back on."""

    model_max_length: int
    model_input_names: list[str]
    padding_side: Any
    truncation_side: Any
    split_special_tokens: bool


def plan_of(engine: Engine, defaults: CallDefaults, keywords: dict[str, Any]) -> CallPlan:
    """The plan of a call. It is kept, because the checks take longer than a small batch does."""
    plan = engine.plans.get(key := plan_key(defaults, keywords))
    if plan is None:
        if len(engine.plans) >= KEPT_PLANS:
            engine.plans.clear()
        plan = engine.plans[key] = CallPlan(_resolved(engine, defaults, keywords))
    return plan


def _resolved(engine: Engine, defaults: CallDefaults, keywords: dict[str, Any]) -> BatchOptions:
    """A keyword that is None is left to the `defaults`."""
    for name in keywords.keys() - CallKeywords.__annotations__:
        raise TypeError(
            f"unknown option {name!r}. The options are {', '.join(CallKeywords.__annotations__)}."
        )
    templates, pad_id = engine.templates, engine.pad_id
    model_max_length, input_names = defaults.model_max_length, defaults.model_input_names
    get = {name: value for name, value in keywords.items() if value is not None}.get
    padding, truncation, max_length = get("padding", False), get("truncation"), get("max_length")
    if truncation is None:
        truncation = max_length is not None and padding is False
    strategy, pad = switch("truncation", truncation, STRATEGIES), switch("padding", padding, PADDINGS)
    if get("verbose", True) and padding is True and max_length is not None and strategy == STRATEGIES[0]:
        warn(
            "max_length is ignored with padding=True and no truncation. Pass truncation=True to cut to it, "
            "or padding='max_length' to pad to it."
        )
    if max_length is None and model_max_length > UNSTATED:
        strategy, pad = STRATEGIES[0], "do_not_pad" if pad == "max_length" else pad
    truncates, special = strategy != STRATEGIES[0], get("add_special_tokens", True)
    length = amount("max_length", int(min(model_max_length, UNSTATED)) if max_length is None else max_length)
    stride = amount("stride", get("stride", 0)) if truncates else 0
    multiple = amount("pad_to_multiple_of", get("pad_to_multiple_of", 0))
    if pad != "do_not_pad":
        check_padding(pad_id, length if truncates else 0, multiple)
    if truncates:
        check_room(length, stride, templates.single.size, special)
    wanted = {
        "input_ids": True,
        "token_type_ids": get("return_token_type_ids", "token_type_ids" in input_names),
        "attention_mask": get("return_attention_mask", "attention_mask" in input_names),
        "special_tokens_mask": get("return_special_tokens_mask"),
        "offset_mapping": get("return_offsets_mapping"),
    }
    return BatchOptions(
        single=templates.single if special else templates.single.bare(),
        pair=templates.pair if special else templates.pair.bare(),
        fields=tuple(field for field, asked in wanted.items() if asked),
        truncation=strategy,
        max_length=length,
        stride=stride,
        keep_end=is_left("truncation_side", get("truncation_side", defaults.truncation_side)),
        overflow=bool(get("return_overflowing_tokens")),
        pad_id=pad_id or 0,
        pad_longest=pad == "longest",
        pad_length=length if pad == "max_length" else 0,
        pad_multiple=0 if pad == "do_not_pad" else multiple,
        pad_left=is_left("padding_side", get("padding_side", defaults.padding_side)),
        tensors=one_of(TENSORS, "return_tensors", get("return_tensors")),
        length=bool(get("return_length")),
        later_types=None if templates.roberta and special else (0, 1),  # as in the reference
        split_special=bool(get("split_special_tokens", defaults.split_special_tokens)),
        threads=None if get("threads") is None else thread_count(get("threads")),
        in_words=bool(get("is_split_into_words")),
    )


@lru_cache(KEPT_PLANS)
def aligned_plan(plan: CallPlan) -> CallPlan:
    """The plan for the same rows with their spans and word ids."""
    return CallPlan(plan.options._replace(fields=("offset_mapping",)))


def switch(name: str, value: object, allowed: tuple[str, ...]) -> str:
    """One of `allowed`, for the first two of which False and True stand."""
    chosen: Any = one_of((False, True, *allowed), name, value)
    return allowed[chosen] if isinstance(chosen, bool) else str(chosen)


def is_left(name: str, side: object) -> bool:
    return one_of(SIDES, name, side) == "left"


def amount(name: str, value: object) -> int:
    return min(at_least(0, name, value), LONGEST_ROW)


def check_padding(pad_id: int | None, cut_at: int, multiple: int) -> None:
    if pad_id is None:
        raise OptionError(
            "this tokenizer has no padding token. Add one with add_special_tokens({'pad_token': '[PAD]'})."
        )
    if multiple and cut_at % multiple:
        raise OptionError(
            f"max_length={cut_at} is not a multiple of pad_to_multiple_of={multiple}, so padding would make "
            "rows longer than it. Change one of the two."
        )


def check_room(max_length: int, stride: int, special_tokens: int, add_special_tokens: bool) -> None:
    """Refuse what no text could satisfy. The kernel refuses the rest, at the row that shows it."""
    if max_length < special_tokens:
        if add_special_tokens:
            raise OptionError(
                f"max_length={max_length} is less than the {special_tokens} special tokens of each row. "
                "Raise max_length, or pass add_special_tokens=False."
            )
    elif stride > max_length - special_tokens:
        raise OptionError(
            f"stride={stride} must be less than the {max_length - special_tokens} tokens that "
            f"max_length={max_length} leaves beside the special tokens. Lower stride or raise max_length."
        )
