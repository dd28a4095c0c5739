from wordsaw.unicode.kernel.case import Case as Case
from wordsaw.unicode.kernel.case_tables import changes_of as changes_of
