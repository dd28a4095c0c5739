from wordsaw.chinese.kernel.spacing import BleuSplit as BleuSplit
from wordsaw.chinese.kernel.spacing import CharacterSplit as CharacterSplit
