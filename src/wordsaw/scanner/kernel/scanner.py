"""The scanner as Python sees it."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.columns.kernel.few_strings import few_strings, view_strings
    from wordsaw.columns.kernel.integers import integer_list
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, Text, checked_text, job_of, mark_end
    from wordsaw.columns.kernel.native import Bytes, Points, i32, i64, size, u8, u32
    from wordsaw.columns.kernel.strings import string_list
    from wordsaw.scanner.kernel.fill import stage_sixteen, stage_with_care
    from wordsaw.scanner.kernel.layout import (
        CAREFUL,
        IDS,
        SPLITS,
        TRIGGER,
        AddedEntry,
        Model,
        ModelRef,
        Scan,
        ScanRef,
        Trie,
    )
    from wordsaw.scanner.kernel.memory import allocate, copy_integers, keep_ranges
    from wordsaw.scanner.kernel.normalized_tokens import make_filter
    from wordsaw.scanner.kernel.rules import RuleTable
    from wordsaw.scanner.kernel.scan import NO_LIMIT, open_reader, scan_job
    from wordsaw.scanner.kernel.trie import TrieTables, trie_of
    from wordsaw.scanner.kernel.vocabulary import Pieces, Workspace, checked_id
    from wordsaw.scanner.kernel.words import UTF8_LANE, WORD_ENDS

LONG_TEXT = declare(cython.const[size], 16384)  # from here on, other threads run while one text is encoded


@cfunc
@inline
@exceptval(check=False)
def new_scan(model: ModelRef, workspace: Workspace, job: JobRef) -> Scan:
    scan = declare(Scan)
    scan.model, scan.stage, scan.job, scan.limit = model, address(workspace.stage), job, NO_LIMIT
    scan.add_special = scan.split_special = scan.keep_end = scan.spans = scan.word_ids = False
    scan.counts_only = scan.words_only = scan.too_short = False
    scan.row = scan.row_start = scan.word = scan.staged = scan.emitted = 0
    return scan


@cfunc
@inline
def scan_in_place(scan: ScanRef, rows: pointer[Text], count: size) -> cython.void:
    """Scan `str` objects into a workspace's own job. The second lane of either kind counts the first."""
    job: JobRef = scan.job
    job.rows, job.count, job.fault = rows, count, 0
    job.lanes[0].used = job.lanes[1].used = job.lanes[2].used = 0
    if mark_end(job, 1, 0) and (count != 1 or rows.length < LONG_TEXT):
        scan_job(scan)
    elif not job.fault:
        with nogil:
            scan_job(scan)
    if job.fault:
        raise MemoryError("no memory for the tokens of the text")


