from wordsaw.scanner.decoding.kernel.joiner import Joiner as Joiner
from wordsaw.scanner.decoding.kernel.lookups import ids_of as ids_of
from wordsaw.scanner.decoding.kernel.lookups import tokens_of as tokens_of
