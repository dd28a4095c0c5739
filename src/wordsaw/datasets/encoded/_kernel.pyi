from wordsaw.datasets.encoded.kernel.copying import gather_rows as gather_rows
from wordsaw.datasets.encoded.kernel.masks import MaskRule as MaskRule
