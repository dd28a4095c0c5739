from wordsaw.scanner.kernel.scanner import Scanner as Scanner
from wordsaw.scanner.kernel.short_cuts import CompiledEncode as CompiledEncode
from wordsaw.scanner.kernel.vocabulary import Pieces as Pieces
