"""What is matched before normalisation: special tokens, other raw added tokens, and unsplit words."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text
    from wordsaw.columns.kernel.native import size, u8, u32, u64
    from wordsaw.scanner.kernel.layout import (
        ADDED,
        BARRIER,
        BITS_21,
        DROPPED,
        SPACE,
        WIDE,
        AddedEntry,
        ReaderRef,
        ScanRef,
        StageRef,
        Trie,
    )
    from wordsaw.scanner.kernel.reader import advance, is_in, peek, peek_back
    from wordsaw.scanner.kernel.stage import make_room, push
    from wordsaw.scanner.kernel.trie import follow

Match: Any = cython.struct(end=size, value=u32)  # `end` is 0 if nothing matched


@cfunc
@nogil
@exceptval(check=False)
def longest_raw(trie: pointer[Trie], text: pointer[Text], position: size) -> Match:
    match = declare(Match)
    match.end = match.value = 0
    node: u32 = 0
    while trie.first:
        found: u32 = peek(text, position)
        node = follow(trie, node, found >> 3) if found else 0
        if not node:
            break
        position += found & 7
        if trie.edges[node] & BITS_21:
            match.end, match.value = position, (trie.edges[node] & BITS_21) - 1
    return match


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_refused(scan: ScanRef, token: pointer[AddedEntry], before: u32, after: u32) -> cython.bint:
    """Whether a match between the characters `before` and `after` does not count."""
    if token.special and scan.split_special:
        return True
    return token.single_word and (
        is_in(address(scan.model.word), before) or is_in(address(scan.model.word), after)
    )


@cfunc
@nogil
@exceptval(check=False)
def raw_token_at(scan: ScanRef, position: size) -> Match:
    """The added token at `position`. As in the reference, a refused match hides any that starts in it."""
    reader: ReaderRef = address(scan.reader)
    text: pointer[Text] = address(reader.text)
    match: Match = longest_raw(
        address(scan.model.raw), text, position if position >= reader.searched else text.length
    )
    if match.end:
        before: u32 = peek_back(text, position) >> 3
        if is_refused(scan, scan.model.added + match.value, before, peek(text, match.end) >> 3):
            reader.searched, match.end = match.end, 0
    return match


@cfunc
@nogil
@exceptval(check=False)
def strip_left(scan: ScanRef) -> size:
    """Give the white space before the reader to the token there. Return the index where it starts."""
    reader: ReaderRef = address(scan.reader)
    stage: StageRef = scan.stage
    position: size = reader.position
    index: size = reader.index
    while position > reader.floor:
        found: u32 = peek_back(address(reader.text), position)
        if not is_in(address(scan.model.space), found >> 3):
            break
        position -= found & 7
        index -= 1
        if scan.model.padded and not scan.model.rules[found >> 3] & DROPPED:
            stage.count -= stage.count > max(stage.row_begin, stage.searched)  # so no other token takes it
    return max(index, reader.floor_index)


@cfunc
@nogil
@exceptval(check=False)
def strip_right(scan: ScanRef) -> cython.void:
    """Move the reader's floor over the white space that follows it."""
    reader: ReaderRef = address(scan.reader)
    found: u32 = peek(address(reader.text), reader.floor)
    while is_in(address(scan.model.space), found >> 3):
        reader.floor += found & 7
        reader.floor_index += 1
        found = peek(address(reader.text), reader.floor)


@cfunc
@nogil
@exceptval(check=False)
def stage_raw_token(scan: ScanRef, match: Match) -> cython.void:
    reader: ReaderRef = address(scan.reader)
    token: pointer[AddedEntry] = scan.model.added + match.value
    start: size = strip_left(scan) if token.lstrip else reader.index
    advance(reader, match.end)
    if not token.rstrip or reader.floor < reader.position:
        reader.floor, reader.floor_index = reader.position, reader.index
    if token.rstrip:
        strip_right(scan)
    if start < reader.floor_index and make_room(scan, 1):
        scan.stage.found[scan.stage.count] = cast(u64, reader.floor_index) << 32 | match.value
        push(scan.stage, ADDED, BARRIER, start)


@cfunc
@nogil
@exceptval(check=False)
def take_raw_token(scan: ScanRef) -> cython.bint:
    """Stage the added token at the reader, if there is one, and pass the white space that it strips."""
    reader: ReaderRef = address(scan.reader)
    match: Match = raw_token_at(scan, reader.position)
    if not match.end:
        return False
    stage_raw_token(scan, match)
    while reader.position < reader.floor:
        match = raw_token_at(scan, reader.position)  # one that starts with white space still matches there
        if match.end:
            stage_raw_token(scan, match)
        else:
            advance(reader, reader.position + max(1, peek(address(reader.text), reader.position) & 7))
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word_edge(scan: ScanRef, found: u32) -> cython.bint:
    return not found or cast(u8, scan.model.rules[found >> 3]) == SPACE


@cfunc
@nogil
@exceptval(check=False)
def take_unsplit_word(scan: ScanRef) -> cython.bint:
    """Stage the `never_split` word at the reader as it is, if there is one between white space."""
    reader: ReaderRef = address(scan.reader)
    text: pointer[Text] = address(reader.text)
    if not scan.model.unsplit.first or not is_word_edge(scan, peek_back(text, reader.position)):
        return False
    end: size = longest_raw(address(scan.model.unsplit), text, reader.position).end
    if not end or not is_word_edge(scan, peek(text, end)) or not make_room(scan, end - reader.position):
        return False
    while reader.position < end:
        found: u32 = peek(text, reader.position)
        push(scan.stage, WIDE, found >> 3, reader.index)
        reader.position += max(1, found & 7)
        reader.index += 1
    return True
