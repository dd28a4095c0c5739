"""Convert text to lower or upper case.

One line comes out for each text that goes in.
"""

from argparse import ArgumentParser, Namespace

from wordsaw.cli.output import add_output_options, write_bytes, write_json, write_lines
from wordsaw.cli.reading import add_input_options, read_blocks, read_utf8


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    directions = parser.add_mutually_exclusive_group()
    directions.add_argument("-l", "--lower", action="store_true", help="convert to lower case (the default)")
    directions.add_argument("-u", "--upper", action="store_true", help="convert to upper case")
    parser.add_argument(
        "--mode",
        choices=("full", "simple", "ascii"),
        default="full",
        help="full: as Python does (the default); simple: one character for one; ascii: only A to Z",
    )
    add_output_options(parser)


def run(args: Namespace) -> None:
    from wordsaw.unicode.case import LOWER, UPPER

    conversion = (UPPER if args.upper else LOWER)[args.mode]
    if args.texts or args.json:
        write = write_json if args.json else write_lines
        for texts in read_blocks(args):
            write(conversion.apply(texts))
    else:  # no rule looks past a line's end, so a block of lines is converted as one text
        for block in read_utf8(args.files, args.encoding):
            write_bytes(conversion.utf8(block))
