"""Work on several threads gives the same rows, stops when asked, and survives `fork` and low memory."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pyarrow as pa
import pytest

from wordsaw import Tokenizer, lower

tok = Tokenizer(["[UNK]", *"0123456789", *(f"##{digit}" for digit in range(10))])
TEXTS = [None if row % 1001 == 7 else f"{row} " * (row % 23) for row in range(30_000)]
TEXTS[12_345] = "1 22 " * 150_000  # longer than a block
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX processes and signals")


@pytest.mark.parametrize("threads", [None, 2, 7])
def test_any_number_of_threads_gives_the_same_rows(threads):
    expected = pa.array(tok.encode_batch(TEXTS, threads=1))
    assert expected[29_999].as_py() == tok.encode(TEXTS[29_999])
    chunked = pa.chunked_array([TEXTS[:5], TEXTS[5:20_000], TEXTS[20_000:]])
    for column in (TEXTS, chunked):
        assert pa.array(tok.encode_batch(column, threads=threads)).equals(expected)
    assert pa.array(tok.words(chunked, threads=threads)).equals(pa.array(tok.words(TEXTS, threads=1)))


@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_bad_row_is_named_whichever_thread_meets_it(threads):
    rows = [b"1 2 3 4 5 6 7 8 9"] * 100_000
    rows[60_001] = rows[99_000] = b"\xff"
    with pytest.raises(ValueError, match="row 60001 "):
        tok.encode_batch(pa.array(rows).view(pa.string()), threads=threads)


@pytest.mark.parametrize(("threads", "error"), [(0, ValueError), (-1, ValueError), (1.5, TypeError)])
def test_an_impossible_number_of_threads_is_refused(threads, error):
    for call, texts in product((tok.encode_batch, tok.count, tok.words, lower), (["1"], pa.array(["1"]))):
        with pytest.raises(error, match="threads must be"):
            call(texts, threads=threads)


def test_callers_on_several_threads_each_get_their_own_rows():
    columns = [TEXTS[start : start + 9000] for start in range(0, 8000, 1000)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda texts: tok.encode_batch(texts, threads=3).buffers(), columns))
    assert results == [tok.encode_batch(texts, threads=1).buffers() for texts in columns]


def output_of(program):
    start = "from wordsaw import Tokenizer\ntok = Tokenizer(['[UNK]', 'a', '##a'])\n"
    done = subprocess.run(
        [sys.executable, "-c", start + textwrap.dedent(program)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_batch_works_at_every_stage_of_pythons_exit():
    program = """
        import atexit, os, threading
        def work(texts=["a aa " * 100] * 4000, tok=tok, write=os.write):
            write(1, b"%d " % len(tok.encode_batch(texts, threads=2)))
        class Last:
            def __del__(self, work=work):
                work()
        last = Last()
        atexit.register(work)
        threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()
    """
    assert output_of(program) == ["4000"] * 3


@posix_only
def test_a_child_forked_during_a_batch_can_use_threads_too():
    program = """
        import os, signal, threading
        texts, stop = ["a aa " * 100] * 4000, threading.Event()
        tok.encode_batch(texts, threads=2)  # Python itself cannot fork while a thread imports a module
        def work():
            while not stop.is_set():
                tok.encode_batch(texts, threads=2)
                tok.add_tokens(f"b{len(tok)}")
        threading.Thread(target=work).start()
        for _ in range(4):
            stop.wait(0.01)
            if not (child := os.fork()):
                signal.alarm(60)
                tok.add_tokens("c")
                os._exit(tok.encode_batch(texts, threads=2)[-1] != tok.encode(texts[0]))
            print(os.waitpid(child, 0)[1])
        stop.set()
    """
    assert output_of(program) == ["0"] * 4


@posix_only
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_a_batch_that_would_take_hours(threads):
    program = f"""
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        texts = ["a " * 5_000_000] * 100_000
        tok.count(["a"])
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            tok.count(texts, threads={threads})
        except KeyboardInterrupt:
            print("stopped", tok.count(texts[:2], threads={threads})[1])
    """
    assert output_of(program) == ["stopped", "5000002"]


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_failed_allocation_leaves_the_tokenizer_usable():
    program = """
        import resource
        text, ids = "." * 30_000_000, [0] * 8_000_000
        tok.encode_batch(["a " * 100] * 9000, threads=2), tok.decode([1]), tok("a")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 40_000_000, -1))
        for call in (
            lambda: tok.encode(text),
            lambda: tok.words(text),
            lambda: tok.encode_batch([text[:100_000]] * 2000, threads=1),
            lambda: tok.encode_batch([text[:100_000]] * 2000, threads=2),
            lambda: tok.decode(ids),
        ):
            try:
                call()
            except MemoryError:
                print(tok.decode(tok.encode_batch(["aa"])[0], True) + tok.decode(tok.encode("a"), True))
    """
    assert output_of(program) == ["aaa"] * 5
