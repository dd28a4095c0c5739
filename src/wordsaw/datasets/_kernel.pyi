from wordsaw.datasets.kernel.json_shape import json_cells as json_cells
from wordsaw.datasets.kernel.json_shape import separated_objects as separated_objects
from wordsaw.datasets.kernel.lines import SplitLines as SplitLines
from wordsaw.datasets.kernel.lines import count_byte as count_byte
from wordsaw.datasets.kernel.records import next_record as next_record
from wordsaw.datasets.kernel.records import whole_records as whole_records
from wordsaw.datasets.kernel.splits import shifted_ends as shifted_ends
from wordsaw.datasets.kernel.validation import is_utf8 as is_utf8
