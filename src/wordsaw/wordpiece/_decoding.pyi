from wordsaw.wordpiece.kernel.joiner import Joiner as Joiner
from wordsaw.wordpiece.kernel.lookups import ids_of as ids_of
from wordsaw.wordpiece.kernel.lookups import tokens_of as tokens_of
