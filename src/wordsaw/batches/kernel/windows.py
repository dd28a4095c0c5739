"""Which tokens of its texts each row holds."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, pointer
from cython.cimports.libc.stdlib import realloc

from wordsaw.advice import OptionError

if not cython.compiled:
    from wordsaw.batches.kernel.plans import LONGEST_FIRST, ONLY_SECOND, CallPlan, Frame
    from wordsaw.batches.kernel.sides import Side
    from wordsaw.columns.kernel.native import i32, size, u8

# What the lanes cannot tell about a sample.
UNPAIRED = declare(cython.const[u8], 1)
FIRST_IS_LONGER = declare(cython.const[u8], 2)
UNPAIRED_MARK: Any = UNPAIRED  # for Python

# `starts` are positions in the lanes of the two sides. `length` counts the template too, but no padding.
# `is_later` says of each text that this is not its first window.
Placement: Any = cython.struct(
    sample=size, length=size, starts=size[2], lengths=size[2], paired=i32, is_later=u8[2]
)
PlacementRef: Any = cython.typedef(pointer[Placement])
Arrangement: Any = cython.struct(
    windows=PlacementRef,
    count=size,
    capacity=size,
    shortest=size,
    longest=size,
    width=size,  # rows that are shorter are padded to this
    pad_left=cython.bint,
    pad_id=i32,
    sides=Side[2],
    frames=pointer[Frame],
)
ArrangementRef: Any = cython.typedef(pointer[Arrangement])


@cfunc
def make_room(layout: ArrangementRef, more: cython.double) -> cython.void:
    if more <= layout.capacity - layout.count:
        return
    windows: PlacementRef = cython.NULL
    capacity: cython.double = layout.count + max(more, layout.count // 2)
    if capacity < 1e10:
        windows = cast(PlacementRef, realloc(layout.windows, cast(size, capacity) * cython.sizeof(Placement)))
    if not windows:
        raise MemoryError(f"no memory for {capacity:.0f} rows. Pass fewer texts, or a smaller stride.")
    layout.windows, layout.capacity = windows, cast(size, capacity)


@cfunc
@inline
@exceptval(check=False)
def add_window(layout: ArrangementRef, window: PlacementRef) -> cython.void:
    window.length = layout.frames[window.paired].total + window.lengths[0] + window.lengths[1]
    layout.shortest, layout.longest = min(layout.shortest, window.length), max(layout.longest, window.length)
    layout.windows[layout.count] = window[0]
    layout.count += 1


@cfunc
def room_in_row(plan: CallPlan, whole: PlacementRef) -> size:
    """The tokens that the texts of a row may have together."""
    room: size = plan.max_length - plan.frames[whole.paired].total
    if room < 0:
        raise OptionError(
            f"max_length={plan.max_length} is less than the {plan.max_length - room} special tokens of row "
            f"{whole.sample}. Raise max_length, or pass add_special_tokens=False."
        )
    return room


@cfunc
def share_room(
    plan: CallPlan, whole: PlacementRef, first_is_longer: cython.bint, kept: pointer[size]
) -> cython.void:
    """Decide how many tokens each text of a sample keeps, when they do not fit together."""
    room: size = room_in_row(plan, whole)
    if room == 0:
        kept[0] = kept[1] = 0
    elif plan.strategy == LONGEST_FIRST:
        longer: size = not (first_is_longer or whole.lengths[0] > whole.lengths[1])
        kept[1 - longer] = min(whole.lengths[1 - longer], room // 2)
        kept[longer] = room - kept[1 - longer]
    else:
        cut: size = plan.strategy == ONLY_SECOND
        if cut and not whole.paired:
            raise OptionError(
                f"row {whole.sample} is too long and has no second text for truncation='only_second' to cut. "
                "Pass truncation=True."
            )
        kept[1 - cut], kept[cut] = whole.lengths[1 - cut], room - whole.lengths[1 - cut]
        if kept[cut] <= 0:
            raise OptionError(
                f"the {'first' if cut else 'second'} text of row {whole.sample} may not be cut, and leaves "
                f"no room for the other in max_length={plan.max_length}. Raise max_length, shorten that "
                "text, or pass truncation='longest_first'."
            )


@cfunc
def count_parts(plan: CallPlan, whole: PlacementRef, side: size, kept: size) -> size:
    """The number of windows over one text."""
    if kept >= whole.lengths[side] or (kept == 0 and not plan.overflow):
        return 1
    if plan.stride >= kept:
        raise OptionError(
            f"stride={plan.stride} must be less than the {kept} tokens that a window has room for in the "
            f"{'second' if side else 'first'} text of row {whole.sample}. Lower stride or raise max_length."
        )
    return 2 + (whole.lengths[side] - kept - 1) // (kept - plan.stride) if plan.overflow else 1


@cfunc
@inline
@exceptval(check=False)
def place_part(
    plan: CallPlan, whole: PlacementRef, side: size, kept: size, part: size, window: PlacementRef
) -> cython.void:
    skipped: size = part * (kept - plan.stride)
    window.lengths[side] = min(kept, whole.lengths[side] - skipped)
    if plan.keep_end:
        skipped = whole.lengths[side] - skipped - window.lengths[side]
    window.starts[side], window.is_later[side] = whole.starts[side] + skipped, part > 0


@cfunc
def cut_sample(
    plan: CallPlan, layout: ArrangementRef, whole: PlacementRef, first_is_longer: cython.bint
) -> cython.void:
    """Add a row for each combination of windows over the two texts."""
    kept = declare(size[2])
    share_room(plan, whole, first_is_longer, kept)
    firsts: size = count_parts(plan, whole, 0, kept[0])
    seconds: size = count_parts(plan, whole, 1, kept[1])
    make_room(layout, cast(cython.double, firsts) * seconds + layout.sides[0].count - whole.sample - 1)
    window: Placement = whole[0]
    first: size
    second: size
    # The reference's order: the first text's first window comes first and last.
    for first in range(firsts + 1):
        place_part(plan, whole, 0, kept[0], first if first < firsts else 0, cython.address(window))
        for second in range(first == firsts, seconds if first else 1):
            place_part(plan, whole, 1, kept[1], second, cython.address(window))
            add_window(layout, cython.address(window))


@cfunc
def lay_out(plan: CallPlan, layout: ArrangementRef, paired: cython.bint, marks: pointer[u8]) -> cython.void:
    """Make the rows of all samples, and settle the width that they are padded to."""
    layout.frames, layout.pad_left, layout.pad_id = plan.frames, plan.pad_left, plan.pad_id
    layout.shortest = 1 << 30 if layout.sides[0].count else 0
    make_room(layout, layout.sides[0].count)
    whole = declare(Placement)
    whole.starts[1] = whole.lengths[1] = 0
    whole.is_later[0] = whole.is_later[1] = False
    sample: size
    side: size
    for sample in range(layout.sides[0].count):
        mark: u8 = marks[sample] if marks else 0
        whole.sample, whole.paired = sample, paired and not mark & UNPAIRED
        for side in range(1 + paired):
            whole.starts[side] = layout.sides[side].splits[sample]
            whole.lengths[side] = layout.sides[side].splits[sample + 1] - whole.starts[side]
        whole.lengths[1] *= whole.paired
        length: size = plan.frames[whole.paired].total + whole.lengths[0] + whole.lengths[1]
        if plan.strategy and length > plan.max_length:
            cut_sample(plan, layout, cython.address(whole), mark & FIRST_IS_LONGER)
        else:
            add_window(layout, cython.address(whole))
    layout.width = layout.longest if plan.pad_longest else plan.pad_length
    if plan.pad_multiple > 1:
        layout.width += plan.pad_multiple - 1 - (layout.width + plan.pad_multiple - 1) % plan.pad_multiple
