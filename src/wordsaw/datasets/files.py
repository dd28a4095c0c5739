"""Which files a corpus is made of."""

import glob
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from stat import S_ISREG
from typing import TypeAlias

from wordsaw.advice import warn
from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.names import (
    endings,
    format_by_name,
    is_hidden,
    names_a_codec,
    names_an_archive,
    stem_of,
    why_beside,
    why_left_out,
    without_codec,
)
from wordsaw.datasets.shards.manifest import MANIFEST, SKIPPED, UNFINISHED, checked_shards
from wordsaw.datasets.unpacking import CHUNK_BYTES, chunks_of, decompressed, members

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"
HIDDEN = "this is hidden"  # which needs no note
SAME_CONTENT = "another file has the same content"


def list_files(paths: Paths, any_name: bool = False, without: str | None = None) -> list[str]:
    """Paths in the order given, with each glob and folder replaced by its files in sorted order.

    A folder gives the files whose endings name a format, or all with `any_name`. Globs and folders leave out
    the folder `without`.
    """
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]
    if not given:
        raise ValueError("no files were given")
    given, files = list(map(os.path.expanduser, given)), []
    folders = [os.path.realpath(path) for path in given if os.path.isdir(path) and not os.path.islink(path)]
    for path in given:
        if os.path.isfile(path):
            files.append(path)
        elif os.path.islink(path) and os.path.realpath(path) in folders:  # as a shell expands `corpus/*`
            warn(f"left out {path}: it is a link to another of the folders")
        else:
            files += Listing(any_name, without).files_of(path)
    return files


def warn_of_left_out(left_out: dict[str, str], place: str) -> None:
    """One warning for each reason. `left_out` has the reason of each name."""
    for reason in dict.fromkeys(why for why in left_out.values() if why != HIDDEN):
        names = [name for name, other in left_out.items() if other == reason]
        shown = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
        warn(f"left out {shown} in {place}: {reason}")


class Listing:
    """The files of one folder or glob, each once."""

    def __init__(self, any_name: bool, without: str | None) -> None:
        self.any_name = any_name
        self.without = os.path.join(os.path.realpath(without), "") if without else "\0"
        self.real_folder = cache(os.path.realpath)
        self.seen: set[str] = set()  # real paths
        self.by_inode: dict[tuple[int, int], str] = {}  # of the files with hard links
        self.by_stem: dict[str, str] = {}
        self.files: list[str] = []
        self.left_out: dict[str, str] = {}
        self.matched: list[str] = []  # the files that a glob matched itself
        self.outputs: dict[str, None] = {}  # folders that wordsaw wrote

    def files_of(self, path: str) -> list[str]:
        """Outputs of wordsaw, and a glob's backups and notes, are read only if there is nothing else."""
        for match in _matches(path):
            self.add_match(match, in_glob=match != path)
        files = self.files
        if files:
            self.left_out |= dict.fromkeys(self.outputs, "this is an output of wordsaw")
        elif self.outputs:
            wanted = set(map(os.path.abspath, self.matched))
            shards = [shard for folder in self.outputs for shard in _shards(folder)]
            files = [shard for shard in shards if not wanted or os.path.abspath(shard) in wanted]
        if not files and self.matched:
            return self.matched
        folder = path if os.path.isdir(path) else os.curdir
        warn_of_left_out({os.path.relpath(name, folder): why for name, why in self.left_out.items()}, path)
        if not files:
            raise FileNotFoundError(
                f"{path} holds no file that ends in .txt, .json, .jsonl, .csv, .tsv, .parquet or .arrow. "
                "To read files with other names, state their format."
            )
        return files

    def add_match(self, path: str, in_glob: bool) -> None:
        if os.path.join(self.real_path(path), "").startswith(self.without):
            return
        if os.path.isfile(path):
            self.matched.append(path)
        if in_glob and any(map(self.is_output, _folders_above(path))):
            return
        if os.path.isdir(path):
            if not in_glob or not _holds(path, self.real_folder(_folders_above(path)[0])):
                self.add_folder(path)
        else:
            self.add_file(path, any_name=True)

    def is_output(self, folder: str) -> bool:
        folder = os.path.normpath(folder)
        if folder not in self.outputs and not _is_output(folder):
            return False
        self.outputs[folder] = None
        return True

    def real_path(self, path: str) -> str:
        folder, name = os.path.split(path)
        if os.path.islink(path) or name in ("", os.curdir, os.pardir):
            return os.path.realpath(path)
        return os.path.join(self.real_folder(folder), name)

    def is_new(self, path: str) -> bool:
        real = self.real_path(path)
        new = real not in self.seen and not os.path.join(real, "").startswith(self.without)
        self.seen.add(real)
        return new

    def add_folder(self, folder: str) -> None:
        if not self.is_new(folder) or self.is_output(folder):
            return
        names, inside = sorted(os.listdir(folder)), os.path.join(os.path.realpath(folder), "")
        if (saved := _saved_files(folder)) is not None:
            self.seen.update(os.path.realpath(inside + name) for name in names if name not in saved)
            names = saved
        for name in names:
            path = os.path.join(folder, name)
            if is_hidden(name) or name == "dataset_dict.json":
                continue
            if not os.path.isdir(path):
                self.add_file(path, self.any_name)
            elif not _holds(path, inside):
                self.add_folder(path)

    def add_file(self, path: str, any_name: bool) -> None:
        if why := why_beside(path, os.path.exists) or why_left_out(path, any_name):
            if os.path.realpath(path) not in self.seen:
                self.left_out[path] = why
            return
        self.left_out.pop(path, None)  # `corpus/**` matches a file that its folder has passed over
        if not S_ISREG((status := os.stat(path)).st_mode):  # which raises for a broken link
            raise ValueError(f"{path} is a pipe or device, which cannot be read twice. Save it to a file.")
        if why := _why_not_unpacked(path, self.any_name):
            self.left_out[path] = why
        elif self.is_new(path):
            twin = self.by_stem.setdefault(stem_of(path), path)
            linked = (
                status.st_nlink > 1 and self.by_inode.setdefault((status.st_dev, status.st_ino), path) != path
            )
            if linked or (twin != path and _same_content(path, twin)):
                self.left_out[path] = SAME_CONTENT
            else:
                self.files.append(path)


