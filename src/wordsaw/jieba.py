"""jieba's module functions, on one shared `Segmenter`: `import wordsaw.jieba as jieba`."""

from wordsaw.chinese.segmenter import Segmenter

__version__ = "0.42.1"  # of the jieba whose results these are

Tokenizer = Segmenter
dt = Segmenter()

add_word = dt.add_word
cut = dt.cut
cut_batch = dt.cut_batch
cut_for_search = dt.cut_for_search
del_word = dt.del_word
initialize = dt.initialize
lcut = dt.lcut
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize


def get_FREQ(k: str, d: int | None = None) -> int | None:
    """The frequency of the word `k`, or `d`."""
    return dt.FREQ.get(k, d)


def setLogLevel(log_level: int | str) -> None:
    """Does nothing, as nothing is logged."""


def enable_parallel(processnum: int | None = None) -> None:
    """Does nothing: a text is cut faster than it could be sent to a process. `cut_batch` uses threads."""


def disable_parallel() -> None:
    """Does nothing, like `enable_parallel`."""


def __getattr__(name: str) -> dict[str, str]:
    if name == "user_word_tag_tab":
        return dt.user_word_tag_tab
    raise AttributeError(f"module 'wordsaw.jieba' has no attribute {name!r}")
