"""Reads SentencePiece's character map: a length, a double-array trie over UTF-8, and the replacements."""

import cython
from cython import cclass, cfunc, declare, exceptval, inline
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.string import memchr

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, load32, memory_of, size, u8, u32
    from wordsaw.unicode.kernel.clusters import SHORT_CLUSTER

# The fields of a unit of the trie, as darts-clone packs them.
UNIT_IS_VALUE = declare(cython.const[u32], 0x80000000)
UNIT_LABEL = declare(cython.const[u32], 0x800000FF)  # with the bit above, so that no value matches a byte
UNIT_HAS_VALUE = declare(cython.const[u32], 0x100)
UNIT_IS_FAR = declare(cython.const[u32], 0x200)

LONGEST_REPLACEMENT = declare(cython.const[size], 255)  # in bytes; the usual map has up to 33
MOST_NODES = declare(cython.const[size], 300_000)  # the usual map has 12,000 within reach


@cfunc
@inline
@exceptval(check=False)
def offset_of_children(unit: u32) -> u32:
    return unit >> 10 << (8 if unit & UNIT_IS_FAR else 0)


@cython.final
@cclass
class CharsmapReader:
    """Walks the trie once. Nothing else reads it, so damage can do no harm later."""

    units: Bytes
    unit_count: size
    replacements: Bytes
    replacements_length: size
    nodes: size
    key: u8[8]
    rules: dict[str, str]

    @cfunc
    @exceptval(check=False)
    def unit_at(self, position: u32) -> u32:
        return (
            load32(self.units + 4 * cython.cast(size, position))
            if position < self.unit_count
            else UNIT_IS_VALUE
        )

    @cfunc
    def visit(self, children: u32, depth: size) -> object:
        """Note the rules that start with `depth` bytes of `key`. One that ends hides all below it."""
        self.nodes += 1
        if self.nodes > MOST_NODES or children >= self.unit_count:
            raise ValueError("its trie is malformed")
        byte: u32
        for byte in range(1, 256):
            unit: u32 = self.unit_at(children ^ byte)
            if unit & UNIT_LABEL == byte:
                self.key[depth] = byte
                below: u32 = children ^ byte ^ offset_of_children(unit)
                if unit & UNIT_HAS_VALUE:
                    self.note_rule(below, depth + 1)
                elif depth + 1 < SHORT_CLUSTER:
                    self.visit(below, depth + 1)
        return None

    @cfunc
    def note_rule(self, position: u32, length: size) -> object:
        start: size = self.unit_at(position) & ~UNIT_IS_VALUE
        if position >= self.unit_count or start >= self.replacements_length:
            raise ValueError("a rule points outside it")
        first: Bytes = self.replacements + start
        end: Bytes = cython.cast(
            Bytes, memchr(first, 0, min(self.replacements_length - start, LONGEST_REPLACEMENT + 1))
        )
        if not end:
            raise ValueError("a replacement has no end")
        source = PyUnicode_DecodeUTF8(cython.cast(cython.p_char, self.key), length, cython.NULL)
        self.rules[source] = PyUnicode_DecodeUTF8(cython.cast(cython.p_char, first), end - first, cython.NULL)
        return None

    @cfunc
    def read(self, charsmap: bytes) -> object:
        data: Bytes = memory_of(charsmap).data
        length: size = len(charsmap) - 4
        trie_length: size = load32(data) if length >= 0 else 0
        if not 4 <= trie_length <= length or trie_length % 4:
            raise ValueError("its length is wrong")
        self.units, self.unit_count = data + 4, trie_length // 4
        self.replacements, self.replacements_length = self.units + trie_length, length - trie_length
        self.rules = {}
        return self.visit(offset_of_children(self.unit_at(0)), 0)


def short_rules(charsmap: bytes) -> dict[str, str]:
    """The rules that are short enough for the reference ever to apply them."""
    reader: CharsmapReader = CharsmapReader()
    try:
        reader.read(charsmap)
    except ValueError as error:
        cause = "a rule is not UTF-8" if isinstance(error, UnicodeDecodeError) else error
        raise ValueError(
            f"the tokenizer's character map (precompiled_charsmap) is damaged: {cause}. Get the file again."
        ) from None
    return reader.rules
