"""A cell's figures, and the file that keeps them."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from statistics import median

STORED = Path(__file__).parents[1] / "results.json"


def this_cpu() -> str:
    """A virtual machine often hides the model's name, so its numbers and its last cache are given too."""
    details = Path("/proc/cpuinfo")
    facts = (
        dict(re.findall(r"^(.+?)\s*: (.*)", details.read_text(), re.MULTILINE)) if details.exists() else {}
    )
    if "model name" not in facts or "cpu family" not in facts:
        return platform.processor() or platform.machine()
    level_3 = Path("/sys/devices/system/cpu/cpu0/cache/index3/size")
    cache = f", {int(level_3.read_text().strip().rstrip('K')) // 1024} MB of L3" if level_3.exists() else ""
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}{cache})"


def this_machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{this_cpu()}, {os.cpu_count()} cores, {system}, Python {platform.python_version()}"


@dataclass
class Result:
    unit: str
    #: Each engine's figure in each run, wordsaw first.
    runs: dict[str, list[float]]
    #: For each peer whose output was not wordsaw's, the share of rows.
    differing: dict[str, float] = field(default_factory=dict)
    versions: list[str] = field(default_factory=list)
    machine: str = field(default_factory=this_machine)
    day: str = field(default_factory=lambda: date.today().isoformat())

    @property
    def more_is_better(self) -> bool:
        return self.unit.endswith("/s") or self.unit == "%"

    @property
    def ours(self) -> str:
        return next(iter(self.runs))

    @property
    def peers(self) -> list[str]:
        """The best first. One whose output mostly differs does another job, and comes last."""
        ranked = sorted(list(self.runs)[1:], key=self.figure, reverse=self.more_is_better)
        return sorted(ranked, key=lambda peer: self.differing.get(peer, 0) > 0.5)

    def figure(self, engine: str) -> float:
        return median(self.runs[engine])

    def ratios(self) -> list[float]:
        """How many times better wordsaw was than the best peer, in each run."""
        pairs = zip(self.runs[self.ours], self.runs[self.peers[0]], strict=True) if self.peers else ()
        return [ours / theirs if self.more_is_better else theirs / ours for ours, theirs in pairs]


def read_results(path: Path = STORED) -> dict[str, Result]:
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {name: Result(**fields) for name, fields in stored.items()}


def write_results(results: dict[str, Result], path: Path = STORED) -> None:
    """One line per cell, so that a change shows which cells were measured again."""
    lines = [json.dumps({name: asdict(result)}, ensure_ascii=False)[1:-1] for name, result in results.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
