from wordsaw.datasets.encoded.kernel.copying import gather_rows as gather_rows
from wordsaw.datasets.encoded.kernel.copying import pad_rows as pad_rows
from wordsaw.datasets.encoded.kernel.masks import MaskRule as MaskRule
