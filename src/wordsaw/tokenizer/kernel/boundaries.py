"""What ends before a token: a paragraph, a sentence, a clause or a word; and so what a cut there costs."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, Text
    from wordsaw.columns.kernel.native import Points, i32, size, u16, u32

# Costs are in tenths of what one more chunk costs. A sentence's end costs just less than that more than a
# paragraph's, so a paragraph is cut only if it cannot fit, or if that saves nearly a chunk for each cut.
AFTER_PARAGRAPH = declare(cython.const[i32], 0)  # a sentence's end and an empty line
AFTER_LINE = declare(cython.const[i32], 1)  # a sentence's end and a line's
AFTER_HEADING = declare(cython.const[i32], 9)  # an empty line alone
AFTER_SENTENCE = declare(cython.const[i32], 10)
AFTER_ITEM = declare(cython.const[i32], 16)  # a line's end alone, as in a list
BEFORE_SMALL_LETTER = declare(cython.const[i32], 22)  # either of the last two, but the text seems to go on
AFTER_CLAUSE = declare(cython.const[i32], 30)
AFTER_ABBREVIATION = declare(cython.const[i32], 40)
AT_SPACE = declare(cython.const[i32], 50)
BETWEEN_WORDS = declare(cython.const[i32], 70)  # as in "don't", "3.14" or "北京"
BEFORE_PUNCTUATION = declare(cython.const[i32], 90)
INSIDE_WORD = declare(cython.const[i32], 120)

# The roles of characters.
BLANK = declare(cython.const[u16], 1)
ENDS_LINE = declare(cython.const[u16], 2)
ENDS_SENTENCE = declare(cython.const[u16], 4)
ENDS_CLAUSE = declare(cython.const[u16], 8)
NEEDS_NO_SPACE = declare(cython.const[u16], 16)  # it ends one of those even if no space follows
MAY_CLOSE = declare(cython.const[u16], 32)  # a bracket or quotation mark, which may follow such an end
ONLY_CLOSES = declare(cython.const[u16], 64)
IDEOGRAPHIC = declare(cython.const[u16], 128)
SMALL_LETTER = declare(cython.const[u16], 256)
CAPITAL_OR_DIGIT = declare(cython.const[u16], 512)
PUNCTUATES = declare(cython.const[u16], 4 | 8 | 32)  # it ends a sentence or a clause, or may close

LONGEST_ABBREVIATION = declare(cython.const[size], 3)
MOST_CLOSERS = declare(cython.const[size], 4)

character_roles = declare(u16[0x10000])
# A text and its tokens. `spans` has a start and an end for each.
ScannedText: Any = cython.struct(text=Text, spans=pointer[i32], word_ids=pointer[i32], count=size)
ScannedRef: Any = cython.typedef(pointer[ScannedText])


@cfunc
def give_roles(characters: str, roles: u16) -> object:
    for character in characters:
        character_roles[ord(character)] |= roles
    return None


@cfunc
def give_letters_roles() -> object:
    point: u32
    for point in range(0x2000):  # the scripts that have case
        character: cython.Py_UCS4 = point
        if character.islower() or character.isupper() or character.isdigit():
            character_roles[point] |= SMALL_LETTER if character.islower() else CAPITAL_OR_DIGIT
    for point in range(0x3041, 0xA000):  # kana and the common ideographs
        character_roles[point] |= IDEOGRAPHIC
    return None


give_roles(" \t\r\x1f\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a", BLANK)
give_roles("\u200b\u200e\u200f\u202f\u205f\u3000\ufeff", BLANK)
give_roles("\n\r\v\f\x85\u2028\u2029", BLANK | ENDS_LINE)
give_roles(".!?…‼⁇⁈⁉．\u037e\u0589\u061f\u06d4\u0964\u0965\u0f0d\u104b\u1362\u1367\u17d4", ENDS_SENTENCE)
give_roles("。！？｡", ENDS_SENTENCE | NEEDS_NO_SPACE)
give_roles(",;:–—\u060c\u061b\u104a\u1363\u1364", ENDS_CLAUSE)
give_roles("，、；：､", ENDS_CLAUSE | NEEDS_NO_SPACE)
give_roles("\"'“‘«»‹›*_", MAY_CLOSE)
give_roles(")]}”’）］】》〉〕」』｣", MAY_CLOSE | ONLY_CLOSES)
give_letters_roles()


@cfunc
@inline
@nogil
@exceptval(check=False)
def point_at(text: pointer[Text], index: size) -> u32:
    if text.form == LATIN1:
        return text.data[index]
    return cast(pointer[u16], text.data)[index] if text.form == UCS2 else cast(Points, text.data)[index]


@cfunc
@inline
@nogil
@exceptval(check=False)
def roles_at(text: pointer[Text], index: size) -> u16:
    return character_roles[min(point_at(text, index), 0xFFFF)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_of(scanned: ScannedRef, token: size) -> size:
    return scanned.spans[2 * token]


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_of(scanned: ScannedRef, token: size) -> size:
    return scanned.spans[2 * token + 1]


@cfunc
@inline
@nogil
@exceptval(check=False)
def can_cut(scanned: ScannedRef, token: size) -> cython.bint:
    """Whether the token shares no character with the one before it."""
    start: size = start_of(scanned, token)
    return max(end_of(scanned, token - 1), start_of(scanned, token - 1) + 1) <= start < scanned.text.length


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues_word(scanned: ScannedRef, token: size) -> cython.bint:
    """Whether the tokenizer has the token in one word with the one before it."""
    return scanned.word_ids[token] == scanned.word_ids[token - 1]


@cfunc
@inline
@nogil
@exceptval(check=False)
def follows_punctuation(scanned: ScannedRef, token: size) -> cython.bint:
    """A quick test that every token passes for which `punctuation_cost` is less than AT_SPACE."""
    start: size = start_of(scanned, token)
    last: u16 = roles_at(cython.address(scanned.text), max(start - 1, 0))
    earlier: u16 = roles_at(cython.address(scanned.text), max(start - 2, 0))
    return (last & (PUNCTUATES | ENDS_LINE)) | (earlier & (PUNCTUATES | BLANK) & -(last & BLANK)) != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_line_ends(text: pointer[Text], start: size, end: size) -> size:
    count: size = 0
    index: size
    for index in range(start, end):
        point: u32 = point_at(text, index)
        if roles_at(text, index) & ENDS_LINE:
            in_crlf: cython.bint = point == 0x0D and point_at(text, index + 1) == 0x0A
            count += 0 if in_crlf else 2 if point in (0x0C, 0x2029) else 1  # a new page, a new paragraph
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_abbreviation(text: pointer[Text], stop: size) -> cython.bint:
    """Whether `stop` is the full stop of something like "Mr.", "J.", "e.g." or "12."."""
    if point_at(text, stop) != ord("."):
        return False
    start: size = stop
    while (
        start
        and stop - start <= LONGEST_ABBREVIATION
        and roles_at(text, start - 1) & (SMALL_LETTER | CAPITAL_OR_DIGIT)
    ):
        start -= 1
    if start and point_at(text, start - 1) in (0x27, 0x2019):  # as in "don't."
        return False
    return stop - start == 1 or (
        stop - start <= LONGEST_ABBREVIATION and roles_at(text, start) & CAPITAL_OR_DIGIT
    )


@cfunc
@nogil
@exceptval(check=False)
def punctuation_cost(scanned: ScannedRef, token: size) -> i32:
    """The cost of a cut before the token if a clause or more ends there, or else AT_SPACE.

    Where white space has tokens of its own, the end lies before the first token after it.
    """
    text: pointer[Text] = cython.address(scanned.text)
    gap_start: size = start_of(scanned, token)
    gap_end: size = gap_start
    token_end: size = min(max(end_of(scanned, token), gap_start + 1), text.length)
    while gap_end < token_end and roles_at(text, gap_end) & BLANK:
        gap_end += 1
    if gap_end == text.length or roles_at(text, gap_end) & BLANK:
        return AT_SPACE
    while gap_start and roles_at(text, gap_start - 1) & BLANK:
        gap_start -= 1
    if not gap_start:
        return AT_SPACE
    stop: size = gap_start - 1
    while stop and gap_start - stop <= MOST_CLOSERS and roles_at(text, stop) & MAY_CLOSE:
        stop -= 1
    return gap_cost(text, stop, gap_start, gap_end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def gap_cost(text: pointer[Text], stop: size, start: size, end: size) -> i32:
    """White space lies from `start` to `end`, and only closing marks between `stop` and it."""
    before: u16 = roles_at(text, stop)
    after: u16 = roles_at(text, end)
    line_ends: size = count_line_ends(text, start, end)
    if line_ends and before & ENDS_SENTENCE:
        return AFTER_LINE if line_ends == 1 else AFTER_PARAGRAPH
    if line_ends > 1:
        return AFTER_HEADING
    goes_on: cython.bint = after & SMALL_LETTER
    if line_ends:
        return BEFORE_SMALL_LETTER if goes_on or before & ENDS_CLAUSE else AFTER_ITEM
    if after & (ENDS_SENTENCE | ENDS_CLAUSE | ONLY_CLOSES):
        return AT_SPACE
    if start == end:
        in_chinese: cython.bint = after & IDEOGRAPHIC and point_at(text, stop) != ord(".")
        if not (before & NEEDS_NO_SPACE or in_chinese) or point_at(text, end) in (0x22, 0x27):
            return AT_SPACE
    if before & ENDS_SENTENCE:
        if is_abbreviation(text, stop):
            return AFTER_ABBREVIATION
        return BEFORE_SMALL_LETTER if goes_on and not before & NEEDS_NO_SPACE else AFTER_SENTENCE
    return AFTER_CLAUSE if before & ENDS_CLAUSE else AT_SPACE


@cfunc
@nogil
@exceptval(check=False)
def word_cost(scanned: ScannedRef, token: size) -> i32:
    """The cost of a cut before the token, whatever punctuation it follows."""
    before: u16 = roles_at(cython.address(scanned.text), start_of(scanned, token) - 1)
    after: u16 = roles_at(cython.address(scanned.text), start_of(scanned, token))
    if (before | after) & BLANK:
        return AT_SPACE
    if continues_word(scanned, token) and not (before | after) & (IDEOGRAPHIC | NEEDS_NO_SPACE):
        return INSIDE_WORD
    return BEFORE_PUNCTUATION if after & PUNCTUATES else BETWEEN_WORDS
