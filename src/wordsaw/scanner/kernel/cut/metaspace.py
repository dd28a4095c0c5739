"""Metaspace after a split at white space: the space before a word stands in for its prefix."""

import cython
from cython import cfunc, exceptval, inline, nogil

if not cython.compiled:
    from wordsaw.columns.kernel.native import size
    from wordsaw.scanner.kernel.characters import GAP, SPACE
    from wordsaw.scanner.kernel.layout import StageRef


@cfunc
@inline
@nogil
@exceptval(check=False)
def drop_space(stage: StageRef, place: size) -> cython.void:
    """Make a gap of the space before `place`, where no word starts that lacks a prefix."""
    stage.bytes[place - 1], stage.flags[place - 1] = GAP, 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def give_spaces_their_words_origins(stage: StageRef, runs: size) -> cython.void:
    run: size
    for run in range(runs):
        start: size = stage.starts[run]
        stage.origins[start] = stage.origins[start + (stage.bytes[start] == SPACE)]
