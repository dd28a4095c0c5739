"""The calls on one text or a few, where a Python frame or a new block would cost as much as the work."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, inline, sizeof
from cython.cimports.cpython.bytearray import PyByteArray_FromStringAndSize

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, Text, few_strings, mark_end, text_of
    from wordsaw.columns.kernel.native import size, u32
    from wordsaw.scanner.kernel.layout import Scan
    from wordsaw.scanner.kernel.rows import IDS, SPANS, SPLITS, WORD_IDS
    from wordsaw.scanner.kernel.scan import scan_job
    from wordsaw.scanner.kernel.scanner import Scanner, borrow, give_back, new_scan, read_options
    from wordsaw.scanner.kernel.workspace import Workspace


def scan_few(scanner: Scanner, texts: object, options: Any, counts_only: cython.bint, /) -> Any:
    """The fields of `Tokens` for these `ScanOptions`, or the counts. None unless `texts` are a few `str`."""
    strings: Any = few_strings(texts)
    rows = declare(Text[256])
    if strings is None or cast(cython.size_t, len(strings)) > sizeof(rows) // sizeof(Text):
        return None
    row: size
    for row in range(len(strings)):
        rows[row] = text_of(strings[row])
    workspace: Workspace = borrow(scanner.matcher)
    job: JobRef = address(workspace.job)
    scan: Scan = new_scan(address(scanner.tables), workspace, job)
    read_options(address(scan), options)
    scan.counts_only = counts_only
    lanes: LaneRef = job.lanes
    job.rows, job.count, job.fault = address(rows[0]), len(strings), 0
    lanes[IDS].used = lanes[SPLITS].used = lanes[SPANS].used = lanes[WORD_IDS].used = 0
    lanes[SPANS].width, lanes[WORD_IDS].width = 2 * sizeof(u32), sizeof(u32)
    if mark_end(job, SPLITS, 0):
        scan_job(address(scan))
    if job.fault:
        raise MemoryError("no memory for the tokens of the texts")
    result = lane_copy(lanes + SPLITS, 1) if counts_only else token_fields(lanes)
    lanes[SPANS].used = lanes[WORD_IDS].used = 0
    give_back(scanner.matcher, workspace, address(scan))
    return result


@cfunc
@inline
def token_fields(lanes: LaneRef) -> Any:
    spans: object = lane_copy(lanes + SPANS, 0) if lanes[SPANS].used else b""
    word_ids: object = lane_copy(lanes + WORD_IDS, 0) if lanes[WORD_IDS].used else b""
    return lane_copy(lanes + IDS, 0), lane_copy(lanes + SPLITS, 0), spans, word_ids, b""


@cfunc
@inline
def lane_copy(lane: LaneRef, skipped: size) -> Any:
    start: cython.p_char = cast(cython.p_char, lane.data) + skipped * lane.width
    return PyByteArray_FromStringAndSize(start, (lane.used - skipped) * lane.width)


@cclass
class CompiledEncode:
    """The base of `Tokenizer`, which gives `__call__` and `_encode`."""

    current: Any
    scanner: Scanner
    split_special_tokens = declare(cython.bint, visibility="public")

    @property
    def engine(self) -> Any:
        return self.current

    @engine.setter
    def engine(self, engine: Any) -> None:
        self.current, self.scanner = engine, cast(Scanner, engine.scanner, typecheck=True)

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: Any = True, **options: Any
    ) -> list[int]:
        """The ids of one text, or of a pair. `options` are those of a call, such as `truncation`."""
        tokenizer: Any = self
        if options:
            return tokenizer(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]
        scanner: Scanner = self.scanner  # a reference of its own, as another thread may add tokens
        if text_pair is None and scanner is not None:
            return scanner.id_list(text, add_special_tokens, self.split_special_tokens)
        return tokenizer._encode(self.current, text, text_pair, add_special_tokens)  # noqa: SLF001
