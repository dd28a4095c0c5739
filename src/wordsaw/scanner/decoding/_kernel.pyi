from wordsaw.scanner.decoding.kernel.joiner import Joiner as Joiner
