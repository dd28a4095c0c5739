"""Between `str` and the paths of a trie."""

from typing import Any

import cython
from cython import address, cclass, cfunc, declare, final, inline

if not cython.compiled:
    from wordsaw.chinese.kernel.trie import SPLITS, UNIT, WORDS, TrieRef, descend, parent_of, takes_two_units
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import size, u32
    from wordsaw.columns.kernel.utf8 import read_points

LONGEST_WORD = declare(cython.const[size], 1000)  # which bounds the work for each character of a text
globals().update(LONGEST_WORD=LONGEST_WORD)


@final
@cclass
class WordPoints:
    """The code points of a dictionary word."""

    points: u32[1000]  # `LONGEST_WORD`, which Cython does not take as a size
    length: size

    def __init__(self, word: object) -> None:
        if not isinstance(word, str):
            raise TypeError(f"a word must be str, not {type(word).__name__}")
        text: Text = text_of(word)
        check_length(text.length)
        self.length = read_points(address(text), self.points, text.length)

    @cfunc
    def node_in(self, trie: TrieRef) -> u32:
        return descend(trie, WORDS, self.points, self.length)


@cfunc
@inline
def check_length(length: size) -> cython.void:
    if length > LONGEST_WORD:
        raise ValueError(f"a word may have at most {LONGEST_WORD} characters, not {length}")


@cfunc
def spell(trie: TrieRef, node: u32) -> Any:
    """The root above a node, and the text that leads from it to the node. None in mid-character."""
    units = []
    while node > SPLITS:
        units.append(trie.slots[node] & UNIT)
        node = parent_of(node, trie.slots[node], trie.mask)
    characters = []
    while units:
        point: u32 = units.pop()
        if takes_two_units(point):
            if not units:
                return None
            point = (point - 0xD800) << 16 | units.pop()
        characters.append(chr(point))
    return node, "".join(characters)
