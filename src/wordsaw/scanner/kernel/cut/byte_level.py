"""The two rules of GPT-2's pattern that look at more than a pair of characters."""

import cython
from cython import cfunc, exceptval, inline, nogil

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8
    from wordsaw.scanner.kernel.characters import GAP, SPACE, WIDE_SPACE, is_between
    from wordsaw.scanner.kernel.cut.pairs import STARTS
    from wordsaw.scanner.kernel.layout import StageRef


@cfunc
@inline
@nogil
@exceptval(check=False)
def ends_white_space(byte: u8) -> cython.bint:
    """Whether this is a character of the same segment, and no white space."""
    return byte < WIDE_SPACE or is_between(byte, SPACE + 1, GAP - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def contraction_length(after: Bytes, left: size) -> size:
    """The letters of "s", "t", "m", "d", "re", "ve" or "ll", if one of those is `after` an apostrophe."""
    if left >= 1 and after[0] in b"stmd":
        return 1
    if left >= 2 and ((after[0] in b"rv" and after[1] == ord("e")) or after[0] == after[1] == ord("l")):
        return 2
    return 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def mend_byte_level(stage: StageRef, place: size) -> cython.void:
    """At an apostrophe that starts a word, or at white space after white space."""
    left: size = stage.searched - place - 1
    if stage.bytes[place] != ord("'"):
        if left and ends_white_space(stage.bytes[place + 1]):
            stage.flags[place] |= STARTS
        return
    letters: size = contraction_length(stage.bytes + place + 1, left)
    if letters:
        stage.flags[place + 1] = 0
        if stage.bytes[place + 1 + letters] != GAP:
            stage.flags[place + 1 + letters] |= STARTS
