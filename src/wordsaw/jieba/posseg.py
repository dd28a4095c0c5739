"""jieba's parts of speech: `import wordsaw.jieba.posseg as pseg`.

>>> lcut("我爱北京")
[pair('我', 'r'), pair('爱', 'v'), pair('北京', 'ns')]
"""

import copyreg
from collections.abc import Generator
from typing import Any

import wordsaw.jieba as jieba
from wordsaw.chinese._segmenter import pair as pair
from wordsaw.chinese.segmenter import Segmenter


class POSTokenizer:
    """Tags with the words of `tokenizer`, or of a new one. Its other attributes are the tokenizer's."""

    def __init__(self, tokenizer: Segmenter | None = None) -> None:
        if not isinstance(tokenizer, Segmenter | None):
            raise TypeError(f"expected a wordsaw.jieba.Tokenizer, not {type(tokenizer).__module__}'s")
        self.tokenizer = tokenizer or Segmenter()

    def lcut(self, sentence: str | bytes, HMM: bool = True) -> list[pair]:
        return self.tokenizer.tag_pairs(sentence, HMM)

    def cut(self, sentence: str | bytes, HMM: bool = True) -> Generator[pair, None, None]:
        for tagged in self.tokenizer.tag_pairs(sentence, HMM):  # noqa: UP028 (quicker than `yield from`)
            yield tagged

    def __getattr__(self, name: str) -> Any:
        if name in ("cut_for_search", "lcut_for_search", "tokenize"):
            raise NotImplementedError(f"{name} gives no tags. Call it on the tokenizer.")
        if name == "tokenizer" or name.startswith("_"):  # as pickle asks for, before there is a tokenizer
            raise AttributeError(name)
        return getattr(self.tokenizer, name)


dt = POSTokenizer(jieba.dt)
initialize = jieba.initialize


def lcut(sentence: str | bytes, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
    """Each word with its tag. `use_paddle` does nothing, as in jieba without Paddle."""
    return dt.lcut(sentence, HMM)


def cut(sentence: str | bytes, HMM: bool = True, use_paddle: bool = False) -> Generator[pair, None, None]:
    """`lcut` as a generator."""
    return dt.cut(sentence, HMM)


def make_pair(word: str, flag: str) -> pair:
    """What the pickle of a pair names, since the class itself is in a private module."""
    return pair(word, flag)


copyreg.pickle(pair, lambda tagged: (make_pair, (tagged.word, tagged.flag)))
