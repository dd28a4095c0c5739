"""Finds added tokens in the staged characters.

Two sieves with no branches leave few places for the trie to try. Both hash the low bytes of the codes.
`lengths`, by a token's first few, gives how many (up to 8) all such tokens have; `prefixes` goes by that
many. If all tokens are long enough, only every second place is hashed, and the high half of a `lengths`
entry is for the tokens that start one place earlier.

Most models have only a few such tokens, like "<s>" and "</s>". If those have at most three `openings`, which
are a first byte and a second (or WIDE for any), a vector loop finds the places instead.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import Vector, both, either, equal8, load, repeat8, store, top_bits

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, load32, load64, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.scanner.kernel.characters import ADDED, BARRIER, CAREFUL, GAP, TRIGGER, WIDE
    from wordsaw.scanner.kernel.cut.bits import list_few
    from wordsaw.scanner.kernel.layout import GOLDEN, SILVER, AddedEntry, ScanRef, Sieve, StageRef
    from wordsaw.scanner.kernel.memory import Ranges, allocate, is_in
    from wordsaw.scanner.kernel.raw_tokens import TrieMatch, is_refused
    from wordsaw.scanner.kernel.stage import before_gap, before_white_space, low_bytes_of, note_added
    from wordsaw.scanner.kernel.trie import Trie, follow, mark_of


SIEVE_BITS = declare(cython.const[size], 16)


@cfunc
@inline
@nogil
@exceptval(check=False)
def length_slot(sieve: pointer[Sieve], low_bytes: Bytes) -> u32:
    return cast(u32, (load32(low_bytes) & sieve.mask) * cast(u32, GOLDEN >> 32)) >> 32 - SIEVE_BITS


@cfunc
@inline
@nogil
@exceptval(check=False)
def prefix_slot(low_bytes: Bytes, length: u32) -> u64:
    return (
        load64(low_bytes) << 32 - 4 * length << 32 - 4 * length
    ) * SILVER + length * GOLDEN >> 64 - SIEVE_BITS


@cfunc
@exceptval(check=False)
def first_low_bytes(token: object, low_bytes: Bytes) -> size:
    points = declare(u32[8])
    text: Text = text_of(token)
    count: size = read_points(address(text), points, 8)
    index: size
    for index in range(8):
        low_bytes[index] = cast(u8, points[index]) if index < count else 0
    return count


@cfunc
def make_sieve(owners: Any, tokens: Any) -> Sieve:
    sieve = declare(Sieve)
    memset(address(sieve), 0, sizeof(Sieve))
    shortest: size = min(map(len, tokens))
    sieve.stride = 2 if shortest >= 4 else 1
    sieve.mask = (cast(u64, 1) << 8 * min(4, shortest + 1 - sieve.stride)) - 1
    sieve.lengths = cast(Bytes, allocate(owners, 1 << SIEVE_BITS))
    sieve.prefixes = cast(Bytes, allocate(owners, 1 << SIEVE_BITS))
    low_bytes = declare(u8[8])
    shift: size
    for token in sorted(tokens, key=len):  # so that the first to reach an entry is its shortest
        length: size = first_low_bytes(token, low_bytes)
        for shift in range(sieve.stride):
            entry: Bytes = sieve.lengths + length_slot(address(sieve), low_bytes + shift)
            if not entry[0] >> 4 * shift & 15:
                entry[0] |= length << 4 * shift
            sieve.prefixes[prefix_slot(low_bytes, entry[0] >> 4 * shift & 15)] = 1
    return sieve


@cfunc
def note_openings(sieve: pointer[Sieve], tokens: Any, rules: Points) -> cython.void:
    """Leave the openings empty unless all are ASCII that is staged as its own byte."""
    seconds: dict[str, Any] = {}
    for token in tokens:
        seconds[token[0]] = token[1:2] if seconds.get(token[0], token[1:2]) == token[1:2] else ""
    pairs = [first + (second or "\0") for first, second in seconds.items()]
    characters = "".join([*seconds, *seconds.values()])
    plain = [c for c in characters if " " <= c <= "~" and rules[ord(c)] & ~(CAREFUL | TRIGGER) == ord(c)]
    if len(pairs) <= 3 and len(plain) == len(characters):
        openings: bytes = "".join((3 * pairs)[:3]).encode()
        memcpy(sieve.openings, cast(cython.p_char, openings), sizeof(sieve.openings))


@cfunc
@inline
@nogil
@exceptval(check=False)
def opens_with(staged: Bytes, opening: Bytes) -> Vector:
    second: Vector = repeat8(opening[1])
    any_second: Vector = equal8(second, repeat8(WIDE))
    return both(
        equal8(load(staged), repeat8(opening[0])), either(equal8(load(staged + 1), second), any_second)
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_openings(scan: ScanRef, begin: size, end: size, count: size) -> size:
    """`find_candidates` for a sieve with `count` openings."""
    sieve: Sieve = scan.tables.sieve
    staged: Bytes = scan.stage.bytes
    candidates: Positions = scan.stage.starts
    place: size
    index: size
    for place in range(begin, end, 16):
        found: Vector = repeat8(0)
        for index in range(count):
            found = either(found, opens_with(staged + place, sieve.openings + 2 * index))
        candidates = list_few(top_bits(found), place, candidates)
    return candidates - scan.stage.starts


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_candidates(scan: ScanRef, begin: size, end: size) -> size:
    """Write to the stage's `starts` the places from `begin` to `end` where a token may start."""
    stage: StageRef = scan.stage
    sieve: Sieve = scan.tables.sieve
    if sieve.openings[0]:
        return (
            find_openings(scan, begin, end, 1)
            if sieve.openings[0] == sieve.openings[2]
            else find_openings(scan, begin, end, 3)
        )
    low_bytes: Bytes = stage.flags  # this pass comes before the cut, and so may use its lanes
    codes: Points = stage.codes
    hashed: Points = stage.places
    candidates: Points = stage.starts
    place: size
    for place in range(begin, end + 8, 16):
        at: Points = codes + place
        store(low_bytes + place, low_bytes_of(load(at), load(at + 4), load(at + 8), load(at + 12)))
    count: size = 0
    place = begin + sieve.stride - 1
    while place < end + sieve.stride - 1:
        hashed[count] = place
        count += sieve.lengths[length_slot(address(sieve), low_bytes + place)] != 0
        place += sieve.stride
    passed: size = 0
    index: size
    for index in range(count):
        place = hashed[index]
        lengths: u32 = sieve.lengths[length_slot(address(sieve), low_bytes + place)]
        if sieve.stride == 2:
            candidates[passed] = place - 1
            passed += sieve.prefixes[prefix_slot(low_bytes + place - 1, lengths >> 4)]
        candidates[passed] = place
        passed += sieve.prefixes[prefix_slot(low_bytes + place, lengths & 15)]
    return passed


