"""A vocabulary's tables, and the workspaces whose caches hold its words."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.libc.stdlib import free
from cython.cimports.wordsaw.columns.cpu import unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Job, LaneRef, Text, grow, text_of
    from wordsaw.columns.kernel.native import Points, size, u32
    from wordsaw.scanner.kernel.layout import (
        BITS_21,
        CACHE_BITS,
        CHUNK,
        CODES,
        IDS,
        ROW_END,
        SPLITS,
        Slot,
        Stage,
        Trie,
    )
    from wordsaw.scanner.kernel.memory import Zeros
    from wordsaw.scanner.kernel.scan import NO_LIMIT
    from wordsaw.scanner.kernel.stage import clear_stage, resize_stage
    from wordsaw.scanner.kernel.trie import TrieBuilder, TrieTables, base_of, follow, total_length
    from wordsaw.scanner.kernel.words import UTF8_LANE, WORD_ENDS, WORD_SPLITS


@cython.final
@cclass
class Workspace:
    """What one thread needs to scan: a stage, a word cache, and lanes for the results of a few texts."""

    stage: Stage
    job: Job
    word_job: Job
    cache: Zeros
    below: Any  # the next in the stack of spare ones

    def __init__(self) -> None:
        self.cache = Zeros(cython.sizeof(Slot) * ((1 << CACHE_BITS) + 1), dense=True)
        self.stage.cache = cast(pointer[Slot], self.cache.data)
        self.stage.cache[0].low = ROW_END  # a key of zeros comes here, and must not pass for an empty slot's
        self.job.lanes[IDS].width, self.job.lanes[SPLITS].width = 4, 8
        lanes: LaneRef = self.word_job.lanes
        lanes[UTF8_LANE].width, lanes[WORD_ENDS].width, lanes[WORD_SPLITS].width = 1, 8, 8
        if not resize_stage(address(self.stage), 2 * CHUNK):
            raise MemoryError("no memory for the tokenizer's workspace")

    def __dealloc__(self) -> None:
        free(self.stage.memory)
        lane: size
        for lane in range(3):
            free(self.job.lanes[lane].data)
            free(self.word_job.lanes[lane].data)


@cython.final
@cclass
class Pieces:
    """The pieces of a vocabulary, ready for matching. Engines that differ in added tokens share one."""

    tables: TrieTables
    solo_ids: Zeros
    unknown: u32
    max_word: size
    end = declare(size, visibility="readonly")  # one more than the highest id
    spare: Workspace

    def __init__(self, vocab: Any, unknown: size, prefix: Any, max_word: Any) -> None:
        self.unknown, self.max_word = checked_id(unknown), max(0, min(max_word, NO_LIMIT))
        self.solo_ids = Zeros(4 * CODES)
        builder: TrieBuilder = TrieBuilder(len(vocab), total_length(vocab))
        for piece, number in cast(dict, vocab, typecheck=True).items():
            text: Text = text_of(piece)
            token: u32 = checked_id(number)
            self.end = max(self.end, token + 1)
            points: Points = builder.add(text, token)
            if text.length == 1 and self.max_word:
                cast(Points, self.solo_ids.data)[points[0]] = token ^ self.unknown
        self.tables = builder.finish()
        self.find_prefix(prefix)

    @cfunc
    def find_prefix(self, prefix: Any) -> cython.void:
        trie: pointer[Trie] = address(self.tables.trie)
        for char in prefix:
            trie.later = follow(trie, trie.later, ord(char))
            if not trie.later:
                trie.later = BITS_21  # the parent of nothing
                return
        trie.later_base = base_of(trie.edges[trie.later])

    @cfunc
    @inline
    def borrow(self) -> Workspace:
        workspace: Workspace = self.spare
        if workspace is None:
            return Workspace()
        self.spare, workspace.below = workspace.below, None
        return workspace

    @cfunc
    @inline
    @exceptval(check=False)
    def give_back(self, workspace: Workspace) -> cython.void:
        """Keep a workspace for the next call, without the room that an unusual text needed."""
        clear_stage(address(workspace.stage))
        if unlikely(workspace.stage.capacity > 8 * CHUNK):
            resize_stage(address(workspace.stage), 2 * CHUNK)
        if unlikely(workspace.job.lanes[IDS].capacity > 1 << 18):
            grow(workspace.job.lanes + IDS, CHUNK)
        if unlikely(workspace.word_job.lanes[UTF8_LANE].capacity > 1 << 18):
            grow(workspace.word_job.lanes + UTF8_LANE, CHUNK)
            grow(workspace.word_job.lanes + WORD_ENDS, CHUNK)
        workspace.below, self.spare = self.spare, workspace


@cfunc
@inline
def checked_id(number: size) -> u32:
    if not 0 <= number < BITS_21:
        raise ValueError(f"token id {number} is out of range: ids run from 0 to {BITS_21 - 1}")
    return number
