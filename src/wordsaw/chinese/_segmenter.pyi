from wordsaw.chinese.kernel.dictionary import Dictionary as Dictionary
from wordsaw.chinese.kernel.edits import joining_frequency as joining_frequency
from wordsaw.chinese.kernel.edits import with_word as with_word
from wordsaw.chinese.kernel.entries import Entries as Entries
from wordsaw.chinese.kernel.word_columns import cut_block as cut_block
from wordsaw.chinese.kernel.word_lists import as_text as as_text
from wordsaw.chinese.kernel.word_lists import cut_text as cut_text
