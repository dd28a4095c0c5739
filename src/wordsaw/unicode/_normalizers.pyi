from wordsaw.unicode.kernel.chains import PASS_KINDS as PASS_KINDS
from wordsaw.unicode.kernel.chains import TRAITS as TRAITS
from wordsaw.unicode.kernel.chains import CompiledChain as CompiledChain
from wordsaw.unicode.kernel.chains import CompiledTable as CompiledTable
from wordsaw.unicode.kernel.charsmap import short_rules as short_rules
from wordsaw.unicode.kernel.forms import normalize_block as normalize_block
