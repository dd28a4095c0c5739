"""Writes docs/benchmarks.md and its charts from the stored results."""

from pathlib import Path
from statistics import median

from benchmarks.harness import charts
from benchmarks.harness.cell import Cell, areas
from benchmarks.harness.corpora import SOURCES
from benchmarks.harness.results import Result

DOCS = Path(__file__).parents[2] / "docs"
TEMPLATE = Path(__file__).with_name("page.md")
HEADER = "| Work | wordsaw | Best peer | Ratio | Other peers |\n|---|---:|---|---:|---|"

#: The rows that open the page, losses among them, under names that need no section round them.
HEADLINES = {
    "tokenizer: `encode_batch`, English": "BERT's ids, English",
    "tokenizer: `encode_batch`, Chinese": "BERT's ids, Chinese",
    "tokenizer: `encode`, a short line": "BERT's ids, one short string",
    "subwords: RoBERTa, English": "RoBERTa's ids, English",
    "subwords: XLM-R, many languages": "XLM-R's ids, many languages",
    "batches: Windows with offsets as NumPy": "Windows with offsets",
    "tags: `tag_batch`, paragraphs": "Chinese words with their parts of speech",
    "vocabularies: `Tokenizer.train`, English, 8,000 entries": "Training a vocabulary",
    "encoded_corpora: Masked batches, English, from Parquet": "Shuffled, masked batches",
    "search: `Embedder`, float32, 32 paragraphs, against the defaults": "Embeddings, against defaults",
    "search: `Embedder`, float32, a query, against tuned peers": "One query, float32, against tuned float32",
    "search: `Embedder`, int8, a query, against tuned peers": "One query, int8, against tuned int8",
}

Sections = dict[str, list[tuple[Cell, Result]]]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def engine_figure(result: Result, engine: str) -> str:
    share = result.differing.get(engine)
    differs = f" (differs on {number(100 * share)}%)" if share else ""
    return f"{engine} {number(result.figure(engine))}{differs}"


def ratio(result: Result) -> str:
    ratios = result.ratios()
    places = 0 if median(ratios) >= 20 else 1 if median(ratios) >= 1.95 else 2
    middle, least, most = (f"{value:,.{places}f}" for value in (median(ratios), min(ratios), max(ratios)))
    return f"{middle}x ({least}–{most})"


def table_row(name: str, result: Result) -> str:
    best, *others = [engine_figure(result, peer) for peer in result.peers] or [""]
    ours = f"{number(result.figure(result.ours))} {result.unit}"
    columns = [name, ours, best, ratio(result) if best else "", ", ".join(others)]
    return "| " + " | ".join(column.replace("|", "\\|") for column in columns) + " |"


def measured_sections(results: dict[str, Result]) -> Sections:
    """Under each area's docstring, its cells that have been measured."""
    sections = {
        area.__doc__: [
            (cell, results[key]) for cell in area.CELLS if (key := f"{name}: {cell.name}") in results
        ]
        for name, area in areas().items()
    }
    return {text: rows for text, rows in sections.items() if rows}


def title_of(docstring: str) -> str:
    return docstring.partition("\n")[0].rstrip(".")


def section(docstring: str, rows: list[tuple[Cell, Result]]) -> str:
    table = "\n".join([HEADER, *(table_row(cell.name, result) for cell, result in rows)])
    parts = [f"## {title_of(docstring)}", docstring.partition("\n")[2].strip(), table]
    return "\n\n".join(filter(None, parts))


def page(stored: dict[str, Result]) -> str:
    sections = measured_sections(stored)
    headlines = [table_row(name, stored[key]) for key, name in HEADLINES.items() if key in stored]
    results = [result for rows in sections.values() for _, result in rows]
    versions = {version for result in results for version in result.versions}
    return TEMPLATE.read_text(encoding="utf-8").format(
        headlines="\n".join([HEADER, *headlines]),
        sections="\n\n".join(section(*item) for item in sections.items()),
        machines="; ".join(sorted({result.machine for result in results})),
        days=", ".join(sorted({result.day for result in results})),
        versions=", ".join(sorted(filter(None, versions), key=str.lower)),
        corpora="\n".join(f"| {name} | {source.__doc__} |" for name, source in SOURCES.items()),
    )


def write_docs(results: dict[str, Result]) -> None:
    sections = measured_sections(results)
    (DOCS / "images").mkdir(parents=True, exist_ok=True)
    (DOCS / "benchmarks.md").write_text(page(results), encoding="utf-8")
    headlines = {
        cell.headline: result for rows in sections.values() for cell, result in rows if cell.headline
    }
    charts.draw_speeds(headlines, DOCS / "images" / "speed.svg")
    ratios = {
        title_of(text): [median(result.ratios()) for _, result in rows if result.peers]
        for text, rows in sections.items()
    }
    charts.draw_ratios(ratios, DOCS / "images" / "ratios.svg")
