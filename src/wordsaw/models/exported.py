"""A network from an ONNX file that someone else exported."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsaw.models import runtime
from wordsaw.models.architecture import Head
from wordsaw.models.batching import Request
from wordsaw.models.network import Logits, Network

#: What each usual input holds. The second names are those of Google's BERT.
ROLES = {
    "input_ids": "ids",
    "attention_mask": "mask",
    "input_mask": "mask",
    "token_type_ids": "types",
    "segment_ids": "types",
    "position_ids": "positions",
}
DTYPES = {
    "tensor(int64)": "int64",
    "tensor(int32)": "int32",
    "tensor(float)": "float32",
    "tensor(bool)": "bool",
}


class ExportedNetwork(Network):
    """Feeds the inputs that the file declares, in their types, and keeps to its fixed sizes if it has any."""

    def __init__(
        self, path: str, head: Head, device: str, threads: int, positions: int, vocabulary: int | None
    ) -> None:
        super().__init__(path, device, threads)
        self._head = head
        self._prepare(0)
        declared = self._session.get_inputs()
        self._inputs = {item.name: self._describe(item, alone=len(declared) == 1) for item in declared}
        shapes = {role: item.shape for item, (role, _) in zip(declared, self._inputs.values(), strict=True)}
        if "ids" not in shapes:
            raise ValueError(f"{path} takes no input_ids. Export it with input_names=['input_ids', ...].")
        self._rows, self._length = (
            size if type(size) is int and size > 0 else None for size in shapes["ids"]
        )
        self._masked = "mask" in shapes
        if self._length and not self._masked:
            raise ValueError(
                f"{path} takes exactly {self._length} tokens and no attention_mask, so padding would "
                "change its results. Export it with a dynamic sequence axis."
            )
        self._outputs = self._choose_outputs()
        self.positions = self._length or positions
        self.columns = self._try_ids(0).shape[1]
        self.vocabulary = self.columns if head == "fill-mask" else vocabulary

    def _prepare(self, tokens: int) -> None:
        if self._session is None:
            try:
                self._session = runtime.open_file(self.name, self.device, self.threads)
            except ImportError:
                raise
            except Exception as error:  # ONNX Runtime's errors share no narrower class
                raise ValueError(f"{self.name} is damaged or cannot be run: {error}") from None

    def _describe(self, item: Any, alone: bool) -> tuple[str, str]:
        role = "ids" if alone else ROLES.get(item.name.removesuffix(":0"))
        if role is None or item.type not in DTYPES or len(item.shape) != 2:
            raise ValueError(
                f"{self.name} takes an input that wordsaw cannot supply: {item.name}, {item.type} of shape "
                f"{item.shape}. Export it with [batch, sequence] inputs named from: {', '.join(ROLES)}."
            )
        return role, DTYPES[item.type]

    def _choose_outputs(self) -> list[str]:
        ranks = {item.name: len(item.shape) for item in self._session.get_outputs()}
        usual, rank = (["logits"], 3) if self._head == "fill-mask" else (["start_logits", "end_logits"], 2)
        if all(name in ranks for name in usual):
            return usual
        first = list(ranks)[: len(usual)]
        if [ranks[name] for name in first] != [rank] * len(usual) or first == ["last_hidden_state"]:
            raise self._no_head(f"its outputs are {', '.join(ranks)}")
        return first

    def _no_head(self, reason: str) -> ValueError:
        return ValueError(f"{self.name} has no {self._head} head: {reason}. Export a model trained for that.")

    def _try_ids(self, id: int) -> Logits:
        ids = np.full(3, id, np.int32)
        return self._logits(self._session, [Request(ids, np.zeros_like(ids), np.arange(3), None)])

    def accepts(self, id: int) -> bool:
        """Whether the embedding table has a row for `id`."""
        try:
            self._try_ids(id)
        except ValueError:
            return False
        return True

    def _logits(self, session: runtime.Session, batch: list[Request]) -> Logits:
        # Without a mask, only sequences of one length can share a run.
        groups = [
            list(group) for _, group in groupby(batch, lambda request: self._masked or len(request.ids))
        ]
        step = self._rows or (1 if self._length else len(batch))
        parts = [group[first : first + step] for group in groups for first in range(0, len(group), step)]
        return np.concatenate([rows for part in parts for rows in self._run(session, part)], dtype=np.float32)

    def _run(self, session: runtime.Session, batch: list[Request]) -> list[NDArray[Any]]:
        shape = (self._rows or len(batch), self._length or len(batch[-1].ids))
        values = {role: np.zeros(shape, np.int64) for role in ("ids", "mask", "types")}
        values["positions"] = np.broadcast_to(np.arange(shape[1]), shape)
        for row, request in enumerate(batch):
            real = row, slice(len(request.ids))
            values["ids"][real], values["mask"][real], values["types"][real] = request.ids, 1, request.types
        feed = {name: values[role].astype(dtype, order="C") for name, (role, dtype) in self._inputs.items()}
        try:
            outputs = session.run(self._outputs, feed)
        except Exception as error:
            raise ValueError(f"{self.name} failed on a batch of the shape {shape}: {error}") from None
        logits = outputs[0] if self._head == "fill-mask" else np.stack(outputs, axis=-1)
        if logits.ndim != 3 or logits.shape[:2] != shape:
            raise self._no_head(f"it gives the shape {outputs[0].shape} for ids of the shape {shape}")
        return [logits[row, request.wanted] for row, request in enumerate(batch)]
