from wordsaw.wordpiece.kernel.scanner.scanner import Scanner as Scanner
from wordsaw.wordpiece.kernel.scanner.short_cuts import ShortCuts as ShortCuts
from wordsaw.wordpiece.kernel.scanner.vocabulary import Pieces as Pieces
