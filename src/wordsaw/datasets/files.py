"""Which files a corpus is made of, and how to open one that may be compressed."""

import glob
import io
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Path: TypeAlias = "str | os.PathLike[str]"
Paths: TypeAlias = "Path | Iterable[Path]"

#: What `wordsaw encode` keeps in its folder beside the shards.
MANIFEST, UNFINISHED = "_manifest.json", "_unfinished"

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
# By the first bytes, since names lie: `x.parquet.gz` is often plain Parquet with gzip inside.
CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # the skippable frame that pzstd starts with
    b"\xfd7zXZ\0": "xz",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d%s" % (level, block): "bz2" for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P")},
}


def list_files(paths: Paths, any_name: bool = False, without: str | None = None) -> list[str]:
    """Paths in the order given, with each glob and folder replaced by its files in sorted order.

    A folder gives the files whose endings name a format, or all with `any_name`. Globs and folders leave out
    the folder `without`.
    """
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]
    if not given:
        raise ValueError("no files were given")
    left_out = os.path.join(os.path.abspath(without), "") if without else "\0"
    files = []
    for path in map(os.path.expanduser, given):
        if os.path.isfile(path):
            files.append(path)
            continue
        found = [file for match in _matches(path) for file in _files_at(match, any_name, left_out)]
        if not found:
            raise FileNotFoundError(
                f"{path} holds no file that ends in .txt, .jsonl, .csv, .tsv, .parquet or .arrow. "
                "To read files with other names, state their format."
            )
        files += dict.fromkeys(found)  # `corpus/**` matches both a folder and its files
    return files


def _matches(path: str) -> list[str]:
    if os.path.exists(path):
        return [path]
    if "://" in path:
        raise ValueError(f"{path} is not a local path. Download the files, or mount their storage.")
    if matches := sorted(glob.glob(path, recursive=True)):
        return matches
    raise FileNotFoundError(f"no file matches {path}")


def _files_at(path: str, any_name: bool, left_out: str) -> Iterator[str]:
    if os.path.join(os.path.abspath(path), "").startswith(left_out):
        return
    if not os.path.isdir(path):
        os.stat(path)  # raises for a broken link
        if not os.path.isfile(path):
            raise ValueError(f"{path} is a pipe or device, which cannot be read twice. Save it to a file.")
        yield path
        return
    names = sorted(os.listdir(path))
    if UNFINISHED in names and MANIFEST not in names:
        raise ValueError(f"{path} is unfinished. Run its `wordsaw encode` command again to complete it.")
    skipped = []
    for name in names:
        inner = os.path.join(path, name)
        if name.startswith(".") or name in (MANIFEST, UNFINISHED, "_SUCCESS", "__MACOSX"):
            continue
        if any_name or format_by_name(name) or os.path.isdir(inner):
            yield from _files_at(inner, any_name, left_out)
        else:
            skipped.append(name)
    if skipped:
        shown = ", ".join(skipped[:3]) + (f" and {len(skipped) - 3} more" if skipped[3:] else "")
        warnings.warn(f"left out {shown} in {path}: the name gives no format", stacklevel=2)


def format_by_name(path: str) -> str | None:
    """The format of the last ending that names one, as in `part.jsonl.3.gz`."""
    endings = os.path.basename(path).lower().split(".")[:0:-1]
    return next((FORMATS[ending] for ending in endings if ending in FORMATS), None)


def codec_of(file: Any) -> str | None:
    head = file.peek(10)
    return next((codec for mark, codec in CODECS.items() if head.startswith(mark)), None)


def decompressed(file: Any, codec: str) -> Any:
    if codec == "gzip":
        from isal import igzip

        return igzip.IGzipFile(fileobj=file)  # type: ignore[no-untyped-call]
    if codec == "xz":
        import lzma

        return lzma.open(file)
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(file, codec), 1 << 16)
