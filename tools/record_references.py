"""Records what PyTorch, transformers and sentence-transformers compute with the tests' tiny models.

python -m tools.record_references            write tests/models/data/recorded.json.gz
python -m tools.record_references --check    compare that file with the libraries instead
"""

import gzip
import json
import sys

import pytest

from tests.models import recorded

TESTS = ["-q", "-m", "not hub and not torch and not gpu and not slow", "tests/models"]


def agree(first: object, second: object) -> bool:
    """Whether two results are equal but for the last digits, which depend on the CPU."""
    match first, second:
        case dict(), dict():
            return first.keys() == second.keys() and all(agree(first[key], second[key]) for key in first)
        case list(), list():
            return len(first) == len(second) and all(map(agree, first, second))
        case float(), float():
            return first == pytest.approx(second, abs=5e-6, rel=1e-5)
    return first == second


def without_version(results: dict) -> dict:
    for key, result in results.items():
        if key.startswith("skeleton"):
            result[0].pop("transformers_version", None)
    return dict(sorted(results.items()))


def main() -> None:
    recorded.recording = {}
    failed = pytest.main(TESTS)
    results = without_version(recorded.recording)
    if "--check" in sys.argv:
        sys.exit(failed or (not agree(results, recorded.stored()) and "the recorded results are out of date"))
    recorded.FILE.write_bytes(gzip.compress(json.dumps(results, separators=(",", ":")).encode(), mtime=0))
    sys.exit(failed)


if __name__ == "__main__":
    main()
