"""The keywords of a call, checked and resolved as transformers resolves them."""

import warnings
from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

from wordsaw.batches._kernel import Plan
from wordsaw.scanner.settings import Template

# The fields of a row. The kernel has the same numbers.
IDS, TYPES, ATTENTION, SPECIAL, OFFSETS, WORDS, SEQUENCES = range(7)

STRATEGIES = ("do_not_truncate", "longest_first", "only_first", "only_second")
PADDINGS = ("do_not_pad", "longest", "max_length")
SIDES = ("right", "left")
TENSORS = (None, "np", "pt", "ragged")
UNSTATED = 1e20  # a greater model_max_length means that the model states none
LONGEST_ROW = 1 << 40  # more than memory can hold, and far from the end of an int64


class Options(NamedTuple):
    single: Template
    pair: Template
    fields: tuple[tuple[str, int], ...]  # each key of the result, with its field
    strategy: int  # an index of STRATEGIES
    max_length: int
    stride: int
    keep_end: bool
    overflow: bool
    pad_id: int
    pad_longest: bool
    pad_length: int
    pad_multiple: int
    pad_left: bool
    tensors: str | None
    length: bool

    @property
    def offsets(self) -> bool:
        return any(field == OFFSETS for _, field in self.fields)

    @property
    def limit(self) -> int:
        """The tokens to scan of each text: one more than fit, to tell that it was cut. -1 means all."""
        return (
            self.max_length + 1 if self.strategy and not self.overflow and self.max_length < 1 << 30 else -1
        )

    @property
    def spare_token_matters(self) -> bool:
        """Whether the scan stops early though the longer of two texts is due an odd token."""
        odd_room = (self.max_length - self.pair.size) % 2 == 1
        return self.limit >= 0 and odd_room and STRATEGIES[self.strategy] == "longest_first"


@lru_cache(maxsize=256)  # the checks take longer than a small batch does
def plan_for(
    single: Template,
    pair: Template,
    pad_id: int | None,
    model_max_length: float,
    add_special_tokens: bool,
    padding: bool | str,
    truncation: bool | str | None,
    max_length: int | None,
    stride: int,
    pad_to_multiple_of: int | None,
    padding_side: str,
    truncation_side: str,
    return_tensors: str | None,
    types: bool,
    attention: bool,
    overflow: bool,
    special: bool,
    offsets: bool,
    lengths: bool,
    verbose: bool,
) -> Plan:
    if truncation is None and max_length is not None and padding is False:
        truncation = True
    strategy = choice("truncation", truncation or False, STRATEGIES, switch=True)
    pad = PADDINGS[choice("padding", padding, PADDINGS, switch=True)]
    if verbose and padding is True and max_length is not None and not strategy:
        warnings.warn(
            "max_length is ignored with padding=True and no truncation. Pass truncation=True to cut to it, "
            "or padding='max_length' to pad to it.",
            stacklevel=3,
        )
    if max_length is None and model_max_length > UNSTATED:
        strategy, pad = 0, "do_not_pad" if pad == "max_length" else pad
    length = amount("max_length", int(model_max_length) if max_length is None else max_length)
    multiple = 0 if pad_to_multiple_of is None else amount("pad_to_multiple_of", pad_to_multiple_of)
    if pad != "do_not_pad":
        check_padding(pad_id, length if strategy else 0, multiple)
    if strategy:
        check_room(length, amount("stride", stride), single.size, add_special_tokens)
    wanted = {
        ("input_ids", IDS): True,
        ("token_type_ids", TYPES): types,
        ("attention_mask", ATTENTION): attention,
        ("special_tokens_mask", SPECIAL): special,
        ("offset_mapping", OFFSETS): offsets,
    }
    options = Options(
        single=single if add_special_tokens else bare(single),
        pair=pair if add_special_tokens else bare(pair),
        fields=tuple(field for field, asked in wanted.items() if asked),
        strategy=strategy,
        max_length=length,
        stride=amount("stride", stride) if strategy else 0,
        keep_end=bool(choice("truncation_side", truncation_side, SIDES)),
        overflow=bool(overflow),
        pad_id=pad_id or 0,
        pad_longest=pad == "longest",
        pad_length=length if pad == "max_length" else 0,
        pad_multiple=0 if pad == "do_not_pad" else multiple,
        pad_left=bool(choice("padding_side", padding_side, SIDES)),
        tensors=TENSORS[choice("return_tensors", return_tensors, TENSORS)],
        length=bool(lengths),
    )
    return Plan(options)


def choice(name: str, value: Any, allowed: tuple[Any, ...], switch: bool = False) -> int:
    """The index of `value`. For a `switch`, False and True stand for the first two."""
    if switch and value in (False, True):
        return int(value)
    if value not in allowed:
        listed = ", ".join(map(repr, (True, False, *allowed) if switch else allowed))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")
    return allowed.index(value)


def amount(name: str, value: Any) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if index(value) < 0:
        raise ValueError(f"{name} must not be negative, but is {value}")
    return min(index(value), LONGEST_ROW)


def bare(template: Template) -> Template:
    return Template(first_type=template.first_type, second_type=template.second_type)


def check_padding(pad_id: int | None, cut_at: int, multiple: int) -> None:
    if pad_id is None:
        raise ValueError(
            "this tokenizer has no padding token. Add one with add_special_tokens({'pad_token': '[PAD]'})."
        )
    if multiple and cut_at % multiple:
        raise ValueError(
            f"max_length={cut_at} is not a multiple of pad_to_multiple_of={multiple}, so padding would make "
            "rows longer than it. Change one of the two."
        )


def check_room(max_length: int, stride: int, special_tokens: int, add_special_tokens: bool) -> None:
    """Refuse what no text could satisfy. The kernel refuses the rest, at the row that shows it."""
    if max_length < special_tokens:
        if add_special_tokens:
            raise ValueError(
                f"max_length={max_length} is less than the {special_tokens} special tokens of each row. "
                "Raise max_length, or pass add_special_tokens=False."
            )
    elif stride > max_length - special_tokens:
        raise ValueError(
            f"stride={stride} must be less than the {max_length - special_tokens} tokens that "
            f"max_length={max_length} leaves beside the special tokens. Lower stride or raise max_length."
        )
