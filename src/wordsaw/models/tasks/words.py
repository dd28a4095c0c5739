"""The words that answers and entities are made of."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from wordsaw.models.runtime.batching import Integers
from wordsaw.models.tasks.inputs import Aligned
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.splitters import BertSplit

#: Thai, Lao, Myanmar, Khmer, kana and ideographs, in which no space marks the end of a word.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)


class Words(NamedTuple):
    """The words of one text, without the white space round them. One of just white space has no length."""

    first_tokens: Integers  # and at the end the number of tokens
    spans: Integers

    def of_token(self, token: int) -> int:
        return int(self.first_tokens.searchsorted(token, "right")) - 1


def find_words(engine: Engine, text: str, tokens: Aligned) -> Words:
    """BERT's own words. Other tokenizers leave punctuation on a word, or take a Chinese sentence for one."""
    opens = np.diff(tokens.word_ids, prepend=-1) != 0
    if BertSplit() not in engine.pipeline.splitters:
        starts, ends = tokens.spans.T
        # Tokens that share a character stay together.
        for token in np.flatnonzero(~opens[1:] & (starts[1:] >= ends[:-1])).tolist():
            opens[token + 1] = _divides(
                text[ends[token] - 1 : ends[token]], text[starts[token + 1] : starts[token + 1] + 1]
            )
    firsts = np.append(np.flatnonzero(opens), len(opens)).astype(np.int32)
    spans = np.stack([tokens.spans[firsts[:-1], 0], tokens.spans[firsts[1:] - 1, 1]], axis=1)
    return Words(
        firsts, np.array([stripped(text, *span) for span in spans.tolist()], np.int32).reshape(-1, 2)
    )


def stripped(text: str, start: int, end: int) -> tuple[int, int]:
    """A span without the white space at its ends."""
    rest = text[start:end].lstrip()
    return end - len(rest), end - len(rest) + len(rest.rstrip())


def _divides(before: str, after: str) -> bool:
    """Whether a word ends between two characters. A space goes with what follows, a mark with its letter."""
    if not before.strip() or not after:
        return False
    left, right = (unicodedata.category(character)[0] for character in (before, after))
    return right != "M" and (left not in "LMN" or right not in "LN" or bool(UNSPACED.search(before + after)))
