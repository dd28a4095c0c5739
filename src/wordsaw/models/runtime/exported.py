"""A network from an ONNX file that someone else exported."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from wordsaw.models.runtime.batching import BatchLimits, Feed, Floats, Request
from wordsaw.models.runtime.network import Network, Program
from wordsaw.models.runtime.session import Outputs, Session, open_file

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
#: The usual names of outputs. One that a head does not ask for belongs to another head.
KNOWN_OUTPUTS = {"logits", "start_logits", "end_logits", "last_hidden_state", "token_embeddings"}


class ExportedHead(NamedTuple):
    """What the export of a model with some head gives."""

    task: str
    outputs: tuple[str, ...]  # their usual names
    axes: tuple[str, ...]  # of each, from "batch", "sequence" and "columns"


class Export(NamedTuple):
    """An ONNX file, and what its config.json says of it."""

    path: str
    data_files: Mapping[str, str]
    positions: int
    first_position: int
    vocabulary: int | None


class ExportedProgram:
    """Feeds the inputs that the file declares, in their types, and keeps to its fixed sizes if it has any."""

    def __init__(self, export: Export, head: ExportedHead, device: str, threads: int) -> None:
        self.export, self.head = export, head
        try:
            self.session: Session = open_file(export.path, export.data_files, device, threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise ValueError(f"{export.path} is damaged or cannot be run: {error}") from None
        declared = self.session.native.get_inputs()
        self.inputs = {item.name: self._describe(item, alone=len(declared) == 1) for item in declared}
        shapes = {role: item.shape for item, (role, _) in zip(declared, self.inputs.values(), strict=True)}
        if "ids" not in shapes:
            raise ValueError(
                f"{export.path} takes no input_ids. Export it with that name for its first input."
            )
        self.fixed_rows, self.fixed_length = (n if type(n) is int and n > 0 else None for n in shapes["ids"])
        self.masked = "mask" in shapes
        if self.fixed_length and not self.masked:
            raise ValueError(
                f"{export.path} takes exactly {self.fixed_length} tokens and no attention_mask, so padding "
                "would change its results. Export it with a dynamic sequence axis."
            )
        self.session.outputs = self._choose_outputs()

    def _describe(self, item: Any, alone: bool) -> tuple[str, str]:
        role = "ids" if alone else ROLES.get(item.name.removesuffix(":0"))
        if role is None or item.type not in DTYPES or len(item.shape) != 2:
            raise ValueError(
                f"{self.export.path} takes an input that wordsaw cannot supply: {item.name}, {item.type} of "
                f"shape {item.shape}. Export it with [batch, sequence] inputs named from: {', '.join(ROLES)}."
            )
        return role, DTYPES[item.type]

    def _choose_outputs(self) -> list[str]:
        names, usual = self.session.outputs, self.head.outputs
        if set(usual) <= set(names):
            return list(usual)
        # sentence-transformers has a name of its own for the hidden states.
        renamed = [name.replace("token_embeddings", "last_hidden_state") for name in names[: len(usual)]]
        if len(renamed) < len(usual) or set(renamed) & KNOWN_OUTPUTS - set(usual):
            raise self.no_head(f"its outputs are {', '.join(names)}")
        return names[: len(usual)]

    def no_head(self, reason: str) -> ValueError:
        return ValueError(
            f"{self.export.path} has no {self.head.task} head: {reason}. Export a model trained for that."
        )

    def _shape(self, batch: list[Request]) -> tuple[int, int]:
        return self.fixed_rows or len(batch), self.fixed_length or len(batch[0].ids)

    def feed(self, batch: list[Request]) -> Feed:
        shape = self._shape(batch)
        values = {role: np.zeros(shape, np.int64) for role in ("ids", "mask", "types")}
        values["positions"] = np.broadcast_to(np.arange(shape[1]) + self.export.first_position, shape)
        for row, request in enumerate(batch):
            real = row, slice(len(request.ids))
            values["ids"][real], values["mask"][real], values["types"][real] = request.ids, 1, request.types
        return {name: values[role].astype(dtype, order="C") for name, (role, dtype) in self.inputs.items()}

    def rows(self, batch: list[Request], outputs: Outputs) -> Floats:
        shape, axes = self._shape(batch), self.head.axes
        known = shape if "sequence" in axes else shape[:1]
        if any(output.ndim != len(axes) or output.shape[: len(known)] != known for output in outputs):
            raise self.no_head(f"it gives the shape {outputs[0].shape} for ids of the shape {shape}")
        values = outputs[0] if "columns" in axes else np.stack(outputs, axis=-1)
        values = values if "sequence" in axes else values[:, None]
        return np.concatenate(
            [values[n, request.wanted] for n, request in enumerate(batch)], dtype=np.float32
        )

    def try_id(self, id: int) -> Floats:
        """The row of results for a short sequence of `id`."""
        ids = np.full(min(3, self.fixed_length or 3), id, np.int32)
        batch = [Request(ids, np.zeros_like(ids), np.arange(1), None)]
        try:
            outputs = self.session.run(self.feed(batch))
        except Exception as error:
            raise ValueError(f"{self.export.path} is damaged or cannot be run: {error}") from None
        return self.rows(batch, outputs)


class ExportedNetwork(Network):
    def __init__(self, export: Export, head: ExportedHead, device: str, threads: int) -> None:
        super().__init__(export.path, [export.path, *export.data_files.values()], device, threads)
        self._export, self._head = export, head
        self._program = program = ExportedProgram(export, head, device, threads)
        self._rows, self._padding = program.fixed_rows or (program.fixed_length and 1), program.masked
        self.positions, self.vocabulary = program.fixed_length or export.positions, export.vocabulary
        self.columns = program.try_id(0).shape[1]

    def _suited(self, tokens: int) -> Program:
        return self._program or ExportedProgram(self._export, self._head, self.device, self.threads)

    def _limits(self) -> BatchLimits:
        limits = super()._limits()
        return limits._replace(rows=self._rows, waste=limits.waste if self._padding else 0)

    def run(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Floats]]:
        try:
            yield from super().run(requests)
        except Exception as error:
            if not type(error).__module__.startswith("onnxruntime"):
                raise
            raise ValueError(f"{self.name} failed on a batch: {error}") from None

    def accepts(self, id: int) -> bool:
        if self.vocabulary is not None:
            return super().accepts(id)
        # Only the CPU refuses an id beyond the table. CUDA gives zeros for it.
        on_cpu = (
            self._program if self.device == "cpu" else ExportedProgram(self._export, self._head, "cpu", 1)
        )
        assert isinstance(on_cpu, ExportedProgram)
        try:
            on_cpu.try_id(id)
        except ValueError:
            return False
        return True
