from wordsaw.unicode.kernel.forms import Normalizer as Normalizer
