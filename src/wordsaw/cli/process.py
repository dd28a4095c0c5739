"""The command's process: its standard streams, the signals that stop it, and its exit status."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from wordsaw.cli.output import note

# A shell reports a program that a signal ended as 128 plus the signal's number.
SIGNALLED, SIGPIPE = 128, 13


class Stopped(KeyboardInterrupt):
    """A request to end, which cleans up as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.number = number


class ClosedInput(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> NoReturn:
        raise ValueError("standard input is closed. Name the input on the command line.")


def mend_closed_streams() -> None:
    """A stream that the shell closed, as with `2>&-`, is None in Python, and `print` then uses another."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # keep its number taken, or libraries would write their logs into the next file
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(ClosedInput()))
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    if sys.stdout is None:
        note("wordsaw: standard output is closed. To discard the results, send them to /dev/null.")
        sys.exit(1)


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into `Stopped`, unless they are ignored, as under nohup."""

    def stop(number: int, frame: object) -> NoReturn:
        raise Stopped(number)

    caught = []
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is signal.SIG_DFL:
            with suppress(ValueError):  # only the main thread can take signals
                signal.signal(number, stop)
                caught.append(number)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def exit_status(work: Callable[[], None], report: Callable[[Exception], None]) -> int:
    try:
        with stopping_cleanly():
            work()
            sys.stdout.flush()
    except KeyboardInterrupt as stop:
        return SIGNALLED + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)
    except BrokenPipeError:
        discard_output()
        return SIGNALLED + SIGPIPE
    except Exception as error:
        if os.environ.get("WORDSAW_TRACEBACK"):
            raise
        report(error)
        try:
            sys.stdout.flush()
        except OSError:
            discard_output()
        return 1
    return 0


def discard_output() -> None:
    """Python flushes standard output at exit, which would fail again, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
