"""Pickles of wordsaw 0.1.0 name modules of this package. Importing it lets them open."""

import sys
from importlib import import_module

HOMES = {
    "basic": "tokenizer.basic",
    "batch": "batches.batch",
    "batching": "batches",
    "batching._kernel": "batches._kernel",
    "batching.encodings": "batches.encodings",
    "batching.options": "batches.options",
    "batching.outputs": "batches.outputs",
    "settings": "scanner.settings",
    "state": "scanner.state",
    "tokenizer": "tokenizer.tokenizer",
}
sys.modules.update({f"{__name__}.{old}": import_module(f"wordsaw.{new}") for old, new in HOMES.items()})
