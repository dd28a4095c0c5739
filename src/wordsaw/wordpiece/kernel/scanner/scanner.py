"""The scanner as Python sees it."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_FromKindAndData
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.columns.kernel.integers import integer_list
    from wordsaw.columns.kernel.jobs import JobRef, Text, job_of, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, i32, size, u8, u32
    from wordsaw.wordpiece.kernel.scanner.fill import stage_sixteen, stage_with_care
    from wordsaw.wordpiece.kernel.scanner.layout import (
        CAREFUL,
        IDS,
        SPLITS,
        TRIGGER,
        AddedEntry,
        Model,
        ModelRef,
        Scan,
        Trie,
    )
    from wordsaw.wordpiece.kernel.scanner.memory import allocate, copy_integers
    from wordsaw.wordpiece.kernel.scanner.normalized_tokens import make_filter
    from wordsaw.wordpiece.kernel.scanner.rules import RuleTable
    from wordsaw.wordpiece.kernel.scanner.scan import NO_LIMIT, open_reader, scan_job
    from wordsaw.wordpiece.kernel.scanner.trie import TrieTables, trie_of
    from wordsaw.wordpiece.kernel.scanner.vocabulary import Pieces, Workspace, checked_id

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
def checked_text(text: object) -> Text:
    if not PyUnicode_Check(text):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    return text_of(text)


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
        self.model.space.bounds, self.model.space.count = copy_integers(self.owners, space), len(space) // 2
        self.model.word.bounds, self.model.word.count = copy_integers(self.owners, word), len(word) // 2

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

    def allow_breaks(self, at_space: cython.bint, at_ideograph: cython.bint) -> None:
        self.model.break_at_space, self.model.break_at_ideograph = at_space, at_ideograph

    @cfunc
    def keep_trie(self, values: Any) -> Trie:
        tables: TrieTables = trie_of(values, values.values()) if values else TrieTables()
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
        row: Text = checked_text(text)
        workspace: Workspace = self.pieces.borrow()
        job: JobRef = address(workspace.job)
        job.rows, job.count, job.fault = address(row), 1, 0
        job.lanes[IDS].used = job.lanes[SPLITS].used = 0
        scan: Scan = new_scan(address(self.model), workspace, job)
        scan.add_special, scan.split_special = add_special, split_special
        if row.length < LONG_TEXT:
            scan_job(address(scan))
        else:
            with nogil:
                scan_job(address(scan))
        if job.fault:
            raise MemoryError("no memory for the ids of the text")
        ids = integer_list(cast(pointer[i32], job.lanes[IDS].data), job.lanes[IDS].used)
        self.pieces.give_back(workspace)
        return ids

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
