"""The scanner as Python sees it. `scanner/building.py` sets one up, and after that it never changes."""

from contextlib import suppress
from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.cpython.tuple import PyTuple_Size
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, Text, checked_text, job_of, mark_end
    from wordsaw.columns.kernel.native import i32, i64, memory_of, size, u32
    from wordsaw.columns.kernel.objects import integer_list, string_list
    from wordsaw.scanner.kernel.blocks import learn_ascii
    from wordsaw.scanner.kernel.characters import CAREFUL, TRIGGER
    from wordsaw.scanner.kernel.cursor import open_cursor
    from wordsaw.scanner.kernel.fill import stage_with_care
    from wordsaw.scanner.kernel.layout import NO_LIMIT, AddedEntry, Scan, ScanRef, Tables, TablesRef
    from wordsaw.scanner.kernel.match.matcher import Matcher, checked_id
    from wordsaw.scanner.kernel.match.merges import BYTE_PAIRS
    from wordsaw.scanner.kernel.memory import allocate, copy_integers, keep_ranges
    from wordsaw.scanner.kernel.neighbours import drop_spare_spaces, end_segment
    from wordsaw.scanner.kernel.normalized_tokens import make_sieve, note_openings
    from wordsaw.scanner.kernel.rows import IDS
    from wordsaw.scanner.kernel.rules import RuleTable
    from wordsaw.scanner.kernel.scan import scan_job
    from wordsaw.scanner.kernel.trie import Trie, TrieTables, trie_of
    from wordsaw.scanner.kernel.words import UTF8_LANE, WORD_ENDS
    from wordsaw.scanner.kernel.workspace import LIGHT_USE, Workspace
    from wordsaw.unicode.kernel.stretches import ChainRef


LONG_TEXT = declare(cython.const[size], 16384)  # from here on, other threads run while one text is encoded
LONGEST_ALIGNED = declare(cython.const[size], 0x7FFFFFFF)


@cfunc
@inline
@exceptval(check=False)
def new_scan(tables: TablesRef, workspace: Workspace, job: JobRef) -> Scan:
    scan = declare(Scan)
    scan.tables, scan.job, scan.limit = tables, job, NO_LIMIT
    scan.stage, scan.stretch = address(workspace.stage), address(workspace.stretch)
    scan.add_special = scan.split_special = scan.keep_end = scan.spans = scan.word_ids = False
    scan.counts_only = scan.words_only = scan.too_short = False
    scan.row = scan.row_start = scan.word = scan.staged = scan.emitted = 0
    return scan


@cfunc
@inline
def read_options(scan: ScanRef, options: Any) -> cython.void:
    """Take the fields of `ScanOptions`, in their order."""
    if PyTuple_Size(options) != 6:
        raise TypeError("the options of a scan must be ScanOptions")
    fields: tuple[Any, ...] = cast(tuple, options)
    scan.add_special, scan.split_special = fields[0], fields[1]
    limit: size = fields[2]
    if 0 <= limit < NO_LIMIT:
        scan.limit, scan.keep_end = limit, fields[3]
    scan.spans, scan.word_ids = fields[4], fields[5]


@cfunc
@inline
def scan_in_place(scan: ScanRef, row: pointer[Text]) -> cython.void:
    """Scan one `str` into a workspace's own job. The second lane of either kind counts the first."""
    job: JobRef = scan.job
    job.rows, job.count, job.fault = row, 1, 0
    job.lanes[0].used = job.lanes[1].used = job.lanes[2].used = 0
    if mark_end(job, 1, 0) and row.length < LONG_TEXT:
        scan_job(scan)
    elif not job.fault:
        with nogil:
            scan_job(scan)
    if job.fault:
        raise MemoryError("no memory for the tokens of the text")


@cfunc
@inline
def borrow(matcher: Matcher, characters: size = 0) -> Workspace:
    """A spare workspace, or a new one. The `characters` to come may already repay huge pages."""
    if matcher.spare is None:
        return Workspace(dense=characters > LIGHT_USE)
    workspace: Workspace = cast(Workspace, matcher.spare)
    matcher.spare, workspace.below = workspace.below, None
    if workspace.allowance <= characters:
        with suppress(MemoryError):  # the light one will do
            return Workspace(dense=True)
    return workspace


