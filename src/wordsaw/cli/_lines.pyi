from wordsaw.cli.kernel.fields import Field as Field
from wordsaw.cli.kernel.fields import Numbers as Numbers
from wordsaw.cli.kernel.fields import Pieces as Pieces
from wordsaw.cli.kernel.fields import Words as Words
from wordsaw.cli.kernel.fields import spell_lines as spell_lines
