"""The scanner's constants and structures."""

from typing import Any

import cython
from cython import declare, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, Text
    from wordsaw.columns.kernel.native import Bytes, Points, size, u8, u32, u64

# A staged character has a code (its normalised code point) and a byte, which is all that cutting and the
# word cache read. ASCII has its own value as its byte, and the vocabulary's commonest other letters have
# 0x80 to 0xFE. The remaining bytes are these:
WIDE = declare(cython.const[u8], 0)  # a letter with no byte of its own; its word is never cached
PUNCTUATION = declare(cython.const[u8], 2)
IDEOGRAPH = declare(cython.const[u8], 3)
ADDED = declare(cython.const[u8], 4)
ROW_END = declare(cython.const[u8], 5)
SPACE = declare(cython.const[u8], 0xFF)  # also pads cache keys, so that spaces after a word do not count
# And these stand in rules only:
REMOVED = declare(cython.const[u8], 6)
STRIPPED = declare(cython.const[u8], 7)  # the payload is the combining class
MARK = declare(cython.const[u8], 8)  # a letter that canonical order can move; the payload is its class
EXPANDS = declare(cython.const[u8], 9)  # the payload is an index into the expansions
SHORT_EXPANSION = declare(cython.const[u8], 10)  # the same, for at most four entries and no mark

# A rule is `flags | payload << 8 | byte`. The usual payload is the code XOR the point, so that the zeros
# of an untouched table mean "a letter that stays as it is".
CAREFUL = declare(cython.const[u32], 0x80000000)  # the fast loops must stop here
TRIGGER = declare(cython.const[u32], 0x40000000)  # a raw added token or an unsplit word may start here
DROPPED = declare(cython.const[u32], 0x20000000)
BITS_21 = declare(cython.const[u32], 0x1FFFFF)
BITS_22 = declare(cython.const[u32], 0x3FFFFF)
BARRIER = declare(cython.const[u32], 0x110000)  # the code of what is not a character
CODES = declare(cython.const[size], 0x200000)  # entries in a table by code, so that any 21 bits are safe

CHUNK = declare(cython.const[size], 4096)  # characters staged at a time
SLACK = declare(cython.const[size], 96)  # what the loops may read or write past the end of a lane
CACHE_BITS = declare(cython.const[size], 16)
FILTER_BITS = declare(cython.const[size], 16)
GOLDEN = declare(cython.const[u64], 0x2545F4914F6CDD1D)
SILVER = declare(cython.const[u64], 0x5851F42D4C957F2D)

# The lanes of a job that gives token ids.
IDS = declare(cython.const[size], 0)
SPLITS = declare(cython.const[size], 1)
SPANS = declare(cython.const[size], 2)
WORD_IDS = declare(cython.const[size], 3)

# A double-array trie. A node is a slot, which holds `its parent << 43 | its base << 21 | value + 1`, and its
# child for a character is at `base + labels[point]`. A leaf's base is 0. The root is slot 0, with the base
# `first`. The node of the prefix "##" is `later`, from which the pieces inside a word are matched.
Trie: Any = cython.struct(edges=pointer[u64], labels=Points, first=u32, later=u32, later_base=u32)
Ranges: Any = cython.struct(bounds=Points, count=size)
AddedEntry: Any = cython.struct(
    id=u32, special=u8, single_word=u8, lstrip=u8, rstrip=u8, content=Bytes, content_size=size
)
# Hashes of the first characters of the normalised added tokens; see `normalized_tokens.py`.
Filter: Any = cython.struct(lengths=Bytes, prefixes=Bytes, mask=u32, stride=size)
Expansion: Any = cython.struct(code=u32, byte=u8, left=u8)  # `left` counts this entry and those after it
Model: Any = cython.struct(
    rules=Points,
    expansions=pointer[Expansion],
    plain_ascii=u8,  # whether the vector loop gives what the rules give
    lower_bit=u8,
    triggers=u8[2],
    padded=u8,  # whether ideographs are staged between spaces, as the reference has them
    pieces=Trie,
    solo_ids=Points,  # the id of each one-character piece, XOR the unknown id
    unknown=u32,
    max_word=size,
    added=pointer[AddedEntry],
    raw=Trie,
    unsplit=Trie,
    normalized=Trie,
    longest_normalized=size,
    filter=Filter,
    space=Ranges,
    word=Ranges,
    keep_spaces=u8,  # whether a run of white space is a word
    digits=Ranges,  # if there are any, "[unused", digits and "]" make one word
    break_at_space=u8,  # whether no added token can span white space
    break_at_ideograph=u8,
    template=Points,
    before=size,
    after=size,
)
ModelRef: Any = cython.typedef(pointer[Model])

# Up to four pieces, each `its end within the word << 21 | id`, with their count in the first's top bits.
# A count of 0 sends the emitter to the stage, or to `pieces[items[1]:items[2]]`.
Tokens: Any = cython.struct(items=u32[4])
Slot: Any = cython.struct(low=u64, high=u64, tokens=Tokens)
# A word on its way through the trie. `slot` is where the child of `node` for its next character would lie.
Walk: Any = cython.struct(best=u64, position=u32, end=u32, slot=u32, node=u32, cursor=u32, run=u32)
Stage: Any = cython.struct(
    memory=Bytes,
    capacity=size,
    count=size,
    row_begin=size,  # where the row that is being read begins
    rows=size,
    searched=size,  # no normalised added token remains to be found before this
    floor=size,  # where the last of them ended
    bytes=Bytes,
    codes=Points,
    origins=Points,  # each character's index in its text, if spans are wanted
    found=pointer[u64],  # at an ADDED byte: `end of its span << 32 | index of the added token`
    classes=Bytes,
    flags=Bytes,
    starts=Points,  # of runs
    misses=Points,
    tokens=pointer[Tokens],
    walks=pointer[Walk],
    pieces=pointer[u64],
    cache=pointer[Slot],
)
StageRef: Any = cython.typedef(pointer[Stage])

# Positions are in the text's own units, and indices in code points.
Reader: Any = cython.struct(
    text=Text,
    position=size,
    index=size,
    searched=size,  # no raw added token starts before this
    floor=size,  # where the last one ended
    floor_index=size,
)
ReaderRef: Any = cython.typedef(pointer[Reader])

Scan: Any = cython.struct(
    model=ModelRef,
    stage=StageRef,
    job=JobRef,
    reader=Reader,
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
    word=u32,
    too_short=u8,  # set while the row is a suffix that has not yet given enough tokens
    staged=size,  # characters and tokens so far, to guess how much text a limit needs
    emitted=size,
)
ScanRef: Any = cython.typedef(pointer[Scan])
