"""The weights of a text's words by TF-IDF and by TextRank, with jieba's arithmetic in jieba's order."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, pointer, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import qsort
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.lattice import Shorts
    from wordsaw.chinese.kernel.trie import (
        FIRST_HAN,
        PAST_HAN,
        WORDS,
        character_of,
        descend,
        home_of,
        rank_of,
    )
    from wordsaw.columns.kernel.jobs import UCS2, Text, checked_text, text_of
    from wordsaw.columns.kernel.native import size, u32, u64
    from wordsaw.columns.kernel.objects import integer
    from wordsaw.columns.kernel.utf8 import read_points

NO_TERM = declare(cython.const[size], -1)
DAMPING = declare(cython.const[cython.double], 0.85)
FEW_KEYWORDS = declare(cython.const[size], 64)
PASSES = declare(cython.const[size], 10)
IDF_SCALE = declare(cython.const[cython.double], 1e12)  # a `Dictionary` holds an IDF times this
globals().update(IDF_SCALE=IDF_SCALE)

Term: Any = cython.struct(count=cython.double, weight=cython.double, first_link=size, last_link=size)
# Half of an edge. The links of a term form a chain, which ends at 0, in the order in which they were made.
Link: Any = cython.struct(term=size, count=cython.double, next=size)
Standing: Any = cython.struct(weight=cython.double, place=size)  # in the order that breaks ties


@cfunc
@inline
def may_be_keyword(word: object, stop_words: Any) -> cython.bint:
    text: Text = checked_text(word)
    index: size
    if text.form == UCS2:
        for index in range(text.length):
            if not FIRST_HAN <= cast(Shorts, text.data)[index] < PAST_HAN:
                break
        else:  # all Chinese, so there is nothing to strip or to lower
            return word not in stop_words
    return len(word.strip()) > 1 and word.lower() not in stop_words  # type: ignore[attr-defined]


@final
@cclass
class Terms:
    """The words that may be keywords. Each different one is a term, numbered as it first appears."""

    keys: list[Any]  # by term: the word, or the word with its tag
    words: list[Any]
    terms: pointer[Term]
    sequence: pointer[size]  # the term of each word of the text, or `NO_TERM`
    length: size
    memory: bytearray

    def __init__(self, items: list[Any], tags: Any, stop_words: Any, by_tag: cython.bint) -> None:
        """With `tags`, the items are words with a tag. Only those count, and `by_tag` keeps them apart."""
        self.keys, self.words, self.length = [], [], len(items)
        self.memory = bytearray((sizeof(Term) + sizeof(size)) * self.length)
        self.terms = cast(pointer[Term], cast(cython.p_char, self.memory))
        self.sequence = cast(pointer[size], self.terms + self.length)
        numbers: dict[Any, Any] = {}
        index: size
        for index, item in enumerate(items[: self.length]):
            self.sequence[index] = NO_TERM
            word = item
            if tags is not None:
                word, tag = item
                if tag not in tags:
                    continue
            if len(word) > 1:
                self.sequence[index] = self.count(item if by_tag else word, word, numbers, stop_words)

    @cfunc
    @inline
    @exceptval(-2)
    def count(self, key: object, word: object, numbers: dict[Any, Any], stop_words: Any) -> size:
        term: size = numbers.setdefault(key, integer(len(self.keys)))
        if term == len(self.keys):
            if not may_be_keyword(word, stop_words):
                numbers[key] = NO_TERM
                return NO_TERM
            self.keys.append(key)
            self.words.append(word)
        if term != NO_TERM:
            self.terms[term].count += 1
        return term

    def by_tfidf(self, idf: Any, median: cython.double, top: size) -> list[tuple[Any, float]]:
        """The best terms with their weights. `idf` is a mapping, or a `Dictionary` scaled by `IDF_SCALE`."""
        total: cython.double = 0
        term: size
        for term, word in enumerate(self.words):
            total += self.terms[term].count
            if type(idf) is Dictionary:
                fetch_idf(idf, word)
        for term, word in enumerate(self.words):
            value: cython.double = idf_of(word, idf, median)
            self.terms[term].weight = self.terms[term].count * (value / total)
        return self.best(range(len(self.words)), top)

    def by_textrank(self, span: size, top: size) -> list[tuple[Any, float]]:
        """The same by TextRank, in which terms are linked if they stand within `span` words."""
        edges = self.edges(span)
        memory: bytearray = bytearray(sizeof(Link) * (2 * len(edges) + 1))
        links: pointer[Link] = cast(pointer[Link], cast(cython.p_char, memory))
        linked = self.link(edges, links)
        term: size
        for term in linked:
            self.terms[term].weight = 1.0 / len(linked)
        for term in sorted(linked, key=self.words.__getitem__) * PASSES:
            self.terms[term].weight = (1 - DAMPING) + DAMPING * inflow(self.terms, links, term)
        lowest: cython.double = INFINITY
        highest: cython.double = 0
        for term in linked:
            lowest, highest = min(lowest, self.terms[term].weight), max(highest, self.terms[term].weight)
        for term in linked:
            self.terms[term].weight = (self.terms[term].weight - lowest / 10) / (highest - lowest / 10)
        return self.best(linked, top)

    @cfunc
    def edges(self, span: size) -> dict[int, int]:
        """How often a term stands before another, by `first * len(keys) + second`."""
        counts: dict[int, int] = {}
        index: size
        other: size
        for index in range(self.length):
            if self.sequence[index] != NO_TERM:
                for other in range(index + 1, index + min(span, self.length - index)):
                    if self.sequence[other] != NO_TERM:
                        edge = integer(self.sequence[index] * len(self.keys) + self.sequence[other])
                        counts[edge] = counts.get(edge, 0) + 1
        return counts

    @cfunc
    def link(self, edges: dict[int, int], links: pointer[Link]) -> list[int]:
        """Chain the links, and make each term's `count` their sum. Return the terms in order of joining."""
        linked: list[int] = []
        ends = declare(size[2])
        used: size = 0
        edge: size
        side: size
        for edge, count in edges.items():
            ends[0], ends[1] = edge // len(self.keys), edge % len(self.keys)
            for side in range(2):
                term: pointer[Term] = self.terms + ends[side]
                used += 1
                links[used].term, links[used].count = ends[1 - side], count
                if not term.first_link:
                    term.first_link, term.count = used, 0
                    linked.append(integer(ends[side]))
                links[term.last_link].next = used  # link 0 is spare
                term.last_link = used
                term.count += links[used].count
        return linked

    @cfunc
    def best(self, order: Any, top: size) -> list[tuple[Any, float]]:
        """The heaviest terms up to `top`, as in a slice, or all for 0. Equal weights stay in `order`."""
        count: size = len(order)
        memory: bytearray = bytearray(sizeof(Standing) * count)
        standings: pointer[Standing] = cast(pointer[Standing], cast(cython.p_char, memory))
        place: size
        term: size
        for place, term in enumerate(order):
            standings[place].weight, standings[place].place = self.terms[term].weight, place
        wanted: size = min(top, count) if top > 0 else count + top
        if 0 < wanted <= FEW_KEYWORDS:
            sort_best(standings, count, wanted)
        else:
            qsort(standings, count, sizeof(Standing), compare_standings)
        return [
            (self.keys[order[standings[place].place]], standings[place].weight) for place in range(wanted)
        ]


