"""What counts as lines of text, for corpus files and for the commands that answer line by line."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from wordsaw.datasets._kernel import is_utf8
from wordsaw.datasets.unpacking import is_archive

ENCODING_FIX = "State the file's encoding with encoding="


def not_text(head: bytes) -> str | None:
    """Why a file that begins with `head` is plainly not UTF-8 text, or None."""
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or head[1:8:2] == b"\0\0\0\0":
        return f"this is UTF-16 or UTF-32, not UTF-8. {ENCODING_FIX}, such as utf-16."
    if is_archive(head):
        return "this is an archive or a workbook. Unpack it, or save the sheet as CSV."
    return None


def cr_ends_lines(head: bytes) -> bool:
    """Whether lines end with CR alone, given a file's first megabyte. Beside an LF, a lone CR is text."""
    return b"\n" not in head and b"\r" in head


def bad_utf8(data: bytes) -> tuple[int, str] | None:
    """Where `data` stops being UTF-8 and what to tell the user, or None."""
    try:
        if not is_utf8(data):
            data.decode()
    except UnicodeDecodeError as error:
        return error.start, f"byte 0x{data[error.start]:02X} is not valid UTF-8. {ENCODING_FIX}."
    return None
