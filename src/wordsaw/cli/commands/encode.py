"""Turn a corpus into shards of token ids, in the order of its rows.

  wordsaw encode 'corpus/*.jsonl.gz' --model google-bert/bert-base-uncased --output ids/

If it is stopped, the same command goes on from there. The shards appear when all are done.
"""

from argparse import ArgumentParser, Namespace

from wordsaw.cli.corpus import add_corpus_options
from wordsaw.cli.jobs import add_job_options, run_and_sum_up, runner_of
from wordsaw.cli.options import add_tokenizer_options, load_tokenizer, positive
from wordsaw.cli.output import write_lines
from wordsaw.cli.terminal.figures import counted
from wordsaw.datasets.encoding import EncodeOptions
from wordsaw.datasets.shards.ids import EncodeWork
from wordsaw.datasets.shards.job import SHARD_BYTES


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    add_tokenizer_options(parser)
    group = parser.add_argument_group("encoding")
    group.add_argument("--pair", metavar="COLUMN", help="the second text of each pair")
    group.add_argument(
        "--max-length", type=positive, metavar="N", help="cut rows to N tokens; default: no cut"
    )
    group.add_argument(
        "--truncation",
        choices=("longest_first", "only_first", "only_second"),
        default="longest_first",
        help="which text of a pair is cut",
    )
    group.add_argument("--windows", action="store_true", help="keep what --max-length cuts, as further rows")
    group.add_argument("--stride", type=int, default=0, metavar="N", help="tokens that windows share")
    group.add_argument("--offsets", action="store_true", help="add each token's span in the text")
    group.add_argument("--word-ids", action="store_true", help="add each token's word, to mask whole words")
    group.add_argument(
        "--segment", action="store_true", help="--word-ids, with the segmenter's Chinese words"
    )
    group.add_argument("--no-special-tokens", action="store_true", help="leave out [CLS] and [SEP]")
    group.add_argument(
        "--split-special-tokens", action="store_true", help="read a [SEP] or the like in a text as plain text"
    )
    add_job_options(parser, SHARD_BYTES)


def run(args: Namespace) -> None:
    options = EncodeOptions(
        add_special_tokens=not args.no_special_tokens,
        max_length=args.max_length,
        truncation=args.truncation,
        windows=args.windows,
        stride=args.stride,
        offsets=args.offsets,
        word_ids=args.word_ids or args.segment,
        segment=args.segment,
    )

    def load_work() -> EncodeWork:
        tokenizer = load_tokenizer(args)
        args.split_special_tokens |= tokenizer.split_special_tokens
        tokenizer.split_special_tokens = args.split_special_tokens
        return EncodeWork(tokenizer, options, args.pair)

    facts = run_and_sum_up(args, load_work, runner_of(args, args.threads, spans=options.needs_spans))
    if facts["special_tokens_in_text"] and not args.json:
        met = f"The texts spell out {counted(facts['special_tokens_in_text'], 'special token')}"
        advice = "with special ids. Pass --split-special-tokens for plain text"
        write_lines([f"{met}, encoded {'as plain text' if args.split_special_tokens else advice}."])
