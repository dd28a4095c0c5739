from wordsaw.columns.kernel.packing import fill_padded as fill_padded
from wordsaw.columns.kernel.packing import fill_views as fill_views
