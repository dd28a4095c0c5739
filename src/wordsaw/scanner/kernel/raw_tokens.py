"""What is matched before normalisation: special tokens, other raw added tokens, and unsplit words."""

from typing import Any

import cython
from cython import address, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text
    from wordsaw.columns.kernel.native import size, u32
    from wordsaw.columns.kernel.utf8 import decoded_point, decoded_width
    from wordsaw.scanner.kernel.characters import ADDED, BARRIER, GAP, WIDE, byte_of
    from wordsaw.scanner.kernel.cursor import CursorRef, advance, peek, peek_back
    from wordsaw.scanner.kernel.layout import AddedEntry, ScanRef
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.neighbours import end_segment, normal_length
    from wordsaw.scanner.kernel.stage import make_room, note_added, push, take_back
    from wordsaw.scanner.kernel.trie import Trie, follow, mark_of


TrieMatch: Any = cython.struct(end=size, value=u32)  # `end` is 0 if nothing matched


@cfunc
@nogil
@exceptval(check=False)
def longest_raw(trie: pointer[Trie], text: pointer[Text], position: size) -> TrieMatch:
    match = declare(TrieMatch)
    match.end = match.value = 0
    node: u32 = 0
    while trie.root_base:
        found: u32 = peek(text, position)
        node = follow(trie, node, decoded_point(found)) if found else 0
        if not node:
            break
        position += decoded_width(found)
        if mark_of(trie.edges[node]):
            match.end, match.value = position, mark_of(trie.edges[node]) - 1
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
        is_in(address(scan.tables.word), before) or is_in(address(scan.tables.word), after)
    )


@cfunc
@nogil
@exceptval(check=False)
def raw_token_at(scan: ScanRef, position: size) -> TrieMatch:
    """The added token at `position`. As in the reference, a refused match hides any that starts in it."""
    cursor: CursorRef = address(scan.cursor)
    text: pointer[Text] = address(cursor.text)
    match: TrieMatch = longest_raw(
        address(scan.tables.raw), text, position if position >= cursor.searched else text.length
    )
    if match.end:
        before: u32 = decoded_point(peek_back(text, position))
        if is_refused(scan, scan.tables.added + match.value, before, decoded_point(peek(text, match.end))):
            cursor.searched, match.end = match.end, 0
    return match


@cfunc
@nogil
@exceptval(check=False)
def strip_left(scan: ScanRef) -> size:
    """Give the white space before the cursor to the token there. Return the index where it starts."""
    cursor: CursorRef = address(scan.cursor)
    position: size = cursor.position
    index: size = cursor.index
    while position > cursor.floor:
        found: u32 = peek_back(address(cursor.text), position)
        if not is_in(address(scan.tables.space), decoded_point(found)):
            break
        position -= decoded_width(found)
        index -= 1
    if scan.tables.spaces_matter:
        take_back(scan, normal_length(scan, position))
    return max(index, cursor.floor_index)


@cfunc
@nogil
@exceptval(check=False)
def strip_right(scan: ScanRef) -> cython.void:
    """Move the cursor's floor over the white space that follows it."""
    cursor: CursorRef = address(scan.cursor)
    found: u32 = peek(address(cursor.text), cursor.floor)
    while is_in(address(scan.tables.space), decoded_point(found)):
        cursor.floor += decoded_width(found)
        cursor.floor_index += 1
        found = peek(address(cursor.text), cursor.floor)


@cfunc
@nogil
@exceptval(check=False)
def stage_raw_token(scan: ScanRef, match: TrieMatch) -> cython.void:
    cursor: CursorRef = address(scan.cursor)
    token: pointer[AddedEntry] = scan.tables.added + match.value
    start: size = strip_left(scan) if token.lstrip else cursor.index
    advance(cursor, match.end)
    if not token.rstrip or cursor.floor < cursor.position:
        cursor.floor, cursor.floor_index = cursor.position, cursor.index
    if token.rstrip:
        strip_right(scan)
    if start < cursor.floor_index and make_room(scan, 1):
        end_segment(scan)
        note_added(scan.stage, scan.stage.count, match.value, cursor.floor_index)
        push(scan.stage, ADDED, BARRIER, start)


@cfunc
@nogil
@exceptval(check=False)
def take_raw_token(scan: ScanRef) -> cython.bint:
    """Stage the added token at the cursor, if there is one, and pass the white space that it strips."""
    cursor: CursorRef = address(scan.cursor)
    match: TrieMatch = raw_token_at(scan, cursor.position)
    if not match.end:
        return False
    stage_raw_token(scan, match)
    while cursor.position < cursor.floor:
        match = raw_token_at(scan, cursor.position)  # one that starts with white space still matches there
        if match.end:
            stage_raw_token(scan, match)
        else:
            advance(
                cursor, cursor.position + max(1, decoded_width(peek(address(cursor.text), cursor.position)))
            )
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word_edge(scan: ScanRef, found: u32) -> cython.bint:
    return not found or byte_of(scan.tables.rules[decoded_point(found)]) == GAP


@cfunc
@nogil
@exceptval(check=False)
def take_unsplit_word(scan: ScanRef) -> cython.bint:
    """Stage the `never_split` word at the cursor as it is, if there is one between white space."""
    cursor: CursorRef = address(scan.cursor)
    text: pointer[Text] = address(cursor.text)
    if not scan.tables.unsplit.root_base or not is_word_edge(scan, peek_back(text, cursor.position)):
        return False
    end: size = longest_raw(address(scan.tables.unsplit), text, cursor.position).end
    if not end or not is_word_edge(scan, peek(text, end)) or not make_room(scan, end - cursor.position):
        return False
    while cursor.position < end:
        found: u32 = peek(text, cursor.position)
        push(scan.stage, WIDE, decoded_point(found), cursor.index)
        cursor.position += max(1, decoded_width(found))
        cursor.index += 1
    return True