@cfunc
@inline
@exceptval(check=False)
def sort_best(standings: pointer[Standing], count: size, wanted: size) -> cython.void:
    """Bring the `wanted` best to the front in order, by insertion, and spoil the rest."""
    index: size
    for index in range(1, count):
        standing: Standing = standings[index]
        gap: size = min(index, wanted)
        while gap and standings[gap - 1].weight < standing.weight:
            standings[gap] = standings[gap - 1]
            gap -= 1
        standings[gap] = standing


@cfunc
@cython.nogil
@exceptval(check=False)
def compare_standings(
    first: pointer[cython.const[cython.void]], second: pointer[cython.const[cython.void]]
) -> cython.int:
    one: pointer[Standing] = cast(pointer[Standing], first)
    other: pointer[Standing] = cast(pointer[Standing], second)
    is_first: cython.bint = (one.weight > other.weight) | (one.weight == other.weight) & (
        one.place < other.place
    )
    return 1 - 2 * is_first


@cfunc
@inline
@exceptval(check=False)
def fetch_idf(table: Dictionary, word: object) -> cython.void:
    """Start to load the slot of a word's first two characters, which are mostly all."""
    text: Text = text_of(word)
    if text.form == UCS2:
        first: u32 = character_of(address(table.trie), cast(Shorts, text.data)[0]).node
        prefetch(table.trie.slots + home_of(first, cast(Shorts, text.data)[1], table.trie.mask))


@cfunc
@inline
def idf_of(word: object, idf: Any, median: cython.double) -> cython.double:
    if type(idf) is not Dictionary:
        return idf.get(word, median)
    table: Dictionary = idf
    text: Text = text_of(word)
    points = declare(u32[32])  # the table has no word as long
    length: size = read_points(address(text), points, 32)
    node: u32 = descend(address(table.trie), WORDS, points, length)
    scaled: u64 = table.trie.frequencies[rank_of(address(table.trie), node)]
    return scaled / IDF_SCALE if scaled else median


@cfunc
@inline
@exceptval(check=False)
def inflow(terms: pointer[Term], links: pointer[Link], term: size) -> cython.double:
    total: cython.double = 0
    link: size = terms[term].first_link
    while link:
        neighbour: pointer[Term] = terms + links[link].term
        total += links[link].count / neighbour.count * neighbour.weight
        link = links[link].next
    return total
