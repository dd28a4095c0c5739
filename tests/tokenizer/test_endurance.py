"""A tokenizer stays right when it is shared, small however long it runs, and quick on awkward text."""

import faulthandler
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.tokenizer.folders import WORDS
from wordsaw import AddedToken, Tokenizer


def test_eight_threads_encode_while_others_add_tokens_and_change_the_list():
    tok, done = Tokenizer(WORDS), threading.Event()
    unit = "saws! 中国 "
    texts = [unit * 300 for _ in range(120)]
    ids, pieces, text = tok.encode(texts[0]), tok.tokenize(texts[0]), tok.decode(tok.encode(texts[0]))

    def use():
        while True:
            assert all(row == ids for row in tok.encode_batch(texts, threads=2).to_list())
            assert (tok.encode(texts[0]), tok.tokenize(texts[0]), tok.decode(ids)) == (ids, pieces, text)
            if done.is_set():
                return

    def change(name):
        for number in range(20):
            tok.add_tokens(f"<{name}{number}>")
            texts[:] = [unit * 300 for _ in range(100 + number)]  # frees the old ones

    with ThreadPoolExecutor(10) as pool:
        users = [pool.submit(use) for _ in range(8)]
        try:
            list(pool.map(change, "ab"))
        finally:
            done.set()
        for user in users:
            user.result()
    assert sorted(tok.get_vocab().values()) == list(range(len(WORDS) + 40))


MEMORY_PROGRAM = """
import ctypes, resource, wordsaw
def resident():
    ctypes.CDLL(None).malloc_trim(0)  # the C library keeps some of what has been freed
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
tok = wordsaw.Tokenizer(["[UNK]", *"0123456789", *(f"##{digit}" for digit in range(10))])
def work(numbers):
    for number in numbers:
        tok.decode(tok.encode(f"{number} é{number}"))
        if number % 20 == 0:
            tok.tokenize("12"), tok.words("12"), tok.count(["12"]), tok.batch_decode(tok.encode_batch(["1"]))
        if number % 5000 == 0:
            tok.add_tokens([wordsaw.AddedToken("x", lstrip=number % 10000 == 0)])
work(range(50_000))
before = resident()
work(range(50_000, 300_000))
tok.encode("k" * 20_000_000), tok.count([" " * 20_000_000]), tok.encode(". " * 5_000_000)
print(resident() - before)
"""


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_memory_stays_flat_over_many_calls_and_after_huge_ones():
    assert int(subprocess.check_output([sys.executable, "-c", MEMORY_PROGRAM])) < 4_000_000


@pytest.mark.parametrize(
    ("unit", "tokens_per_unit", "tokens_in_all"),
    [
        ("s", 0, 1),
        ("\u0301", 0, 0),
        ("\u1b44\u0301", 0, 1),
        ("\u200b", 0, 0),
        (" ", 0, 0),
        ("[MAS", 2, 0),
        ("<e", 2, 0),
    ],
    ids=ascii,
)
def test_a_million_repeats_do_not_take_quadratic_time(unit, tokens_per_unit, tokens_in_all, request):
    """Quadratic time would be hours. No Python code runs meanwhile, so only the watchdog can end that."""
    faulthandler.dump_traceback_later(300, exit=True, file=sys.__stderr__)
    request.addfinalizer(faulthandler.cancel_dump_traceback_later)
    tok, repeats = Tokenizer(WORDS), 1_000_000
    tok.add_tokens(
        [AddedToken("<e1>", lstrip=True, rstrip=True), AddedToken("<e2>", lstrip=True, special=True)]
    )
    expected = tokens_per_unit * repeats + tokens_in_all
    assert tok.count([unit * repeats], add_special_tokens=False)[0] == expected
    tok.truncation_side = "left"
    assert len(tok.encode_batch([unit * repeats], False, max_length=5)[0]) == min(5, expected)
