from wordsaw.wordpiece.batching.kernel.objects import first_text as first_text
from wordsaw.wordpiece.batching.kernel.plans import Plan as Plan
from wordsaw.wordpiece.batching.kernel.rows import Rows as Rows
from wordsaw.wordpiece.batching.kernel.sides import join_items as join_items
from wordsaw.wordpiece.batching.kernel.sides import positions_of as positions_of
from wordsaw.wordpiece.batching.kernel.sides import rows_at_limit as rows_at_limit
from wordsaw.wordpiece.batching.kernel.whole_words import widen_spans as widen_spans
