"""Cuts a text one stretch at a time: a user's phrase, or as many blocks as stay in the CPU's cache."""

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, nogil, pointer, sizeof
from cython.cimports.libc.stdlib import free

if not cython.compiled:
    from wordsaw.chinese.kernel.lattice import (
        MARGIN,
        Lattice,
        LatticeRef,
        bytes_per_character,
        choose_steps,
        find_words,
        follow_steps,
        join_pairs,
        lay_out,
        take_single_steps,
    )
    from wordsaw.chinese.kernel.overlaps import (
        BOUNDS,
        HIDDEN,
        KEYS,
        LATTICE,
        ORIGINS,
        POINTS,
        ROW_END,
        SPANS,
        TAGS,
        WordBounds,
        add_all_words,
        add_search_words,
        points_of,
    )
    from wordsaw.chinese.kernel.tag_model import StateBytes, TagModelRef
    from wordsaw.chinese.kernel.tags import guess_ascii, guess_tags, hide_symbols, look_up_tags
    from wordsaw.chinese.kernel.trie import (
        ALPHANUMERIC,
        BY_USER,
        HAN,
        LINE_FEED,
        PHRASES,
        RETURN,
        STARTS_PHRASE,
        WORDS,
        TrieRef,
        character_of,
        child,
        descend,
        is_word,
        tag_of,
    )
    from wordsaw.chinese.kernel.unknown_words import join_unknown
    from wordsaw.columns.kernel.jobs import BAD_UTF8, NO_MEMORY, Job, JobRef, LaneRef, Text, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, size, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points

# The bits of a mode.
USE_HMM = declare(cython.const[u32], 1)
FULL_MODE = declare(cython.const[u32], 2)
SEARCH_MODE = declare(cython.const[u32], 4)
WITH_POSITIONS = declare(cython.const[u32], 8)
IGNORE_PHRASES = declare(cython.const[u32], 16)
CUTS_ONLY = declare(cython.const[u32], 32)  # in accurate mode, list no bounds and leave the count at 0
AS_PAIRS = declare(cython.const[u32], 64)  # tagged words are jieba's `pair` objects, not tuples
globals().update(USE_HMM=USE_HMM, FULL_MODE=FULL_MODE, SEARCH_MODE=SEARCH_MODE)
globals().update(WITH_POSITIONS=WITH_POSITIONS, AS_PAIRS=AS_PAIRS)

STRETCH = declare(cython.const[size], 1024)
LARGEST_SPARE = declare(cython.const[size], 131072)  # characters and spans that an idle cutter keeps room for


