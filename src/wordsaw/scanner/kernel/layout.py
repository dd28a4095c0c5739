"""The structures that all passes share: an engine's tables, the stage and a running scan."""

from typing import Any

import cython
from cython import declare, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, Lane
    from wordsaw.columns.kernel.native import Bytes, Ids, Points, Positions, size, u8, u32, u64
    from wordsaw.scanner.kernel.characters import Expansion
    from wordsaw.scanner.kernel.cursor import Cursor
    from wordsaw.scanner.kernel.memory import Ranges
    from wordsaw.scanner.kernel.spellings import MissRef, Piece, Spelling
    from wordsaw.scanner.kernel.trie import Trie
    from wordsaw.unicode.kernel.stretches import ChainRef, StretchRef


CHUNK = declare(cython.const[size], 4096)  # characters staged at a time
SLACK = declare(cython.const[size], 96)  # entries that the loops may read or write past the end of a lane
NO_LIMIT = declare(cython.const[size], 0x7FFFFFFFFFFF)
GOLDEN = declare(cython.const[u64], 0x2545F4914F6CDD1D)  # two odd numbers for hashing
SILVER = declare(cython.const[u64], 0x5851F42D4C957F2D)

# The matchers.
WORDPIECE = declare(cython.const[u8], 0)
BPE = declare(cython.const[u8], 1)
UNIGRAM = declare(cython.const[u8], 2)

# What a matcher knows of its vocabulary. Each file in `match` says which fields it uses.
PieceTables: Any = cython.struct(
    matcher=u8,
    most_for_a_character=size,
    unknown=u32,
    max_word=size,
    trie=Trie,
    solo_ids=Ids,  # by code: the id of its one-character piece, XOR the unknown id
    joined=Bytes,  # a bit for each pair of characters that a piece may span; NULL if all may be
    byte_ids=Ids,
    byte_ranks=Positions,
    pairs=pointer[u64],
    pair_shift=u64,
    merged=Ids,
    scores=pointer[cython.double],
    unknown_mark=u32,
    space_label=u32,
    longest=size,
)
PiecesRef: Any = cython.typedef(pointer[PieceTables])

AddedEntry: Any = cython.struct(
    id=u32, special=u8, single_word=u8, lstrip=u8, rstrip=u8, content=Bytes, content_size=size
)
# Hashes of the first characters of the normalised added tokens; see `normalized_tokens.py`.
Sieve: Any = cython.struct(lengths=Bytes, prefixes=Bytes, mask=u32, stride=size, openings=u8[6])
# What the vector loop does with ASCII, each as 16 equal bytes; see `fill.py`.
AsciiRules: Any = cython.struct(
    lower_bit=u8[16], lowest=u8[16], gaps_below=u8[16], stop=u8[16], other_stop=u8[16]
)
Tables: Any = cython.struct(
    # filling
    rules=Points,
    expansions=pointer[Expansion],
    ascii=AsciiRules,
    plain_ascii=u8,  # whether the vector loop gives what the rules give
    padded=u8,  # whether ideographs are staged between spaces, as the reference has them
    chain=ChainRef,  # the normaliser, or NULL if the rules do all its work
    unmapped_rules=Points,  # the bytes of the characters that the chain gives
    collapse_spaces=u8,
    strip_left=u8,
    strip_right=u8,
    # added tokens
    added=pointer[AddedEntry],
    raw=Trie,
    unsplit=Trie,
    normalized=Trie,
    longest_normalized=size,
    sieve=Sieve,
    space=Ranges,
    word=Ranges,
    spaces_matter=u8,  # whether white space, once staged, may have to leave the stage again
    # cutting
    pair_flags=Bytes,  # NULL for BERT's cut
    keeps_spaces=u8,  # whether white space is part of words
    prefix_byte=u8,  # of a space that is put before a word, or 0 if none is
    spaces_are_prefixes=u8,  # whether a word's space stands for a prefix, which has no span of its own
    prefix_at_origin=u8,  # whether only the text's very first character gets a space before it
    break_at_space=u8,  # whether a scan may start at white space
    break_at_ideograph=u8,
    # matching and emitting
    pieces=PieceTables,
    template=Ids,
    before=size,
    after=size,
    gaps_are_words=u8,
    digits=Ranges,  # if there are any, "[unused", digits and "]" make one word
)
TablesRef: Any = cython.typedef(pointer[Tables])

AddedPlace: Any = cython.struct(entry=u32, end=u32)  # an added token in the text, and the end of its span
Slot: Any = cython.struct(key=u8[16], spelling=Spelling)
SlotRef: Any = cython.typedef(pointer[Slot])
LongCache: Any = cython.struct(index=Positions, records=Bytes, used=size)
Stage: Any = cython.struct(
    memory=Bytes,
    capacity=size,
    count=size,
    rows=size,
    row_begin=size,  # where the row that is being read begins
    searched=size,  # no normalised added token remains to be found before this
    floor=size,  # where the last of them ended
    inside_word=u8,  # whether the first run goes on with a word that is already emitted
    has_added=u8,
    by_rules=size,  # about how many characters were staged by their rules, not as plain ASCII
    # By character. Fill writes these, and `bytes[-1]` says what came before.
    bytes=Bytes,
    codes=Points,
    origins=Positions,  # the index in the text, if spans are wanted
    added=pointer[AddedPlace],  # at ADDED bytes only
    flags=Bytes,  # from the cut by pairs
    begins=pointer[u64],  # from any cut: a bit for each character that starts a run
    padding=Bytes,  # 16 gaps, after as many zeros as the longest run has characters
    # By run.
    starts=Positions,  # from the cut
    slots=Positions,  # each run's place in the cache
    spellings=pointer[Spelling],  # holds each run's key until its slot is read
    # For a pass's own use.
    places=Positions,
    misses=MissRef,
    pieces=pointer[Piece],
    scratch=Lane,
    # These outlive a scan.
    cache=SlotRef,
    long_cache=LongCache,
)
StageRef: Any = cython.typedef(pointer[Stage])

Scan: Any = cython.struct(
    tables=TablesRef,
    stage=StageRef,
    job=JobRef,
    cursor=Cursor,
    stretch=StretchRef,
    # what the caller asked for
    add_special=u8,
    split_special=u8,
    keep_end=u8,
    spans=u8,
    word_ids=u8,
    counts_only=u8,
    words_only=u8,
    limit=size,
    # the row that is being written
    row=size,
    row_start=size,  # its first token after the template's
    word=u32,  # the last that was emitted
    too_short=u8,  # set while the row is a suffix that has not yet given enough tokens
    staged=size,  # characters and tokens so far, to guess how much text a limit needs
    emitted=size,
)
ScanRef: Any = cython.typedef(pointer[Scan])
