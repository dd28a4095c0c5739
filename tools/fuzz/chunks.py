"""Fuzzes the chunks of each kind of tokenizer: they must fit, as `tokenizers` counts, and leave no gap."""

from random import Random

from loop import fuzz

from tests.tokenizer.chunking import KINDS, check_random_chunks, small_tokenizers


def case(random: Random) -> None:
    check_random_chunks(random, *small_tokenizers(random.choice(KINDS)))


if __name__ == "__main__":
    fuzz(case)