@final
@cclass
class Cutter:
    """The memory and state of one thread's work.

    After `next_stretch`, word `n` of `count` runs from `bounds[n * stride]` to the next bound in `points()`.
    With a `model` the words are the tagger's, and word `n` has the tag `tags[n]`.
    """

    scratch: Job
    lattice: Lattice
    trie: TrieRef
    model: TagModelRef
    mode: u32
    length: size
    start: size
    end: size  # of the stretch
    phrase_start: size
    phrase_end: size  # of the next phrase
    bounds: WordBounds
    stride: size
    count: size
    tags: pointer[u32]
    has_cuts: cython.bint  # `lattice.cuts` marks the words too

    def __cinit__(self) -> None:
        self.scratch.lanes[POINTS].width = self.scratch.lanes[HIDDEN].width = sizeof(u32)
        self.scratch.lanes[TAGS].width, self.scratch.lanes[ORIGINS].width = sizeof(u32), sizeof(StateBytes)
        self.scratch.lanes[LATTICE].width = bytes_per_character()
        self.scratch.lanes[BOUNDS].width = self.scratch.lanes[SPANS].width = sizeof(size)
        self.scratch.lanes[KEYS].width = sizeof(u64)

    def __dealloc__(self) -> None:
        lane: size
        for lane in range(ORIGINS + 1):
            free(self.scratch.lanes[lane].data)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def points(self) -> Points:
        return points_of(address(self.scratch))

    @cfunc
    @nogil
    @exceptval(check=False)
    def begin(self, trie: TrieRef, model: TagModelRef, mode: u32) -> cython.void:
        self.trie, self.model, self.mode = trie, model, mode
        self.length = self.end = self.phrase_end = 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def append(self, text: Text, is_row: cython.bint) -> cython.void:
        """Add to the text, before the first stretch. Rows are cut together, with `ROW_END` after each."""
        self.scratch.lanes[POINTS].used = self.length
        points: Points = cast(Points, reserve(address(self.scratch), POINTS, text.length + MARGIN))
        count: size = read_points(address(text), points, text.length) if points else 0
        if count < 0:
            self.scratch.fault = BAD_UTF8
        elif points:
            points[count] = ROW_END
            self.length += count + is_row

    @cfunc
    @nogil
    @exceptval(check=False)
    def find_phrase(self) -> cython.void:
        """Find the next phrase, leftmost and then longest, or an empty one at the text's end."""
        self.phrase_start = self.phrase_end = self.length
        if not self.trie.has_phrases or self.mode & IGNORE_PHRASES:
            return
        points: Points = self.points()
        start: size
        for start in range(self.end, self.length):
            if character_of(self.trie, points[start]).kind & STARTS_PHRASE:
                node: u32 = PHRASES
                end: size = start
                while node and end < self.length:
                    node = child(self.trie, node, points[end])
                    end += 1
                    if is_word(self.trie, node):
                        self.phrase_start, self.phrase_end = start, end
                if self.phrase_start == start:
                    return

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def stretch_end(self) -> size:
        """The first place after `STRETCH` characters at which no word depends on the other side."""
        points: Points = self.points()
        end: size
        for end in range(self.start + STRETCH, self.phrase_start):
            if not character_of(self.trie, points[end]).unit and (
                character_of(self.trie, points[end - 1]).unit
                or not (self.mode & FULL_MODE or points[end - 1] == ord("\r"))
            ):
                return end
        return self.phrase_start

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def prepare_lattice(self) -> cython.bint:
        length: size = self.end - self.start
        lane: LaneRef = self.scratch.lanes + LATTICE
        if length + MARGIN + 1 >= lane.capacity:
            if length >= 0x7FFFFFFF or not reserve(address(self.scratch), LATTICE, length + 2 * MARGIN):
                self.scratch.fault = NO_MEMORY
                return False
            lay_out(address(self.lattice), lane.data, lane.capacity - 1)
        self.lattice.points, self.lattice.length = self.points() + self.start, length
        return not self.model or hide_symbols(address(self.scratch), address(self.lattice))

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def mark_cuts(self, has_words: cython.bint) -> cython.void:
        """Accurate mode."""
        lattice: LatticeRef = address(self.lattice)
        count: size
        if has_words or lattice.all_kinds & HAN or self.model:
            choose_steps(self.trie, lattice)
            count = follow_steps(self.lattice)
        else:
            count = take_single_steps(self.lattice)
        if self.model and self.mode & USE_HMM:
            guess_tags(self.trie, self.model, address(self.scratch), lattice, count)
        elif self.model:
            guess_ascii(lattice)
        elif self.mode & USE_HMM:
            join_unknown(self.trie, lattice, count)
        else:
            join_pairs(lattice, lattice.alone, ALPHANUMERIC, ALPHANUMERIC)
        join_pairs(lattice, lattice.kinds, RETURN, LINE_FEED)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def list_cuts(self) -> cython.void:
        bounds: WordBounds = self.bounds
        cuts: Bytes = self.lattice.cuts - self.start
        count: size = 0
        position: size
        for position in range(self.start, self.end + 1):
            bounds[count] = position
            count += cuts[position]
        self.count = count - 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def list_tags(self, at_phrase: cython.bint) -> cython.void:
        self.tags = cast(pointer[u32], reserve(address(self.scratch), TAGS, self.count))
        if self.scratch.fault:
            return
        if at_phrase:
            phrase: u32 = descend(self.trie, WORDS, self.points() + self.start, self.end - self.start)
            self.tags[0] = tag_of(self.trie, phrase) & ~BY_USER
        else:
            look_up_tags(self.trie, self.model, self.lattice, self.bounds, self.count, self.tags)

    @cfunc
    @nogil
    @exceptval(check=False)
    def next_stretch(self) -> cython.bint:
        """Cut the next stretch. False at the end of the text, and after a fault."""
        scratch: JobRef = address(self.scratch)
        if self.end >= self.length or scratch.fault:
            return False
        if self.end == self.phrase_end:
            self.find_phrase()
        self.start = self.end
        at_phrase: cython.bint = self.start == self.phrase_start
        self.end = self.phrase_end if at_phrase else self.stretch_end()
        scratch.lanes[POINTS].used, scratch.lanes[SPANS].used = self.length, 0
        self.bounds, self.stride = cast(WordBounds, reserve(scratch, BOUNDS, self.end - self.start + 2)), 1
        if not self.bounds or not self.prepare_lattice():
            return False
        self.has_cuts = not at_phrase and not self.mode & (FULL_MODE | SEARCH_MODE)
        if at_phrase:
            self.bounds[0], self.bounds[1], self.count = self.start, self.end, 1
        else:
            has_words: cython.bint = find_words(self.trie, address(self.lattice))
            if self.mode & FULL_MODE:
                add_all_words(self.trie, scratch, address(self.lattice), self.start)
            else:
                self.mark_cuts(has_words)
                if self.mode & CUTS_ONLY:
                    self.count = 0
                else:
                    self.list_cuts()
        if self.model:
            self.list_tags(at_phrase)
        if self.mode & SEARCH_MODE:
            add_search_words(self.trie, scratch, self.bounds, self.count)
        if scratch.lanes[SPANS].used:
            self.bounds = cast(WordBounds, scratch.lanes[SPANS].data)
            self.stride, self.count = 2, scratch.lanes[SPANS].used // 2
        return not scratch.fault


spare_cutter = declare(Cutter, None)


@cfunc
@inline
def borrow_cutter() -> Cutter:
    """A cutter that no other call uses, not even one that a finalizer makes in the middle of ours."""
    global spare_cutter
    cutter: Cutter = spare_cutter if spare_cutter is not None else Cutter.__new__(Cutter)
    spare_cutter = None
    return cutter


@cfunc
@inline
def return_cutter(cutter: Cutter) -> cython.void:
    """Raise if a cutter ran out of memory, or keep it for the next call unless it has grown large."""
    global spare_cutter
    if cutter.scratch.fault:
        raise MemoryError("no memory to segment this text. Pass it in parts.")
    lanes: LaneRef = cutter.scratch.lanes
    if lanes[POINTS].capacity + lanes[SPANS].capacity < LARGEST_SPARE:
        spare_cutter = cutter
