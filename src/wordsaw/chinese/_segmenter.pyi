from collections.abc import Iterator

from wordsaw.chinese.kernel.cutter import AS_PAIRS as AS_PAIRS
from wordsaw.chinese.kernel.cutter import FULL_MODE as FULL_MODE
from wordsaw.chinese.kernel.cutter import SEARCH_MODE as SEARCH_MODE
from wordsaw.chinese.kernel.cutter import USE_HMM as USE_HMM
from wordsaw.chinese.kernel.cutter import WITH_POSITIONS as WITH_POSITIONS
from wordsaw.chinese.kernel.dictionary import Dictionary as Dictionary
from wordsaw.chinese.kernel.edits import LARGEST_TOTAL as LARGEST_TOTAL
from wordsaw.chinese.kernel.edits import as_word as as_word
from wordsaw.chinese.kernel.edits import joining_frequency as joining_frequency
from wordsaw.chinese.kernel.edits import with_tag as with_tag
from wordsaw.chinese.kernel.edits import with_word as with_word
from wordsaw.chinese.kernel.entries import Entries as Entries
from wordsaw.chinese.kernel.keywords import IDF_SCALE as IDF_SCALE
from wordsaw.chinese.kernel.keywords import Terms as Terms
from wordsaw.chinese.kernel.listing import find_entry as find_entry
from wordsaw.chinese.kernel.listing import list_entries as list_entries
from wordsaw.chinese.kernel.listing import list_nodes as list_nodes
from wordsaw.chinese.kernel.listing import restore as restore
from wordsaw.chinese.kernel.spelling import LONGEST_WORD as LONGEST_WORD
from wordsaw.chinese.kernel.tag_model import Tagger as Tagger
from wordsaw.chinese.kernel.trie import TAG_NAMES as TAG_NAMES
from wordsaw.chinese.kernel.word_columns import cut_block as cut_block
from wordsaw.chinese.kernel.word_lists import as_text as as_text
from wordsaw.chinese.kernel.word_lists import cut_text as cut_text

class pair:
    word: str
    flag: str
    def __init__(self, word: str, flag: str) -> None: ...
    def __iter__(self) -> Iterator[str]: ...
    def __lt__(self, other: pair) -> bool: ...
    def encode(self, arg: str) -> bytes: ...
