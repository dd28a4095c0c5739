from wordsaw.columns.kernel.packing import fill_padded as fill_padded
from wordsaw.columns.kernel.packing import narrow_offsets as narrow_offsets
from wordsaw.columns.kernel.packing import string_views as string_views
