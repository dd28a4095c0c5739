"""BERT's masking. Each token's chance is a hash of its number in the epoch, so no generator is stepped."""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Ids, Memory, i64, memory_of, size, u32, u64

#: A draw is a number below this.
DRAWS = declare(cython.const[u64], 0x100000000)
#: Of ten chosen tokens, eight become the mask token, one a random token, and one stays.
HIDDEN_TENTHS = declare(cython.const[u64], 8)

#: The tokens of one call. `begins_word` has a byte for each, or is null if each token is a word.
MaskLanes: Any = cython.struct(ids=Ids, begins_word=Bytes, masked=Ids, labels=Ids)


@cclass
class MaskRule:
    """`special` has a byte for each id, and `ordinary` the int32 ids that may replace a token."""

    special: bytes
    ordinary: bytes
    mask_id: u32
    threshold: u64
    first: u64  # the number of the next call's first token

    def __init__(self, special: bytes, ordinary: bytes, mask_id: u32, rate: float, seed: u64) -> None:
        if len(ordinary) < 4:
            raise ValueError("cannot mask: the vocabulary has only special tokens")
        self.special, self.ordinary, self.mask_id = special, ordinary, mask_id
        self.threshold, self.first = cast(u64, rate * DRAWS), seed

    def apply(
        self, ids: object, begins_word: object, batch_splits: object, masked: object, labels: object
    ) -> None:
        """Write only the chosen tokens' places in `masked` and `labels`."""
        tokens: size = min(memory_of(ids).length, memory_of(masked).length, memory_of(labels).length) // 4
        lanes = declare(MaskLanes)
        lanes.ids, lanes.begins_word = cast(Ids, memory_of(ids).data), cython.NULL
        lanes.masked, lanes.labels = cast(Ids, memory_of(masked).data), cast(Ids, memory_of(labels).data)
        if begins_word is not None:
            lanes.begins_word, tokens = (
                memory_of(begins_word).data,
                min(tokens, memory_of(begins_word).length),
            )
        splits: Memory = memory_of(batch_splits)
        batch: size
        for batch in range(splits.length // 8 - 1):
            start: size = max(cast(pointer[i64], splits.data)[batch], 0)
            stop: size = min(cast(pointer[i64], splits.data)[batch + 1], tokens)
            lowest: u64 = self.choose(lanes, start, stop, self.threshold)
            # The loss of a batch without a label is not a number, so there the lowest draw wins.
            if self.threshold <= lowest < DRAWS:
                self.choose(lanes, start, stop, lowest + 1)
        self.first += tokens

    @cython.final
    @cfunc
    @exceptval(check=False)
    def choose(self, lanes: MaskLanes, start: size, stop: size, threshold: u64) -> u64:
        """Mask the words whose draws are below `threshold`, and return the lowest draw."""
        special: Bytes = cast(Bytes, cast(cython.p_char, self.special))
        known: size = len(self.special)  # a `bytes` ends with a zero, which stands for any other id
        lowest: u64 = DRAWS
        word: size = start
        token: size
        for token in range(start, stop):
            word = word if lanes.begins_word and not lanes.begins_word[token] else token
            draw: u64 = scrambled(2 * (self.first + word)) % DRAWS
            draw += DRAWS * special[min(cast(size, lanes.ids[token]), known)]
            lowest = min(lowest, draw)
            if draw < threshold:
                lanes.labels[token] = lanes.ids[token]
                lanes.masked[token] = self.stand_in(lanes.ids[token], scrambled(2 * (self.first + token) + 1))
        return lowest

    @cython.final
    @cfunc
    @inline
    @exceptval(check=False)
    def stand_in(self, token: u32, chance: u64) -> u32:
        tenth: u64 = chance % DRAWS * 10 // DRAWS
        ordinary: Ids = cast(Ids, cast(cython.p_char, self.ordinary))
        random_token: u32 = ordinary[chance // DRAWS * (len(self.ordinary) // 4) // DRAWS]
        return self.mask_id if tenth < HIDDEN_TENTHS else random_token if tenth == HIDDEN_TENTHS else token


@cfunc
@inline
@nogil
@exceptval(check=False)
def scrambled(number: u64) -> u64:
    """64 bits that look random: the finaliser of SplitMix64, after a step of its sequence."""
    number *= cast(u64, -0x61C8864680B583EB)
    number = (number ^ number >> 30) * cast(u64, -0x40A7B892E31B1A47)
    number = (number ^ number >> 27) * cast(u64, -0x6B2FB644ECCEEE15)
    return number ^ number >> 31
