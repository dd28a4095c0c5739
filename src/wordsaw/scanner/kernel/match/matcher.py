"""What all matchers share: how they read a vocabulary, and the workspaces whose caches hold its words."""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, Ids, Points, Positions, memory_of, size, u32
    from wordsaw.scanner.kernel.characters import CODES
    from wordsaw.scanner.kernel.layout import NO_LIMIT, UNIGRAM, PieceTables
    from wordsaw.scanner.kernel.memory import allocate
    from wordsaw.scanner.kernel.spellings import ID_MASK
    from wordsaw.scanner.kernel.trie import TrieBuilder, TrieTables


COMMON_CHARACTERS = declare(
    cython.const[size], 512
)  # offered for the bytes, of which some are ASCII or solos

# A vocabulary's tokens lie end to end in UTF-8.
TokenPool: Any = cython.struct(utf8=Bytes, ends=Positions, ids=Ids, count=size)
TokenPoolRef: Any = cython.typedef(pointer[TokenPool])


@cfunc
def pool_of(vocab: Any) -> TokenPool:
    pool = declare(TokenPool)
    pool.utf8, pool.ends = memory_of(vocab.pool).data, cast(Positions, memory_of(vocab.ends).data)
    pool.ids, pool.count = cast(Ids, memory_of(vocab.ids).data), memory_of(vocab.ids).length // sizeof(u32)
    return pool


@cfunc
@inline
@nogil
@exceptval(check=False)
def token_text(pool: TokenPoolRef, entry: size) -> Text:
    text = declare(Text)
    text.data, text.length, text.form = (
        pool.utf8 + pool.ends[entry],
        pool.ends[entry + 1] - pool.ends[entry],
        UTF8,
    )
    return text


@cfunc
@inline
def checked_id(number: size) -> u32:
    if not 0 <= number < ID_MASK:
        raise ValueError(f"token id {number} is out of range: ids run from 0 to {ID_MASK - 1}")
    return number


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_joined(joined: Bytes, pair: u32) -> cython.bint:
    return joined[pair >> 3] >> (pair & 7) & 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def join(joined: Bytes, pair: u32) -> cython.void:
    joined[pair >> 3] |= 1 << (pair & 7)


@cclass
class Matcher:
    """A vocabulary, ready for matching. Scanners that differ only in added tokens share one."""

    pieces: PieceTables
    owners: list[Any]
    common = declare(str, visibility="readonly")  # its characters, the commonest first
    end = declare(size, visibility="readonly")  # one more than the highest id
    spare: Any  # the top of a stack of workspaces

    def __cinit__(self) -> None:
        self.owners, self.common = [], ""
        self.pieces.most_for_a_character, self.pieces.max_word = 1, NO_LIMIT

    @cfunc
    def build_trie(self, pool: TokenPoolRef) -> cython.void:
        """Fill `trie`, `longest` and `solo_ids`. The unknown id is set before."""
        self.pieces.solo_ids = cast(Ids, allocate(self.owners, sizeof(u32) * CODES))
        builder: TrieBuilder = TrieBuilder(pool.count, pool.ends[pool.count])
        entry: size
        for entry in range(pool.count):
            token: u32 = checked_id(pool.ids[entry])
            key: Points = builder.pool + builder.pooled
            length: size = builder.add(token_text(pool, entry), token, self.pieces.matcher == UNIGRAM)
            self.end, self.pieces.longest = max(self.end, token + 1), max(self.pieces.longest, length)
            if length == 1 and self.pieces.max_word:
                self.pieces.solo_ids[key[0]] = token ^ self.pieces.unknown
        tables: TrieTables = builder.finish()
        self.owners.append(tables)
        self.pieces.trie = tables.trie
        self.pieces.trie.root_base = max(tables.trie.root_base, 1)  # or the root would be its own child
        self.common = "".join(
            [chr(tables.alphabet[n]) for n in range(min(tables.letters, COMMON_CHARACTERS))]
        )
