"""The weights of a text's words by TF-IDF and by TextRank, with jieba's arithmetic in jieba's order."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, pointer, sizeof
from cython.cimports.libc.math import INFINITY

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.lattice import Shorts
    from wordsaw.chinese.kernel.trie import FIRST_HAN, PAST_HAN, WORDS, child, rank_of
    from wordsaw.columns.kernel.jobs import UCS2, Text, checked_text, text_of
    from wordsaw.columns.kernel.native import size, u32
    from wordsaw.columns.kernel.objects import integer
    from wordsaw.columns.kernel.utf8 import read_points

NO_TERM = declare(cython.const[size], -1)
DAMPING = declare(cython.const[cython.double], 0.85)
PASSES = declare(cython.const[size], 10)
IDF_SCALE = declare(cython.const[cython.double], 1e12)  # a `Dictionary` holds an IDF times this
globals().update(IDF_SCALE=IDF_SCALE)

Term: Any = cython.struct(count=cython.double, weight=cython.double, first_link=size, last_link=size)
# Half of an edge. The links of a term form a chain, which ends at 0, in the order in which they were made.
Link: Any = cython.struct(term=size, count=cython.double, next=size)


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
        for term in range(len(self.words)):
            total += self.terms[term].count
        for term, word in enumerate(self.words):
            value: cython.double = idf_of(word, idf, median)
            self.terms[term].weight = self.terms[term].count * (value / total)
        return self.best(list(range(len(self.words))), top)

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
    def best(self, order: list[int], top: size) -> list[tuple[Any, float]]:
        """The `top` heaviest terms, or all for 0. Equal weights stay in `order`."""
        weights = [self.terms[cast(size, term)].weight for term in range(len(self.keys))]
        order.sort(key=weights.__getitem__, reverse=True)
        return [(self.keys[term], weights[term]) for term in (order[:top] if top else order)]


@cfunc
@inline
def idf_of(word: object, idf: Any, median: cython.double) -> cython.double:
    if type(idf) is not Dictionary:
        return idf.get(word, median)
    table: Dictionary = idf
    text: Text = text_of(word)
    node: u32 = WORDS
    point: u32 = 0
    while node and read_points(address(text), address(point), 1):
        node = child(address(table.trie), node, point)
    scaled: cython.double = table.frequencies[rank_of(address(table.trie), node)]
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
