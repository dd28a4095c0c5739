"""A bar that shows how much of a corpus has been read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wordsaw.cli.terminal.screen import console


@contextmanager
def progress_bar(total: int, shown: bool) -> Iterator[Callable[[int, bool], None]]:
    """Gives a function to call with bytes done, and whether an earlier run did them. It draws on stderr."""
    if not shown:
        yield lambda size, earlier: None
        return
    from threading import Lock

    from rich import progress

    columns = (
        progress.BarColumn(None),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    screen, lock = console(stderr=True), Lock()
    with progress.Progress(*columns, console=screen, expand=True, transient=screen.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def advance(size: int, earlier: bool) -> None:
            with lock:
                if earlier:  # which must not count towards the speed
                    bar.reset(task, completed=int(bar.tasks[0].completed) + size)
                else:
                    bar.advance(task, size)

        yield advance
