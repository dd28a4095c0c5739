from wordsaw.training.kernel.search import PieceSearch as PieceSearch
from wordsaw.training.kernel.substrings import Substrings as Substrings
from wordsaw.training.kernel.word_table import WordTable as WordTable
