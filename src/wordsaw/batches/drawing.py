"""The rows of a batch as HTML, for notebooks."""

from html import escape

from wordsaw.batches.alignment import Encoding, Encodings

MOST_ROWS, MOST_TOKENS = 10, 512
# Half transparent, so that they suit light and dark themes.
WORD_COLOURS = ("#4c9be840", "#58b36840", "#e8b04c40", "#a878e040")
SPECIAL_COLOUR, UNKNOWN_COLOUR = "#88888830", "#e5484d80"


def batch_html(encodings: Encodings) -> str:
    lines = [
        f'<div style="margin:4px 0">{row_html(row, encodings.unknown_id)}</div>'
        for row in encodings[:MOST_ROWS]
    ]
    if len(encodings) > MOST_ROWS:
        lines.append(f"<div>… and {len(encodings) - MOST_ROWS:,} more rows</div>")
    return f'<div style="font-family:monospace;line-height:1.9">{"".join(lines)}</div>'


def row_html(row: Encoding, unknown_id: int | None) -> str:
    """A box for each token, in one colour for each word. Padding is only counted."""
    fields = zip(row.tokens, row.ids, row.word_ids, row.offsets, row.attention_mask, strict=True)
    shown = [field[:4] for field in fields if field[4]]
    boxes = []
    for token, id, word, (start, end) in shown[:MOST_TOKENS]:
        if word is None:
            boxes.append(box(token, SPECIAL_COLOUR, f"id {id}"))
        else:
            colour = UNKNOWN_COLOUR if id == unknown_id else WORD_COLOURS[word % len(WORD_COLOURS)]
            boxes.append(box(token, colour, f"id {id}, word {word}, characters {start} to {end}"))
    if len(shown) > MOST_TOKENS:
        boxes.append(f"… and {len(shown) - MOST_TOKENS:,} more tokens")
    if len(shown) < len(row):
        boxes.append(box(f"padding × {len(row) - len(shown):,}", SPECIAL_COLOUR, "attention_mask 0"))
    return " ".join(boxes)


def box(token: str, colour: str, title: str) -> str:
    # `bdi` keeps a right-to-left token from moving its neighbours. MathJax leaves the classes' text alone.
    style = f"background:{colour};padding:2px 3px;border-radius:3px;white-space:pre"
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in token)
    return f'<bdi class="tex2jax_ignore mathjax_ignore" style="{style}" title="{title}">{escape(text)}</bdi>'
