"""Numbers the words of encoded rows anew, so that they end where a segmenter's Chinese words do."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import Memory, i32, i64, memory_of, size, u8

# What is known of a character, as bits of its mark.
BEGINS_WORD = declare(cython.const[u8], 1)
IS_IDEOGRAPH = declare(cython.const[u8], 2)

#: A token, with its characters counted over all texts end to end.
Located: Any = cython.struct(word=i32, text=i64, start=i64, end=i64)


def renumber_words(
    word_ids: bytearray, texts: object, spans: object, row_splits: object, text_starts: object, marks: object
) -> None:
    """Change `word_ids`, except where they are -1. In each row, the words of each text count from 0.

    For each token, `texts` has the number of its text and `spans` its characters there, as int32.
    `text_starts` says where each text begins in `marks`, which has a byte for each character.
    """
    words: pointer[i32] = cast(pointer[i32], memory_of(word_ids).data)
    numbers: pointer[i32] = cast(pointer[i32], memory_of(texts).data)
    bounds: pointer[i32] = cast(pointer[i32], memory_of(spans).data)
    splits: pointer[i64] = cast(pointer[i64], memory_of(row_splits).data)
    starts: Memory = memory_of(text_starts)
    characters: Memory = memory_of(marks)
    tokens: size = min(len(word_ids), memory_of(texts).length, memory_of(spans).length // 2) // 4
    before = declare(Located)
    now = declare(Located)
    number: i32 = 0
    row: size
    token: size
    for row in range(memory_of(row_splits).length // 8 - 1):
        before.text = before.word = before.start = before.end = -1
        for token in range(max(splits[row], 0), min(splits[row + 1], tokens)):
            if words[token] >= 0 and 0 <= numbers[token] < starts.length // 8:
                shift: i64 = cast(pointer[i64], starts.data)[numbers[token]]
                now.word, now.text = words[token], numbers[token]
                now.start, now.end = shift + bounds[2 * token], shift + bounds[2 * token + 1]
                number = number + begins_word(before, now, characters) if now.text == before.text else 0
                words[token], before = number, now


@cfunc
@inline
@nogil
@exceptval(check=False)
def begins_word(before: Located, now: Located, marks: Memory) -> cython.bint:
    """The segmenter decides beside an ideograph, and the tokenizer elsewhere."""
    if not (mark_at(marks, now.start) | mark_at(marks, before.end - 1)) & IS_IDEOGRAPH:
        return now.word != before.word
    # A space between two tokens always ends a word, and the byte pieces of one character share its span.
    return now.start > before.end or (
        now.start != before.start and mark_at(marks, now.start) & BEGINS_WORD != 0
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_at(marks: Memory, place: i64) -> u8:
    return marks.data[place] if 0 <= place < marks.length else 0
