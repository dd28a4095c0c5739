"""What a dictionary holds, as Python objects: for views of it and for pickles."""

from typing import Any

import cython
from cython import address, cfunc

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.spelling import LONGEST_WORD, WordPoints, spell
    from wordsaw.chinese.kernel.trie import BY_USER, EDITED, SPLITS, WORDS, tag_of
    from wordsaw.columns.kernel.native import size, u32, u64


@cfunc
def entry_at(dictionary: Dictionary, node: u32) -> Any:
    """The node's frequency, the name of its tag or "", and whether that is the user's; or None."""
    frequency = dictionary.frequency_at(node)
    tag: u32 = tag_of(address(dictionary.trie), node)
    name = dictionary.tag_names[tag & ~BY_USER] if tag else ""
    return None if frequency is None else (frequency, name, tag >= BY_USER)


def find_entry(dictionary: Dictionary, word: Any) -> tuple[int, str, bool] | None:
    """The entry of a word, of a deleted word or of the start of a word."""
    if not isinstance(word, str) or len(word) > LONGEST_WORD:
        return None
    spelling: WordPoints = WordPoints(word)
    return entry_at(dictionary, spelling.node_in(address(dictionary.trie)))


def list_nodes(dictionary: Dictionary, edited: cython.bint) -> list[tuple[int, str, int, str, bool]]:
    """The root, the text and the entry of each node, or of each edited one, in no particular order."""
    found = []
    node: size
    with dictionary:
        for node in range(WORDS, dictionary.capacity()):
            slot: u64 = dictionary.trie.slots[node]
            if slot & EDITED or (slot and node > SPLITS and not edited):
                spelling = spell(address(dictionary.trie), node)
                if spelling is not None:
                    found.append(spelling + entry_at(dictionary, node))
    return found


def list_entries(dictionary: Dictionary, edited: cython.bint) -> list[tuple[str, int, str, bool]]:
    """The same for the trie of words alone, without the root."""
    return [node[1:] for node in list_nodes(dictionary, edited) if node[0] == WORDS]


def restore(dictionary: Dictionary, nodes: Any, total: u64) -> None:
    """Repeat the edits that `list_nodes` gave, on a dictionary that nothing else uses yet."""
    root: u32
    for root, word, frequency, name, by_user in nodes:
        if not WORDS <= root <= SPLITS:
            raise ValueError("the saved segmenter is damaged")
        spelling: WordPoints = WordPoints(word)
        dictionary.store(root, spelling.points, spelling.length, frequency, dictionary.tag_for(name, by_user))
    dictionary.set_total(total)
