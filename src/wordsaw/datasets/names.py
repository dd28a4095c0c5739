"""What a file's name says: its format, how it is packed, and whether it holds rows at all."""

import os
import re
from collections.abc import Callable

FORMATS = {
    "txt": "text",
    "text": "text",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "pq": "parquet",
    "arrow": "arrow",
    "arrows": "arrow",
    "feather": "arrow",
    "ipc": "arrow",
}
CODEC_ENDINGS = ("gz", "gzip", "bgz", "zst", "zstd", "xz", "bz2", "bzip2", "lz4")
ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
SYSTEM_NAMES = ("__MACOSX", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini", "_SUCCESS", "_temporary")
TOKENIZER_FILES = (
    *("vocab.txt", "vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
    *("config.json", "tokenizer.json", "tokenizer_config.json"),
)

# These two are matched against a name in lower case, without the ending of a codec.
ABOUT_THE_DATA = (
    r"(read_?me|licen[cs]e|copying|copyright|notice|changelog|citation|contributing)([-_ .].*)?(?<=\.txt)"
    r"|(readme|licen[cs]e|copying|notice|changelog|citation)(\.(md|rst|html|pdf|cff))?"
    r"|(authors|changes|requirements|manifest|checksums?|(md5|sha\d*)sums?)(\.txt)?"
    r"|(dataset_infos?|dataset_dict|dataset-metadata|datapackage|croissant|metadata|_?manifest)\.json"
)
SIDE_FILE = (
    r".*\.(bak|backup|orig)(\.\w+)?|.*\.(old|tmp|temp|swp|part|partial|crdownload|incomplete|lock)"
    r"|.*\.(md5|sha\d*)(sums?)?(\.txt)?|.*\.(sig|asc|crc|idx)|.*~|~\$.*|#.*#"
)
MARK_OF_A_COPY = r"(?i)^copy of |([-_ ]+(copy|backup|bak)( \(?\d+\)?)?|\.(old|tmp))(?=\.)"
# What may follow the ending of a format: the number of a part, as `split` and others write it.
PART_NUMBER = r"(part|shard|split)?[-_]?\d[-_\d]*(of[-_\d]+)?|(part)?[a-c][a-z]"


def endings(path: str) -> list[str]:
    """From the last to the first, in lower case."""
    return os.path.basename(path).lower().split(".")[:0:-1]


def format_by_name(path: str) -> str | None:
    """The format of the last ending that names one, as in `part.jsonl.3.gz`."""
    return next((FORMATS[ending] for ending in endings(path) if ending in FORMATS), None)


def names_a_codec(path: str) -> bool:
    return path.rpartition(".")[2].lower() in CODEC_ENDINGS


def without_codec(path: str) -> str:
    return path.rpartition(".")[0] if names_a_codec(path) else path


def names_an_archive(path: str) -> bool:
    return without_codec(path).lower().endswith(ARCHIVE_ENDINGS)


def is_hidden(name: str) -> bool:
    """Whether systems and tools keep this file or folder for themselves."""
    return name.startswith(".") or name in SYSTEM_NAMES


def why_left_out(path: str, any_name: bool) -> str | None:
    """Why a file that nobody named outright is not read, or None. With `any_name` it need name no format."""
    name = without_codec(os.path.basename(path)).lower()
    if re.fullmatch(ABOUT_THE_DATA, name):
        return "this describes the data"
    if re.fullmatch(SIDE_FILE, name):
        return "this is a backup, a checksum or a temporary file"
    if any_name or names_an_archive(name):
        return None
    for ending in endings(name):
        if ending in FORMATS:
            return None
        if ending not in CODEC_ENDINGS and not re.fullmatch(PART_NUMBER, ending):
            break
    return "the name gives no format"


def why_beside(path: str, exists: Callable[[str], bool]) -> str | None:
    """Why a file is not read because of another in its folder, or None."""
    name = os.path.basename(path)
    folder, original = path.removesuffix(name), re.sub(MARK_OF_A_COPY, "", name)
    if name in TOKENIZER_FILES and exists(f"{folder}tokenizer_config.json"):
        return "this is part of a saved tokenizer"
    return "this is a copy of another file" if original != name and exists(folder + original) else None


def stem_of(path: str) -> str:
    """What the names of a file share that is packed in several ways, or downloaded again as `a (1).txt`."""
    return re.sub(r" ?\(\d+\)(?=\.[^/]*$)", "", without_codec(path))


def partitions(path: str) -> dict[str, str | None]:
    """The columns in the names of the folders directly above a file, as in `lang=de/year=2026/a.parquet`."""
    columns: dict[str, str | None] = {}
    for folder in reversed(os.path.dirname(os.path.abspath(path)).split(os.sep)):
        name, sign, value = folder.partition("=")
        if not name or not sign:
            break
        from urllib.parse import unquote

        columns = {unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)} | columns
    return columns