@cfunc
@inline
@exceptval(check=False)
def give_back(matcher: Matcher, workspace: Workspace, scan: ScanRef) -> cython.void:
    workspace.allowance -= scan.staged
    workspace.tidy()
    workspace.below, matcher.spare = matcher.spare, workspace


@cclass
class Scanner:
    """Character rules, a cut, a matcher and added tokens."""

    tables: Tables
    matcher: Matcher
    table: RuleTable
    owners: list[Any]

    def __init__(self, matcher: Matcher, table: RuleTable, space: Any, before: Any, after: Any) -> None:
        """`space` has the ranges of white space. The ids `before` and `after` are the template's."""
        self.matcher, self.table, self.owners = matcher, table, []
        tables: TablesRef = address(self.tables)
        tables.rules, tables.expansions, tables.pieces = table.rules, table.expansions, matcher.pieces
        tables.space = keep_ranges(self.owners, space)
        tables.template = copy_integers(
            self.owners, [checked_id(number) for number in (*before, *after, 0, 0, 0, 0)]
        )
        tables.before, tables.after = len(before), len(after)

    def set_chain(self, chain: Any, unmapped: RuleTable) -> None:
        """Normalise careful characters and their neighbours by `chain`. Its results go by `unmapped`."""
        self.owners += [chain, unmapped]
        self.tables.chain = cast(ChainRef, cast(cython.size_t, chain.address))
        self.tables.unmapped_rules = unmapped.rules

    def set_tail(
        self, collapse_spaces: cython.bint, strip_left: cython.bint, strip_right: cython.bint
    ) -> None:
        self.tables.collapse_spaces = collapse_spaces
        self.tables.strip_left, self.tables.strip_right = strip_left, strip_right
        self.tables.spaces_matter |= collapse_spaces or strip_left or strip_right

    def set_cut(self, cut: Any, pair_flags: bytes) -> None:
        """Cut by pairs. The flags of two bytes are at the first plus 256 times the second."""
        if len(pair_flags) != BYTE_PAIRS:
            raise ValueError("every pair of bytes needs its flags")
        self.owners.append(pair_flags)
        tables: TablesRef = address(self.tables)
        tables.pair_flags = memory_of(pair_flags).data
        tables.keeps_spaces = tables.spaces_matter = cut.keeps_spaces
        tables.prefix_byte, tables.prefix_at_origin = cut.prefix_byte, cut.prefix_at_origin
        tables.spaces_are_prefixes = cut.spaces_are_prefixes

    def set_added(self, added: Any, word: Any) -> None:
        """Store pairs of an id and a token, and the ranges of characters that `single_word` goes by."""
        self.tables.added = cast(pointer[AddedEntry], allocate(self.owners, len(added) * sizeof(AddedEntry)))
        entry: pointer[AddedEntry] = self.tables.added
        for number, token in added:
            content: bytes = token.content.encode("utf-8", "replace")
            self.owners.append(content)
            entry.content, entry.content_size = memory_of(content).data, len(content)
            entry.id, entry.special = checked_id(number), token.special
            entry.single_word, entry.lstrip, entry.rstrip = token.single_word, token.lstrip, token.rstrip
            entry += 1
        self.tables.word = keep_ranges(self.owners, word)

    def match_raw(self, tokens: Any, unsplit: Any) -> None:
        """Look for `tokens`, a mapping to their places among the added, and for the words `unsplit`."""
        self.tables.raw = self.keep_trie(tokens)
        self.tables.unsplit = self.keep_trie(dict.fromkeys(unsplit, 0))
        for text in (*tokens, *unsplit):
            self.tables.rules[ord(text[0])] |= CAREFUL | TRIGGER
        self.tables.plain_ascii = learn_ascii(self.tables.rules, address(self.tables.ascii))

    def match_normalized(self, tokens: Any, padded: cython.bint) -> None:
        tables: TablesRef = address(self.tables)
        tables.normalized, tables.sieve = self.keep_trie(tokens), make_sieve(self.owners, tokens)
        tables.longest_normalized, tables.padded = max(map(len, tokens)) + 1, padded
        if not tables.unsplit.root_base:  # whose characters are staged as wide
            note_openings(address(tables.sieve), tokens, tables.rules)
        if padded:
            tables.spaces_matter = True
            self.table.set_careful(self.table.ideographs)

    def set_word_options(self, gaps_are_words: cython.bint, digits: Any) -> None:
        """Make white space a word, and with the ranges of `digits` keep "[unused1]" whole."""
        self.tables.gaps_are_words, self.tables.digits = gaps_are_words, keep_ranges(self.owners, digits)

    def allow_breaks(self, at_space: cython.bint, at_ideograph: cython.bint) -> None:
        self.tables.break_at_space, self.tables.break_at_ideograph = at_space, at_ideograph

    @cfunc
    def keep_trie(self, values: Any) -> Trie:
        tables: TrieTables = trie_of(values) if values else TrieTables()
        self.owners.append(tables)
        return tables.trie

    def normalize(self, text: Any, pad_ideographs: cython.bint = True) -> str:
        """What the normaliser makes of `text`. BERT's puts spaces round ideographs."""
        row: Text = checked_text(text)
        tables: Tables = self.tables
        tables.raw.root_base = tables.unsplit.root_base = 0
        workspace: Workspace = borrow(self.matcher)
        scan: Scan = new_scan(address(tables), workspace, address(workspace.job))
        open_cursor(address(scan.cursor), address(row))
        scan.job.fault = 0
        while scan.cursor.position < row.length and not scan.job.fault:
            stage_with_care(address(scan), pad_ideographs)
        if scan.job.fault:
            raise MemoryError("no memory to normalise the text")
        drop_spare_spaces(address(scan), 0)
        end_segment(address(scan))
        normal = PyUnicode_FromKindAndData(sizeof(u32), workspace.stage.codes, workspace.stage.count)
        give_back(self.matcher, workspace, address(scan))
        return normal

    def encode(self, text: object, add_special: cython.bint, split_special: cython.bint, /) -> Any:
        """The ids of one text, as a list."""
        return self.id_list(text, add_special, split_special)

    @cfunc
    def id_list(self, text: object, add_special: cython.bint, split_special: cython.bint) -> object:
        row: Text = checked_text(text)
        workspace: Workspace = borrow(self.matcher)
        job: JobRef = address(workspace.job)
        scan: Scan = new_scan(address(self.tables), workspace, job)
        scan.add_special, scan.split_special = add_special, split_special
        scan_in_place(address(scan), address(row))
        ids = integer_list(cast(pointer[i32], job.lanes[IDS].data), job.lanes[IDS].used)
        give_back(self.matcher, workspace, address(scan))
        return ids

    def words(self, text: object, split_special: cython.bint, /) -> Any:
        """The words of one text, as a list."""
        row: Text = checked_text(text)
        workspace: Workspace = borrow(self.matcher)
        lanes: LaneRef = workspace.word_job.lanes
        scan: Scan = new_scan(address(self.tables), workspace, address(workspace.word_job))
        scan.words_only, scan.split_special = True, split_special
        scan_in_place(address(scan), address(row))
        ends: pointer[i64] = cast(pointer[i64], lanes[WORD_ENDS].data)
        words = string_list(lanes[UTF8_LANE].data, ends, lanes[WORD_ENDS].used - 1)
        give_back(self.matcher, workspace, address(scan))
        return words

    def scan_block(
        self, options: Any, counts_only: cython.bint, words_only: cython.bint, block: Any, /
    ) -> None:
        """The kernel for `threads.run`. The two flags ask for counts or for basic tokens in place of ids."""
        workspace: Workspace = borrow(self.matcher, block.units)
        scan: Scan = new_scan(address(self.tables), workspace, job_of(block))
        read_options(address(scan), options)
        scan.counts_only, scan.words_only = counts_only, words_only
        row: size
        for row in range(scan.job.count if scan.spans | scan.word_ids else 0):
            if scan.job.rows[row].length > LONGEST_ALIGNED:
                raise ValueError(
                    f"row {scan.job.first + row} is too long for offsets, which have 31 bits. Split it."
                )
        with nogil:
            scan_job(address(scan))
        give_back(self.matcher, workspace, address(scan))
