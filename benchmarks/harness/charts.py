"""The README's bar chart, and the overview of all ratios."""

from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness.results import Result

OURS, PEERS, LOSS = "#d9590b", ["#4c6785", "#8aa1b8", "#c3cfdb", "#dddddd"], "#222222"


def new_chart(height: float) -> Any:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(8, height), layout="constrained").subplots()
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.invert_yaxis()
    return axes


def save(axes: Any, path: Path) -> None:
    """The same figures give the same file."""
    from matplotlib import rc_context

    with rc_context({"svg.hashsalt": "wordsaw", "svg.fonttype": "none"}):
        axes.figure.savefig(path, metadata={"Date": None})


def draw_speeds(headlines: dict[str, Result], path: Path) -> None:
    axes = new_chart(0.7 * len(headlines) + 0.8)
    engines = list(dict.fromkeys(engine for result in headlines.values() for engine in result.runs))
    thickness = 0.84 / max(1, len(engines))
    for place, (engine, colour) in enumerate(zip(engines, [OURS, *PEERS], strict=False)):
        rows = {row: result for row, result in enumerate(headlines.values()) if engine in result.runs}
        speeds = [result.figure(engine) for result in rows.values()]
        heights = [row - 0.42 + thickness * (place + 0.5) for row in rows]
        bars = axes.barh(heights, speeds, thickness, color=colour, label=engine)
        gains = ["" if place else f"  ({median(result.ratios()):.1f}x)" for result in rows.values()]
        labels = [f"{speed:,.0f}{gain}" for speed, gain in zip(speeds, gains, strict=True)]
        axes.bar_label(bars, labels, padding=3, fontsize=8, fontweight="normal" if place else "bold")
    axes.set_yticks(range(len(headlines)), list(headlines))
    axes.set_xlabel("MB of text per second on one thread (and times the fastest peer)")
    axes.margins(x=0.14, y=0.02)
    axes.figure.legend(loc="outside upper center", ncols=max(1, len(engines)), frameon=False)
    save(axes, path)


def draw_ratios(ratios: dict[str, list[float]], path: Path) -> None:
    axes = new_chart(0.5 * len(ratios) + 0.9)
    for row, values in enumerate(ratios.values()):
        heights = [row + 0.11 * (place % 5 - 2) for place in range(len(values))]
        colours = [OURS if value >= 1 else LOSS for value in values]
        axes.scatter(sorted(values), heights, s=18, c=sorted(colours, key=OURS.__eq__), linewidths=0)
    axes.axvline(1, color=PEERS[0], linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x", color=PEERS[3])
    axes.set_axisbelow(True)
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.set_xlabel("wordsaw against the best peer, one dot for each row of the tables")
    save(axes, path)
