from wordsaw.scanner.vocabulary.kernel.json_arrays import cut_out_arrays as cut_out_arrays
from wordsaw.scanner.vocabulary.kernel.lookups import tokens_of as tokens_of
from wordsaw.scanner.vocabulary.kernel.packing import TokenList as TokenList
from wordsaw.scanner.vocabulary.kernel.packing import lines_of as lines_of
from wordsaw.scanner.vocabulary.kernel.protobuf import message_fields as message_fields
from wordsaw.scanner.vocabulary.kernel.protobuf import read_pieces as read_pieces
from wordsaw.scanner.vocabulary.kernel.table import TokenTable as TokenTable
