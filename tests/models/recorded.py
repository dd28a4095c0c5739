"""Results of PyTorch, transformers and sentence-transformers, kept so that the tests need none of them.

`python -m tools.record_references` runs the tests with the real libraries, and writes data/recorded.json.gz.
"""

import gzip
import json
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path

FILE = Path(__file__).parent / "data" / "recorded.json.gz"
#: While recording, a dict that takes each result.
recording = None


@cache
def stored():
    return json.loads(gzip.decompress(FILE.read_bytes()))


def recorded(reference):
    """`reference` gives what JSON can hold, and the `repr` of its arguments says all that decides it."""

    @wraps(reference)
    def replay(*arguments, **options):
        key = f"{reference.__name__} {sha256(repr((arguments, options)).encode()).hexdigest()[:12]}"
        if recording is None:
            assert key in stored(), "this case is new. Run: python -m tools.record_references"
            return stored()[key]
        if key not in recording:
            exact = json.dumps(reference(*arguments, **options), default=lambda value: value.tolist())
            recording[key] = json.loads(exact, parse_float=lambda digits: float(f"{float(digits):.7g}"))
        return recording[key]

    return replay
