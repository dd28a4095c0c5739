from wordsaw.scanner.kernel.scanner import Scanner as Scanner
from wordsaw.scanner.kernel.short_cuts import ShortCuts as ShortCuts
from wordsaw.scanner.kernel.vocabulary import Pieces as Pieces
