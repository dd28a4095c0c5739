"""A command's line: help that fits a terminal, suggestions for typos, and the spelling of its options."""

import sys
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable
from functools import partial
from itertools import takewhile
from typing import NoReturn

from wordsaw.cli.output import note

WIDTH = 79
# The options that are not named as in Python, by Python's name.
RENAMED = {
    "HMM": "hmm",
    "add_special_tokens": "special-tokens",
    "do_lower_case": "lower-case",
    "format": "input-format",
    "handle_impossible_answer": "allow-no-answer",
    "return_offsets_mapping": "offsets",
    "return_overflowing_tokens": "windows",
    "targets": "target",
    "text_pair": "pair",
}


class Parser(ArgumentParser):
    def __init__(self, prog: str, description: str | None) -> None:
        # With no width stated, argparse imports `shutil` and its compression libraries at each start.
        formatter = partial(RawDescriptionHelpFormatter, width=WIDTH)
        super().__init__(prog=prog, description=description, formatter_class=formatter)

    def parse(self, arguments: list[str]) -> Namespace:
        """A misspelled option is reported first, since argparse would only miss the one that was meant."""
        known = self._option_string_actions
        for argument in takewhile("--".__ne__, arguments):
            name = argument.partition("=")[0]
            if name.startswith("--") and " " not in name and not any(one.startswith(name) for one in known):
                self.error(f"there is no option {name}{suggestion(name, known)}")
        # Options may stand between texts, but `parse_intermixed_args` loses a "--" in some Python versions.
        return self.parse_args(arguments) if "--" in arguments else self.parse_intermixed_args(arguments)

    def spell(self, name: str, value: str | None) -> str | None:
        """How this command spells Python's `name=value`, or None if it has no such option."""
        options = self._option_string_actions
        for stem in (RENAMED.get(name), name.replace("_", "-")):
            option = f"--no-{stem}" if value == "False" else f"--{stem}"
            if option in options:
                return option if value in (None, "True", "False") else f"{option} {value}"
        return None

    def error(self, message: str) -> NoReturn:
        note(f"{self.prog}: {message}{'' if message.endswith('?') else '.'} See {self.prog} --help.")
        sys.exit(2)

    def format_help(self) -> str:
        self.description = "\n\n".join(map(fitted, (self.description or "").strip().split("\n\n")))
        return super().format_help()

    def _check_value(self, action: Action, value: object) -> None:
        if action.choices is not None and value not in action.choices:
            choices = list(map(str, action.choices))
            advice = suggestion(str(value), choices) or f". Choose from {', '.join(choices)}"
            self.error(f"there is no {(action.option_strings or [action.dest])[-1]} {value!r}{advice}")


def suggestion(typed: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches

    stems = {name.lstrip("-"): name for name in names}  # the dashes would make any two options look alike
    close = get_close_matches(typed.lstrip("-").lower(), stems, 1)
    return f". Did you mean {stems[close[0]]}?" if close else ""


def fitted(paragraph: str) -> str:
    """Prose is filled to the width. Lines that are indented or start with the command's name are examples."""
    from textwrap import fill

    if paragraph.startswith((" ", "wordsaw ")) or "\n " in paragraph:
        return "\n".join(map(continued, paragraph.split("\n")))
    return fill(paragraph, WIDTH, break_on_hyphens=False)


def continued(example: str) -> str:
    """An example that is too long is broken before options, in a way that a shell joins again."""
    if len(example) <= WIDTH or (cut := example.rfind(" --", 8, WIDTH - 1)) < 0:
        return example
    return f"{example[:cut]} \\\n" + continued(f"     {example[cut:]}")
