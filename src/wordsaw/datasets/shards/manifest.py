"""The record of a finished output folder, and the check that the folder still agrees with it."""

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: What a job keeps in its folder beside the shards.
MANIFEST, UNFINISHED, SKIPPED = "_manifest.json", "_unfinished", "_skipped.jsonl"
#: The `format` of a manifest, for `wordsaw encode` and for `wordsaw embed`.
IDS, VECTORS = "wordsaw-ids", "wordsaw-vectors"
#: Rises when a reader of the output would otherwise go wrong.
FORMAT_VERSION = 1
#: What file managers and file systems leave in any folder.
HARMLESS = (".DS_Store", "lost+found", "Thumbs.db")


class Receipt(NamedTuple):
    """A shard's entry in the manifest. The fields with defaults came after 0.1.0."""

    name: str
    rows: int
    null_rows: int
    tokens: int
    bytes: int
    input_bytes: int  # after decompression
    input_checksum: int
    last_of_task: bool
    columns_checksum: int | None = None
    special_tokens_in_text: int = 0


class TokenizerFacts(NamedTuple):
    """The tokenizer's entry in the manifest: enough to pad and mask without it, but not in 0.1.0."""

    name: str
    fingerprint: str
    tokens: int
    pad_id: int | None
    unknown_id: int | None = None
    mask_id: int | None = None
    special_ids: list[int] | None = None
    padding_side: str = "right"
    token_types: bool | None = None  # whether its model takes `token_type_ids`
    first_position: int = 0

    @classmethod
    def of(cls, tokenizer: "Tokenizer") -> "TokenizerFacts":
        # RoBERTa, XLM-R and MPNet keep position 1 for padding, which is token 1, and count from 2.
        after_padding = tokenizer.pad_token == "<pad>" and tokenizer.pad_token_id == 1
        return cls(
            name=os.path.abspath(name) if os.path.exists(name := tokenizer.name_or_path) else name,
            fingerprint=tokenizer.fingerprint,
            tokens=len(tokenizer),
            pad_id=tokenizer.pad_token_id,
            unknown_id=tokenizer.unk_token_id,
            mask_id=tokenizer.mask_token_id,
            special_ids=sorted(special_tokens_of(tokenizer)),
            padding_side=tokenizer.padding_side,
            token_types="token_type_ids" in tokenizer.model_input_names,
            first_position=2 if after_padding else 0,
        )


def special_tokens_of(tokenizer: "Tokenizer") -> dict[int, str]:
    added = {id: token.content for id, token in tokenizer.added_tokens_decoder.items() if token.special}
    return added | dict(zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True))


def read_record(path: str) -> dict[str, Any]:
    """A manifest, or the plan of an unfinished job, which is a manifest without shards and totals."""
    record: Any = None
    with open(path, "rb") as file, suppress(ValueError):
        record = json.load(file)
    if isinstance(record, dict) and record.get("format") in (IDS, VECTORS):
        if record.get("version") != FORMAT_VERSION:
            raise ValueError(
                f"{path} is in version {record.get('version')} of the format, and this wordsaw reads "
                f"version {FORMAT_VERSION}. Upgrade it."
            )
        if record.keys() >= {"options", "inputs", "tokenizer" if record["format"] == IDS else "model"}:
            return record
    raise ValueError(f"{path} is damaged, or was not written by wordsaw. Choose another folder.")


def receipts_of(manifest: dict[str, Any], folder: str) -> list[Receipt]:
    """The shards that a manifest lists. Fields that a later release has added are passed over."""
    with suppress(LookupError, TypeError):
        receipts = [
            Receipt(**{name: shard[name] for name in Receipt._fields if name in shard})
            for shard in manifest["shards"]
        ]
        plain_names = all(os.path.basename(receipt.name) == receipt.name for receipt in receipts)
        if plain_names and sum(receipt.rows for receipt in receipts) == manifest["rows"]:
            return receipts
    raise ValueError(f"{os.path.join(folder, MANIFEST)} is damaged. Restore it, or make the output again.")


def checked_manifest(folder: str) -> tuple[dict[str, Any], list[Receipt]]:
    """The manifest and its shards, or an error unless the job is finished and no shard has changed."""
    again = "Run the command that made the folder again"
    if not os.path.exists(os.path.join(folder, MANIFEST)):
        if os.path.exists(os.path.join(folder, UNFINISHED)):
            raise ValueError(f"{folder} is unfinished. {again} to complete it.")
        raise FileNotFoundError(f"{folder} is no output of wordsaw: there is no {MANIFEST} in it.")
    manifest = read_record(os.path.join(folder, MANIFEST))
    receipts = receipts_of(manifest, folder)
    for receipt in receipts:
        if not os.path.exists(path := os.path.join(folder, receipt.name)):
            raise ValueError(f"{path} is missing, though the manifest lists it. {again} to restore it.")
        if size_of(path) != receipt.bytes:
            raise ValueError(f"{path} was changed or cut short. Delete it. {again} to restore it.")
    return manifest, receipts


def checked_shards(folder: str) -> list[str]:
    """The paths of a finished output's shards, in order."""
    return [os.path.join(folder, receipt.name) for receipt in checked_manifest(folder)[1]]


def size_of(path: str) -> int:
    if os.path.isdir(path):
        return sum(size_of(os.path.join(path, name)) for name in os.listdir(path) if name not in HARMLESS)
    return os.path.getsize(path)