def _matches(path: str) -> list[str]:
    if os.path.exists(path):
        return [path]
    if "://" in path:
        raise ValueError(f"{path} is not a local path. Download the files, or mount their storage.")
    if matches := sorted(_globbed(path)):
        return matches
    raise FileNotFoundError(f"no file matches {path}")


def _globbed(pattern: str) -> Iterator[str]:
    """`glob.glob`, whose own `**` would follow links round in circles."""
    steps = pattern.replace(os.sep, "/").split("/")
    if "**" not in steps:
        yield from glob.iglob(pattern)
        return
    place = steps.index("**")
    head, tail = "/".join([*steps[:place], ""]), "/".join(steps[place + 1 :] or ["*"])
    waiting, seen = glob.glob(head) if head else [""], set()
    for folder in waiting:
        if (real := os.path.realpath(folder)) not in seen:
            seen.add(real)
            yield from [folder] if folder and steps[-1] == "**" else []
            yield from _globbed(glob.escape(folder) + tail)
            waiting += [
                inner for inner in sorted(glob.glob(f"{glob.escape(folder)}*/")) if not _holds(inner, real)
            ]


def _holds(folder: str, real_path: str) -> bool:
    """Whether `folder`, which then is a link, leads to `real_path` or to a folder above it."""
    return os.path.join(real_path, "").startswith(os.path.join(os.path.realpath(folder), ""))


def _folders_above(path: str) -> tuple[str, str]:
    """Two of them, since an output keeps its work, and its NumPy shards, in folders of their own."""
    folder = os.path.dirname(os.path.normpath(path))
    return folder, os.path.dirname(folder)


def _is_output(folder: str) -> bool:
    """Whether wordsaw wrote the folder. A manifest that cannot be read counts, so that it is reported."""
    if not os.path.isfile(manifest := os.path.join(folder, MANIFEST)):
        return os.path.isdir(os.path.join(folder, UNFINISHED))
    with open(manifest, "rb") as file, suppress(ValueError):
        record = json.load(file)
        return isinstance(record, dict) and "wordsaw" in record
    return True


def _shards(folder: str) -> list[str]:
    shards = checked_shards(folder)
    if any(os.path.isdir(shard) or shard.endswith(".npy") for shard in shards):
        raise ValueError(f"{folder} holds NumPy files, not rows of text. Open ids with EncodedCorpus.")
    own = {MANIFEST, UNFINISHED, SKIPPED, *map(os.path.basename, shards)}
    strays = [name for name in sorted(os.listdir(folder)) if name not in own and not is_hidden(name)]
    warn_of_left_out(dict.fromkeys(strays, "the manifest does not list this"), folder)
    return shards


def _saved_files(folder: str) -> list[str] | None:
    """The files of a folder that `save_to_disk` of Hugging Face datasets wrote, or None for any other."""
    state = os.path.join(folder, "state.json")
    if not os.path.exists(state) or not os.path.exists(os.path.join(folder, "dataset_info.json")):
        return None
    with open(state, "rb") as file, suppress(ValueError, LookupError, TypeError):
        return [os.path.basename(entry["filename"]) for entry in json.load(file)["_data_files"]]
    raise CorpusError(state, None, "it does not list the dataset's files, so it is damaged.")


def _why_not_unpacked(path: str, any_name: bool) -> str | None:
    """Why an archive or a compressed file is left out: it holds no data, or that lies unpacked beside it."""
    plain = without_codec(path)
    if not names_an_archive(path) and not (names_a_codec(path) and os.path.isfile(plain)):
        return None
    with suppress(Exception), open(path, "rb") as file:  # reading the file will name what is wrong with it
        content, twins = decompressed(file, path), [plain]
        if names_an_archive(path):
            inside = members(file, content)
            name, content = next(
                (found for found in inside if not why_not_read(path, found[0], any_name)), ("", b"")
            )
            if not name:
                return "no name in this archive gives a format"
            twins = [os.path.join(home, name) for home in (os.path.dirname(path), os.path.splitext(plain)[0])]
        head = content.read(CHUNK_BYTES)
        for twin in filter(os.path.isfile, twins):
            with open(twin, "rb") as other:
                if head and other.read(CHUNK_BYTES) == head:
                    return "its content lies unpacked beside it"
    return None


def _same_content(path: str, twin: str) -> bool:
    with suppress(Exception), open(path, "rb") as file, open(twin, "rb") as other:  # reading names any fault
        pairs = zip_longest(chunks_of(decompressed(file, path)), chunks_of(decompressed(other, twin)))
        return all(ours == theirs for ours, theirs in pairs)
    return False


def why_not_read(archive: str, member: str, any_name: bool) -> str | None:
    """`why_left_out` for a member of an archive. One without an ending has the format of `a.csv.zip`."""
    if any(map(is_hidden, set(member.split("/")) - {".."})):
        return HIDDEN
    if os.path.basename(member) in (SKIPPED, "state.json"):
        return "this describes the data"
    return why_left_out(member, any_name or bool(format_by_name(archive) and not endings(member)))