@cfunc
@inline
@nogil
@exceptval(check=False)
def longest_staged(trie: pointer[Trie], stage: StageRef, place: size) -> TrieMatch:
    match = declare(TrieMatch)
    match.end = match.value = 0
    node: u32 = 0
    while place < stage.count:
        node = follow(trie, node, stage.codes[place])
        if not node:
            break
        place += 1
        if mark_of(trie.edges[node]):
            match.end, match.value = place, mark_of(trie.edges[node]) - 1
    return match


@cfunc
@nogil
@exceptval(check=False)
def replace_match(scan: ScanRef, place: size, match: TrieMatch) -> cython.void:
    """Turn the matched characters into one ADDED byte and a gap. Their codes stay, as context."""
    stage: StageRef = scan.stage
    token: pointer[AddedEntry] = scan.tables.added + match.value
    space: pointer[Ranges] = address(scan.tables.space)
    start: size = max(place, stage.floor) if token.lstrip else place
    while token.lstrip and start > stage.floor and is_in(space, stage.codes[start - 1]):
        start -= 1
    end: size = max(match.end, stage.floor) if token.rstrip else match.end
    while token.rstrip and end < stage.count and is_in(space, stage.codes[end]):
        end += 1
    stage.floor = end
    if start < end:
        first: size = min(start, place) if scan.tables.keeps_spaces else place
        memset(stage.bytes + first, GAP, max(end, match.end) - first)
        stage.bytes[place] = ADDED
        note_added(stage, place, match.value, stage.origins[end - 1] + 1)
        stage.origins[place] = stage.origins[start]


@cfunc
@nogil
@exceptval(check=False)
def settled_horizon(scan: ScanRef) -> size:
    """Where a token may start that more text could lengthen, or give more white space."""
    stage: StageRef = scan.stage
    horizon: size = before_gap(stage, stage.row_begin, stage.count) if scan.tables.padded else stage.count
    horizon = max(stage.row_begin, horizon - scan.tables.longest_normalized)
    return before_white_space(scan, horizon) if scan.tables.keeps_spaces else horizon


@cfunc
@nogil
@exceptval(check=False)
def find_normalized_tokens(scan: ScanRef, row_is_open: cython.bint) -> size:
    """Replace the leftmost-longest matches. Return how much of the stage more text cannot change."""
    stage: StageRef = scan.stage
    horizon: size = settled_horizon(scan) if row_is_open else stage.count
    index: size
    for index in range(find_candidates(scan, stage.searched, horizon)):
        place: size = stage.starts[index]
        if place < stage.searched or place >= horizon:
            continue
        match: TrieMatch = longest_staged(address(scan.tables.normalized), stage, place)
        if match.end:
            stage.searched = match.end
            before: u32 = stage.codes[place - 1] if place else BARRIER
            after: u32 = stage.codes[match.end] if match.end < stage.count else BARRIER
            if not is_refused(scan, scan.tables.added + match.value, before, after):
                replace_match(scan, place, match)
    return max(stage.searched, horizon)
