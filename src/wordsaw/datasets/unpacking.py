"""The content of compressed files and of archives. Damage is an error, and never an early end."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from wordsaw.datasets.names import names_a_codec

# By the first bytes, since names lie: `x.parquet.gz` is often plain Parquet with gzip inside.
CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # the skippable frame that pzstd starts with
    b"\xfd7zXZ\0": "xz",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d%s" % (level, block): "bz2" for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P")},
}
ZIP_MARKS = (b"PK\3\4", b"PK\5\6")
CHUNK_BYTES = 1 << 16


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.rest or memoryview(next(self.chunks, b""))
        count = min(len(chunk), len(buffer))
        buffer[:count], self.rest = chunk[:count], chunk[count:]
        return count


def stream_of(chunks: Iterator[bytes]) -> Any:
    """A binary file that reads as the `chunks` joined."""
    return io.BufferedReader(_Chunks(chunks), CHUNK_BYTES)


def chunks_of(stream: Any) -> Iterator[Any]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk


def decompressed(file: Any, path: str) -> Any:
    """The content of `file`, which is the file itself unless it is compressed."""
    head = file.peek(10)[:10]
    codec = next((CODECS[mark] for mark in (head[:2], head[:4], head[:6], head) if mark in CODECS), None)
    if codec is None:
        if names_a_codec(path) and any(mark.startswith(head) for mark in CODECS):
            raise EOFError(f"it has only {len(head)} bytes")
        return file
    if codec == "gzip":
        from isal import igzip

        return igzip.IGzipFile(fileobj=file)  # type: ignore[no-untyped-call]
    if codec == "xz":
        from lzma import FORMAT_XZ, LZMADecompressor

        return stream_of(_every_stream(file, lambda: LZMADecompressor(FORMAT_XZ)))
    if codec == "bz2":
        from bz2 import BZ2Decompressor

        return stream_of(_every_stream(file, BZ2Decompressor))
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(file, codec), CHUNK_BYTES)


def _every_stream(file: Any, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` stop in silence at padding, or at a later stream that is damaged."""
    packed = b""
    while packed or (packed := file.read(CHUNK_BYTES)):
        if packed := packed.lstrip(b"\0"):
            decompressor = new_decompressor()
            while not decompressor.eof:
                if decompressor.needs_input and not packed and not (packed := file.read(CHUNK_BYTES)):
                    raise EOFError("the compressed data stops before its end")
                yield decompressor.decompress(packed, 4 * CHUNK_BYTES)
                packed = b""
            packed = decompressor.unused_data


def is_archive(head: bytes) -> bool:
    """Whether content that starts with these 512 bytes is a zip or a tar."""
    return head.startswith(ZIP_MARKS) or head[257:263] in (b"ustar\0", b"ustar ")


def members(file: Any, content: Any) -> Iterator[tuple[str, Any]]:
    """The name and the open content of each file in a zip, by name, or in a tar, as they are stored."""
    if not content.peek(4).startswith(ZIP_MARKS):
        return _tar_members(content)
    if content is not file:
        raise ValueError("a zip is read from its end, so unpack the file round it")
    return _zip_members(file)


def listed_names(file: Any, content: Any) -> set[str]:
    """The names that are known before any member is read: all of a zip, and none of a tar."""
    if content is not file or not file.peek(4).startswith(ZIP_MARKS):
        return set()
    from zipfile import ZipFile

    with ZipFile(file) as archive:
        file.seek(0)
        return set(map(_plain, archive.namelist()))


def _plain(name: str) -> str:
    """A member's name in one spelling. Some programs on Windows write backslashes."""
    return "/".join(step for step in name.replace("\\", "/").split("/") if step not in ("", "."))


def _zip_members(file: Any) -> Iterator[tuple[str, Any]]:
    from zipfile import BadZipFile, ZipFile

    with ZipFile(file) as archive:
        if min((entry.header_offset for entry in archive.infolist()), default=0):
            raise BadZipFile("it is several zips end to end, of which only the last lists its files")
        for entry in sorted(archive.infolist(), key=lambda entry: _plain(entry.filename).split("/")):
            if b"PK\1\2" in entry.comment + entry.extra:  # a wrong length hides the entries that follow
                raise BadZipFile("the list of its files is damaged")
            with archive.open(entry) as member:  # which checks the name against its second copy
                is_link = entry.external_attr >> 28 == 0o12
                if not entry.is_dir() and not is_link:
                    yield _plain(entry.filename), io.BufferedReader(member)


def _tar_members(content: Any) -> Iterator[tuple[str, Any]]:
    import tarfile

    class StrictHeader(tarfile.TarInfo):
        """`tarfile` takes a header that is missing or damaged for the end of the archive."""

        @classmethod
        def fromtarfile(cls, archive: Any) -> Any:
            try:
                return super().fromtarfile(archive)
            except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
                raise
            except tarfile.HeaderError as error:
                raise tarfile.ReadError(str(error)) from None

    with tarfile.open(fileobj=content, mode="r|", tarinfo=StrictHeader, bufsize=CHUNK_BYTES) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep all that it has passed
            if entry.isfile():
                yield _plain(entry.name), archive.extractfile(entry)
        if any(chunk.strip(b"\0") for chunk in chunks_of(archive.fileobj)):  # a codec's checksum comes last
            raise tarfile.ReadError("more data follows the end of the archive")
