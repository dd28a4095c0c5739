"""jieba's keywords: `import wordsaw.jieba.analyse as analyse`.

>>> extract_tags("线程是程序执行时的最小单位，线程属于进程", topK=2)
['线程', '程序执行']
"""

from typing import TYPE_CHECKING

from wordsaw.chinese import keywords
from wordsaw.chinese.dictionary_files import WordFile
from wordsaw.jieba.analyse import analyzer
from wordsaw.jieba.analyse.textrank import TextRank as TextRank
from wordsaw.jieba.analyse.tfidf import TFIDF as TFIDF
from wordsaw.jieba.analyse.tfidf import Extraction

default_tfidf = TFIDF()
default_textrank = TextRank()

# As in jieba, two of these take the names of the modules.
extract_tags: Extraction = default_tfidf.extract_tags
tfidf: Extraction = extract_tags
textrank: Extraction = default_textrank.textrank
set_idf_path = default_tfidf.set_idf_path


def set_stop_words(stop_words_path: WordFile) -> None:
    """Add the words of a file to the stop words of `extract_tags` and of `textrank`."""
    words = keywords.read_stop_words(stop_words_path)
    default_tfidf.stop_words.update(words)
    default_textrank.stop_words.update(words)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "ChineseAnalyzer":
            return analyzer.ChineseAnalyzer
        raise AttributeError(f"module 'wordsaw.jieba.analyse' has no attribute {name!r}")
