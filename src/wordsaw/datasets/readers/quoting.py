"""Whether quotes in a TSV enclose fields or are text. Both kinds are common, and no file says which."""

import re
from collections.abc import Iterator

from wordsaw.datasets._kernel import next_record, whole_records


def opening_quote(data: bytes, delimiter: str, start: int = 0) -> int:
    """The position of the next quote that starts a field, or -1. Up to there both readings are the same."""
    found = re.compile(rb'"(?<![^%s\r\n]")' % re.escape(delimiter.encode())).search(data, start)
    return found.start() if found else -1


def proof_of_quoting(data: bytes, delimiter: str, width: int, whole: bool) -> bool | None:
    """The verdict of the first record that only one reading explains, or None. `whole` data has no more."""
    end, unclosed, bad = whole_records(data, ord(delimiter), True)
    sound = len(data) if whole and unclosed == bad == -1 else max(end, 0)
    for record, fields in _quoted_records(data[:sound], delimiter):
        widths = [line.count(delimiter.encode()) + 1 for line in record.splitlines()]
        full = widths.count(width)  # the lines that would be rows by themselves
        if b'""' in record or (fields == width and (not full or (full == 1 < width and 1 in widths))):
            return True
        if fields != width and full == len(widths):
            return False
    return False if bad >= 0 or (whole and unclosed >= 0) else None


def has_bare_quotes(data: bytes, delimiter: str) -> bool:
    """Whether a record that quotes no field holds a quote, which a writer that quotes would not allow."""
    return data.count(b'"') > sum(record.count(b'"') for record, _ in _quoted_records(data, delimiter))


def _quoted_records(data: bytes, delimiter: str) -> Iterator[tuple[bytes, int]]:
    end = 0
    while (quote := opening_quote(data, delimiter, end)) >= 0:
        start = max(data.rfind(b"\n", end, quote) + 1, data.rfind(b"\r", end, quote) + 1, end)
        end, fields = next_record(data, start, ord(delimiter), True)
        yield data[start:end], fields
