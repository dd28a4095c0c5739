"""jieba's module functions, on one shared `Segmenter`: `import wordsaw.jieba as jieba`."""

from typing import TYPE_CHECKING, NoReturn

from wordsaw.chinese._segmenter import as_text
from wordsaw.chinese.segmenter import Segmenter

if TYPE_CHECKING:
    from logging import Logger

    default_logger: Logger

__version__ = "0.42.1"  # of the jieba whose results these are

DEFAULT_DICT = None
DEFAULT_DICT_NAME = "dict.txt"

Tokenizer = Segmenter
dt = Segmenter()

add_word = dt.add_word
cut = dt.cut
cut_batch = dt.cut_batch
cut_for_search = dt.cut_for_search
del_word = dt.del_word
get_dict_file = dt.get_dict_file
initialize = dt.initialize
lcut = dt.lcut
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
strdecode = as_text
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab


def get_FREQ(k: str, d: int | None = None) -> int | None:
    """The frequency of the word `k`, or `d`."""
    return dt.FREQ.get(k, d)


def setLogLevel(log_level: int | str) -> None:
    """Does nothing, as nothing is logged."""


def enable_parallel(processnum: int | None = None) -> None:
    """Does nothing: a text is cut faster than it could be sent to a process. `cut_batch` uses threads."""


def disable_parallel() -> None:
    """Does nothing, like `enable_parallel`."""


def enable_paddle() -> NoReturn:
    raise NotImplementedError(
        "wordsaw does not include jieba's Paddle model. Leave out enable_paddle() to cut by the dictionary, "
        "or use jieba itself."
    )


if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelled name

    def __getattr__(name: str) -> object:
        """What a program that only cuts should not wait for."""
        if name == "default_logger":
            return __import__("logging").getLogger("jieba")
        if name in ("analyse", "posseg"):
            return __import__(f"{__name__}.{name}", fromlist=["__name__"])
        raise AttributeError(f"module 'wordsaw.jieba' has no attribute {name!r}")
