"""The options of a call, in the form that the loops read."""

from array import array
from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import i32, memory_of, size

STRATEGIES = ("do_not_truncate", "longest_first", "only_first", "only_second")
LONGEST_FIRST = declare(cython.const[i32], 1)
ONLY_FIRST = declare(cython.const[i32], 2)
ONLY_SECOND = declare(cython.const[i32], 3)

# The fields of a row. Those from WORDS on have -1 for None, and OFFSETS has two integers for each token.
IDS = declare(cython.const[i32], 0)
TYPES = declare(cython.const[i32], 1)
ATTENTION = declare(cython.const[i32], 2)
SPECIAL = declare(cython.const[i32], 3)
OFFSETS = declare(cython.const[i32], 4)
WORDS = declare(cython.const[i32], 5)
SEQUENCES = declare(cython.const[i32], 6)
FIELDS: dict[str, int] = {
    "input_ids": IDS,
    "token_type_ids": TYPES,
    "attention_mask": ATTENTION,
    "special_tokens_mask": SPECIAL,
    "offset_mapping": OFFSETS,
    "word_ids": WORDS,
    "sequence_ids": SEQUENCES,
}

Ints: Any = cython.typedef(pointer[i32])
# A template: `total` tokens, of which some stand `before` and `between` the texts and the rest after them.
# A text has one type in its first window, and one in its later windows.
Frame: Any = cython.struct(
    ids=Ints,
    types=Ints,
    before=size,
    between=size,
    total=size,
    text_types=i32[2],
    later_types=i32[2],
    has_types=cython.bint,
)


@cfunc
def fill_frame(frame: pointer[Frame], template: Any, later_types: Any) -> object:
    """Return the owner of the frame's memory."""
    types = template.before_types + template.between_types + template.after_types
    if len(types) != template.size:
        raise ValueError("the template needs one token type for each of its tokens")
    numbers = array("i", template.before + template.between + template.after + types)
    frame.before, frame.between, frame.total = len(template.before), len(template.between), template.size
    frame.ids = cast(Ints, memory_of(numbers).data)
    frame.types = frame.ids + frame.total
    frame.text_types[0], frame.text_types[1] = template.first_type, template.second_type
    frame.later_types[0], frame.later_types[1] = later_types or (template.first_type, template.second_type)
    frame.has_types = any(types) or frame.text_types[0] or frame.later_types[0]
    return numbers


@cython.final
@cclass
class CallPlan:
    """`BatchOptions`, which have been checked, as C values."""

    options = declare(object, visibility="readonly")
    scanning = declare(object, visibility="readonly")  # the `ScanOptions` of each text
    threads = declare(object, visibility="readonly")
    in_words = declare(cython.bint, visibility="readonly")
    aligned = declare(cython.bint, visibility="readonly")
    spare_token_matters = declare(cython.bint, visibility="readonly")
    plain_lists: cython.bint  # the result is the fields alone, as lists
    plain_arrays: cython.bint
    fields: list[Any]
    frames: Frame[2]  # for one text and for a pair
    owners: object
    strategy: i32
    max_length: size
    stride: size
    keep_end: cython.bint
    overflow: cython.bint
    pad_length: size
    pad_multiple: size
    pad_longest: cython.bint
    pad_left: cython.bint
    pad_id: i32

    def __init__(self, options: Any) -> None:
        self.options, self.scanning = options, options.scanning
        self.threads, self.in_words = options.threads, options.in_words
        self.fields = [(name, FIELDS[name]) for name in options.fields]
        self.owners = (
            fill_frame(self.frames, options.single, options.later_types),
            fill_frame(self.frames + 1, options.pair, options.later_types),
        )
        self.frames[1].has_types |= self.frames[1].text_types[1] or self.frames[1].later_types[1]
        self.strategy = STRATEGIES.index(options.truncation)
        self.max_length, self.stride = options.max_length, options.stride
        self.keep_end, self.overflow, self.aligned = options.keep_end, options.overflow, self.scanning.spans
        self.pad_length, self.pad_multiple = options.pad_length, options.pad_multiple
        self.pad_longest, self.pad_left, self.pad_id = options.pad_longest, options.pad_left, options.pad_id
        self.spare_token_matters = options.spare_token_matters
        plain: cython.bint = not (options.overflow or options.length)
        self.plain_lists, self.plain_arrays = plain and not options.tensors, plain and options.tensors == "np"


def plan_key(defaults: Any, keywords: dict[str, Any], /) -> tuple[Any, ...]:
    """All that a plan depends on beside the engine. It has the types too, since 8.0 equals 8."""
    key = [defaults.model_max_length, defaults.padding_side, defaults.truncation_side]
    key.append(defaults.split_special_tokens)
    for name, value in keywords.items():
        key.append(name)
        key.append(value)
        key.append(type(value))
    key.extend(defaults.model_input_names)
    return tuple(key)
