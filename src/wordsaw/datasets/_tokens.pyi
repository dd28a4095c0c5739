from wordsaw.datasets.kernel.renumbering import renumber_words as renumber_words
from wordsaw.datasets.kernel.spellings import count_spellings as count_spellings
from wordsaw.datasets.kernel.split_words import SplitWords as SplitWords
