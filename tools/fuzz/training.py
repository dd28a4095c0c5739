"""Fuzzes training and extending: against plain greedy matching, `tokenizers`, and another order of texts."""

from random import Random

from loop import fuzz

from tests.training.checks import check_extension, check_training, check_worths


def case(random: Random) -> None:
    random.choice([check_worths, check_worths, check_training, check_extension])(random)


if __name__ == "__main__":
    fuzz(case)
