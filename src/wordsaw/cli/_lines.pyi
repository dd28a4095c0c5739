from wordsaw.cli.kernel.fields import Field as Field
from wordsaw.cli.kernel.fields import NumberField as NumberField
from wordsaw.cli.kernel.fields import TokenField as TokenField
from wordsaw.cli.kernel.fields import WordField as WordField
from wordsaw.cli.kernel.fields import spell_lines as spell_lines
