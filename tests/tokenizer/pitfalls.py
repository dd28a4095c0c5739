"""Runs the cases in pitfalls.jsonl, on `Tokenizer` or on anything else with transformers' interface.

The expected values come from transformers 5.27.1 on tokenizers 0.23.3, unless `why` says that a case departs.
"""

import builtins
import json
import multiprocessing
import pickle
import shutil
import threading
import warnings
from pathlib import Path

import pytest

from tests.tokenizer.hub import model_folder
from wordsaw import AddedToken

CASES = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines()]
MARKED = [pytest.param(case, marks=() if "vocab_txt" in case["setup"] else pytest.mark.hub) for case in CASES]
each_case = pytest.mark.parametrize("case", MARKED, ids=lambda case: f"{case['id']}-{case['kind']}")


def check(case, load, scratch):
    """`load` is a `from_pretrained`, and `scratch` an empty folder."""
    expected = case["expected"]
    if "error" in expected:
        with pytest.raises(getattr(builtins, expected["error"])):
            run(case, prepare(case, load, scratch))
        return
    scenario = SCENARIOS[case["setup"].get("scenario")]
    assert scenario(case, prepare(case, load, scratch)) == expected


def prepare(case, load, scratch):
    setup = case["setup"]
    if "vocab_txt" in setup:
        (scratch / "vocab.txt").write_bytes(setup["vocab_txt"].encode())
        (scratch / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    else:
        shutil.copytree(model_folder(case["model"]), scratch, dirs_exist_ok=True)
    if "normalizer" in setup:
        pipeline = json.loads((scratch / "tokenizer.json").read_bytes())
        pipeline["normalizer"] |= setup["normalizer"]
        (scratch / "tokenizer.json").write_text(json.dumps(pipeline))
    if "tokenizer_config" in setup:
        (scratch / "tokenizer_config.json").write_text(json.dumps(setup["tokenizer_config"]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* disagree on ")
        tokenizer = load(scratch, **setup.get("load", {}))
    tokenizer.add_tokens([t if isinstance(t, str) else AddedToken(**t) for t in setup.get("add_tokens", [])])
    tokenizer.add_special_tokens(setup.get("add_special_tokens", {}))
    return tokenizer


def run(case, tokenizer):
    given, options = case["input"], case["options"]
    if "ids" in given:
        return {"text": tokenizer.decode(given["ids"], **options)}
    text = given["text"] * given["repeat"] + given.get("suffix", "") if "repeat" in given else given["text"]
    batch = tokenizer(text, given.get("text_pair"), **options)
    found = {key: batch[key] for key in case["expected"] if key in batch}
    if "word_ids" in case["expected"]:
        ids = batch["input_ids"]
        several = ids and isinstance(ids[0], list)
        found["word_ids"] = [batch.word_ids(row) for row in range(len(ids))] if several else batch.word_ids()
    return json.loads(json.dumps(found))  # spans become lists


def run_among_threads(case, tokenizer):
    done = threading.Event()

    def disturb(options):
        while not done.wait(0.0001):
            tokenizer(case["input"]["text"], **options)

    others = [threading.Thread(target=disturb, args=[options]) for options in case["setup"]["other_options"]]
    for other in others:
        other.start()
    try:
        results = [run(case, tokenizer) for _ in range(500)]
    finally:
        done.set()
        for other in others:
            other.join()
    return next((result for result in results if result != results[0]), results[0])


def run_after_fork(case, tokenizer):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this platform cannot fork")
    tokenizer(case["input"]["text"] * 20_000)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(run(case, tokenizer)), daemon=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        child.start()
    return results.get(timeout=120)


SCENARIOS = {
    None: run,
    "threads": run_among_threads,
    "fork": run_after_fork,
    "pickle": lambda case, tokenizer: run(case, pickle.loads(pickle.dumps(tokenizer))),
}
