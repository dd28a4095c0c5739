"""Finds a model's files in a folder, beside a file, or on the Hugging Face Hub, and reads them."""

import os
from typing import Any

#: The options of `from_pretrained` that say where the files are.
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


class ModelFiles:
    """The files of one model. `file` is the path that was given, if that names a file."""

    def __init__(self, name_or_path: "str | os.PathLike[str]", subfolder: str | None = None, **hub: Any):
        self.name = os.fspath(name_or_path)
        self.file: str | None = None
        self.folder: str | None = None
        self._subfolder, self._hub = subfolder or "", hub
        self._found: dict[str, str | None] = {}
        path = os.path.expanduser(self.name)
        if os.path.isdir(path):
            self.folder = os.path.join(path, self._subfolder)
        elif os.path.exists(path):
            self.file, self.folder = path, os.path.dirname(path)
        elif not isinstance(name_or_path, str) or not _could_be_on_hub(path):
            raise FileNotFoundError(f"there is no file or folder {self.name!r}")

    def find(self, name: str) -> str | None:
        """The local path of the model's file `name`, or None if it has no such file."""
        if name not in self._found:
            if self.folder is None:
                self._found[name] = self._download(name)
            else:
                path = os.path.join(self.folder, name)
                self._found[name] = path if os.path.lexists(path) else None  # a broken link is an error
        return self._found[name]

    def json(self, name: str) -> dict[str, Any]:
        """The object in the model's file `name`, which is empty if it has no such file."""
        path = self.find(name)
        return read_json(path) if path else {}

    def _download(self, name: str) -> str | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        name = f"{self._subfolder}/{name}" if self._subfolder else name
        pinned = any(self._found.values())
        if pinned and not self._hub.get("force_download") and self._known_absent(name):
            return None
        try:
            path: str = hub.hf_hub_download(self.name, name, **self._hub)
        except errors.LocalEntryNotFoundError as error:
            # A mirror answers a missing file with a bare 404, which the library takes for an outage.
            if _status(error.__cause__) == 404 or self.offline or self._known_absent(name):
                return None
            # To go on without the file could change the ids.
            raise OSError(
                f"cannot fetch {name} of {self.name!r} from the Hub{_status_note(error.__cause__)}, and it "
                "is not in the cache. Check the name and the connection, or set HF_HUB_OFFLINE=1 to "
                "use only cached files."
            ) from error
        except errors.EntryNotFoundError:
            return None
        except errors.HfHubHTTPError as error:
            raise OSError(
                f"{self.name!r} is no local file or folder, and the Hub refused it"
                f"{_status_note(error)}: {error}"
            ) from error
        # The other files come from the same commit, which also spares a request for each cached one.
        self._hub["revision"] = os.path.basename(os.path.normpath(path[: -len(name)]))
        return path

    @property
    def offline(self) -> bool:
        """Whether the files are on the Hub but only its cache may be read."""
        if self.folder is not None:
            return False
        from huggingface_hub import constants

        return bool(self._hub.get("local_files_only") or constants.HF_HUB_OFFLINE)

    def _known_absent(self, name: str) -> bool:
        import huggingface_hub as hub

        cached = hub.try_to_load_from_cache(
            self.name, name, self._hub.get("cache_dir"), self._hub.get("revision")
        )
        return cached is not None and not isinstance(cached, str)


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _status_note(error: BaseException | None) -> str:
    status = _status(error)
    if status in (401, 403):
        return f" (HTTP {status}: if the model is private or gated, log in or set HF_TOKEN)"
    return f" (HTTP {status})" if status else ""


def _could_be_on_hub(name: str) -> bool:
    parts = name.split("/")
    plain = all(part[:1] not in ("", ".") and not set(part) & set(" \\:~") for part in parts)
    return plain and len(parts) <= 2 and not name.endswith((".json", ".txt", ".onnx"))


def read_bytes(path: str) -> bytes:
    """The content of a file, without a byte order mark."""
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"version https://git-lfs"):
        raise ValueError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return data.removeprefix(b"\xef\xbb\xbf")


def decoded(data: bytes, path: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path} is not UTF-8 text (line {line}). Save it as UTF-8.") from None


def read_text(path: str) -> str:
    return decoded(read_bytes(path), path)


def read_json(path: str) -> dict[str, Any]:
    return parsed_json(read_bytes(path), path)


def parsed_json(data: bytes, path: str) -> dict[str, Any]:
    import json

    text = decoded(data, path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise ValueError(f"{path} must hold a JSON object, not {type(content).__name__}")
    return content