@cclass
class Scanner:
    """Character rules, pieces and added tokens. `Engine` sets one up; after that it never changes."""

    model: Model
    pieces: Pieces
    table: RuleTable
    owners: list[Any]

    def __init__(self, pieces: Pieces, characters: Any, before: Any, after: Any) -> None:
        self.pieces, self.table, self.owners = pieces, RuleTable(characters, pieces.tables), []
        model: ModelRef = address(self.model)
        model.rules, model.expansions = self.table.rules, self.table.expansions
        model.pieces, model.solo_ids = pieces.tables.trie, cast(Points, pieces.solo_ids.data)
        model.unknown, model.max_word = pieces.unknown, pieces.max_word
        model.template = copy_integers(self.owners, [checked_id(number) for number in (*before, *after)])
        model.before, model.after = len(before), len(after)
        model.lower_bit = 0x20 if cast(u8, model.rules[0x41]) == 0x61 else 0
        self.check_plain_ascii()

    @cfunc
    @exceptval(check=False)
    def check_plain_ascii(self) -> cython.void:
        """Tell the vector loop of two triggers, and use it if it then agrees with the rules."""
        model: ModelRef = address(self.model)
        units = declare(u8[16])
        staged = declare(u8[16])
        codes = declare(u32[16])
        point: u32
        for point in range(0x21, 0x7F):
            if model.rules[point] & TRIGGER:
                model.triggers[0], model.triggers[1] = point, model.triggers[0]
        model.plain_ascii = True
        for point in range(0x80):
            memset(units, point, 16)
            if stage_sixteen(cast(Bytes, units), model, staged, codes):
                model.plain_ascii &= model.rules[point] == (point ^ codes[0]) << 8 | staged[0]

    def set_added(self, added: Any, space: Any, word: Any) -> None:
        """Store the added tokens, and the ranges that their flags go by."""
        entries: size = len(added) * cython.sizeof(AddedEntry)
        self.model.added = cast(pointer[AddedEntry], allocate(self.owners, entries))
        entry: pointer[AddedEntry] = self.model.added
        for token in added:
            content: bytes = token.content.encode("utf-8", "replace")
            self.owners.append(content)
            entry.content, entry.content_size = cast(Bytes, cast(cython.p_char, content)), len(content)
            entry.id, entry.special, entry.single_word = (
                checked_id(token.id),
                token.special,
                token.single_word,
            )
            entry.lstrip, entry.rstrip = token.lstrip, token.rstrip
            entry += 1
        self.model.space, self.model.word = keep_ranges(self.owners, space), keep_ranges(self.owners, word)

    def match_raw(self, tokens: Any, unsplit: Any) -> None:
        """Look for `tokens`, a mapping to their places among the added, and for the words `unsplit`."""
        self.model.raw = self.keep_trie(tokens)
        self.model.unsplit = self.keep_trie(dict.fromkeys(unsplit, 0))
        for text in (*tokens, *unsplit):
            self.model.rules[ord(text[0])] |= CAREFUL | TRIGGER
        self.check_plain_ascii()

    def match_normalized(self, tokens: Any, padded: cython.bint) -> None:
        self.model.normalized, self.model.filter = self.keep_trie(tokens), make_filter(self.owners, tokens)
        self.model.longest_normalized, self.model.padded = max(map(len, tokens)) + 1, padded
        if padded:
            self.table.set_all(self.table.ideographs, CAREFUL, ~cast(u32, 0))

    def set_word_options(self, keep_spaces: cython.bint, digits: Any) -> None:
        """Make white space a word, and with the ranges of `digits` keep "[unused1]" whole."""
        self.model.keep_spaces, self.model.digits = keep_spaces, keep_ranges(self.owners, digits)

    def allow_breaks(self, at_space: cython.bint, at_ideograph: cython.bint) -> None:
        self.model.break_at_space, self.model.break_at_ideograph = at_space, at_ideograph

    @cfunc
    def keep_trie(self, values: Any) -> Trie:
        tables: TrieTables = trie_of(values) if values else TrieTables()
        self.owners.append(tables)
        return tables.trie

    def normalize(self, text: Any, pad_ideographs: cython.bint = True) -> Any:
        """`text` after cleaning, accent stripping and lower-casing, with spaces round its ideographs."""
        row: Text = checked_text(text)
        model: Model = self.model
        model.raw.first = model.unsplit.first = 0
        workspace: Workspace = self.pieces.borrow()
        scan: Scan = new_scan(address(model), workspace, address(workspace.job))
        open_reader(address(scan.reader), address(row))
        scan.job.fault = 0
        while scan.reader.position < row.length and not scan.job.fault:
            stage_with_care(address(scan), pad_ideographs)
        if scan.job.fault:
            raise MemoryError("no memory to normalise the text")
        normal = PyUnicode_FromKindAndData(4, workspace.stage.codes, workspace.stage.count)
        self.pieces.give_back(workspace)
        return normal

    def encode(self, text: object, add_special: cython.bint, split_special: cython.bint, /) -> Any:
        """The ids of one text, as a list."""
        return self.id_list(text, add_special, split_special)

    @cfunc
    def id_list(self, text: object, add_special: cython.bint, split_special: cython.bint) -> object:
        row: Text = checked_text(text)
        workspace: Workspace = self.pieces.borrow()
        job: JobRef = address(workspace.job)
        scan: Scan = new_scan(address(self.model), workspace, job)
        scan.add_special, scan.split_special = add_special, split_special
        scan_in_place(address(scan), address(row), 1)
        ids = integer_list(cast(pointer[i32], job.lanes[IDS].data), job.lanes[IDS].used)
        self.pieces.give_back(workspace)
        return ids

    def words(self, text: object, split_special: cython.bint, /) -> Any:
        """The words of one text, as a list."""
        row: Text = checked_text(text)
        workspace: Workspace = self.pieces.borrow()
        lanes: LaneRef = workspace.word_job.lanes
        scan: Scan = new_scan(address(self.model), workspace, address(workspace.word_job))
        scan.words_only, scan.split_special = True, split_special
        scan_in_place(address(scan), address(row), 1)
        ends: pointer[i64] = cast(pointer[i64], lanes[WORD_ENDS].data)
        words = string_list(lanes[UTF8_LANE].data, ends, lanes[WORD_ENDS].used - 1)
        self.pieces.give_back(workspace)
        return words

    def scan_few(
        self, texts: object, add_special: cython.bint, split_special: cython.bint, counts_only: cython.bint, /
    ) -> Any:
        """The lanes of ids and row splits, or of counts, as bytes. None unless `texts` are a few `str`."""
        strings: Any = few_strings(texts)
        if strings is None:
            return None
        rows = declare(Text[256])
        view_strings(strings, rows)
        workspace: Workspace = self.pieces.borrow()
        lanes: LaneRef = workspace.job.lanes
        scan: Scan = new_scan(address(self.model), workspace, address(workspace.job))
        scan.add_special, scan.split_special, scan.counts_only = add_special, split_special, counts_only
        scan_in_place(address(scan), rows, len(strings))
        ids = cast(cython.p_char, lanes[IDS].data)[: 4 * lanes[IDS].used]
        splits = cast(cython.p_char, lanes[SPLITS].data)[8 * counts_only : 8 * lanes[SPLITS].used]
        self.pieces.give_back(workspace)
        return ids, splits

    def scan_block(self, options: Any, block: Any, /) -> None:
        """The kernel for `threads.run`. `Engine` explains the options."""
        workspace: Workspace = self.pieces.borrow()
        scan: Scan = new_scan(address(self.model), workspace, job_of(block))
        limit: size
        (
            scan.add_special,
            scan.split_special,
            limit,
            scan.keep_end,
            scan.spans,
            scan.word_ids,
            scan.counts_only,
            scan.words_only,
        ) = options
        if 0 <= limit < NO_LIMIT:
            scan.limit = limit
        else:
            scan.keep_end = False
        row: size
        for row in range(scan.job.count if scan.spans | scan.word_ids else 0):
            if scan.job.rows[row].length > 0x7FFFFFFF:
                raise ValueError(
                    f"row {scan.job.first + row} is too long for offsets, which have 31 bits. Split it."
                )
        with nogil:
            scan_job(address(scan))
        self.pieces.give_back(workspace)
