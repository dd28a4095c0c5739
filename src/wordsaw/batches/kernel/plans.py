"""The options of a call, in the form that the loops read."""

from array import array
from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import i32, memory_of, size

# In the order of `options.STRATEGIES`.
LONGEST_FIRST = declare(cython.const[i32], 1)
ONLY_FIRST = declare(cython.const[i32], 2)
ONLY_SECOND = declare(cython.const[i32], 3)

Ints: Any = cython.typedef(pointer[i32])
# A template: `total` tokens, of which some stand `before` and `between` the texts and the rest after them.
Frame: Any = cython.struct(
    ids=Ints, types=Ints, before=size, between=size, total=size, text_types=i32[2], has_types=cython.bint
)


@cfunc
def fill_frame(frame: pointer[Frame], template: Any) -> object:
    """Return the owner of the frame's memory."""
    types = template.before_types + template.between_types + template.after_types
    if len(types) != template.size:
        raise ValueError("the template needs one token type for each of its tokens")
    numbers = array("i", template.before + template.between + template.after + types)
    frame.before, frame.between, frame.total = len(template.before), len(template.between), template.size
    frame.ids = cast(Ints, memory_of(numbers).data)
    frame.types = frame.ids + frame.total
    frame.text_types[0], frame.text_types[1] = template.first_type, template.second_type
    frame.has_types = any(types) or template.first_type != 0
    return numbers


@cython.final
@cclass
class Plan:
    """`options.Options`, which have been checked, as C values."""

    options = declare(object, visibility="readonly")
    limit = declare(object, visibility="readonly")  # the tokens to scan of each text, or -1 for all
    keep_end = declare(cython.bint, visibility="readonly")
    offsets = declare(cython.bint, visibility="readonly")
    overflow = declare(cython.bint, visibility="readonly")
    spare_token_matters = declare(cython.bint, visibility="readonly")
    plain_lists: cython.bint  # the result is the fields alone, as lists
    plain_arrays: cython.bint
    fields: tuple[Any, ...]
    frames: Frame[2]  # for one text and for a pair
    owners: object
    strategy: i32
    max_length: size
    stride: size
    pad_length: size
    pad_multiple: size
    pad_longest: cython.bint
    pad_left: cython.bint
    pad_id: i32

    def __init__(self, options: Any) -> None:
        self.options, self.fields, self.limit = options, options.fields, options.limit
        self.owners = fill_frame(self.frames, options.single), fill_frame(self.frames + 1, options.pair)
        self.frames[1].has_types |= options.pair.second_type != 0
        self.strategy, self.max_length, self.stride = options.strategy, options.max_length, options.stride
        self.keep_end, self.overflow, self.offsets = options.keep_end, options.overflow, options.offsets
        self.pad_length, self.pad_multiple = options.pad_length, options.pad_multiple
        self.pad_longest, self.pad_left, self.pad_id = options.pad_longest, options.pad_left, options.pad_id
        self.spare_token_matters = options.spare_token_matters
        plain: cython.bint = not (options.overflow or options.length)
        self.plain_lists, self.plain_arrays = plain and not options.tensors, plain and options.tensors == "np"

    def __reduce__(self) -> Any:
        return Plan, (self.options,)
