"""`--engine ray`, on a real Ray with two workers that listens on loopback alone."""

import gzip
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

import psutil
import pytest

from tests.datasets.samples import contents, sentences, write
from tests.models.tiny import embedder_folder
from wordsaw.datasets.shards.cluster import connected
from wordsaw.datasets.shards.ids import EncodeWork

pytestmark = [
    pytest.mark.slow,
    pytest.mark.unsanitized,
    pytest.mark.skipif(sys.platform == "win32", reason="not tried there"),
]


@pytest.fixture(scope="module")
def ray():
    with connected(None, 2) as module:
        yield module


def writers(folder):
    """The processes that this one started and that are writing a shard of `folder`."""
    found = []
    for process in psutil.Process().children(recursive=True):
        try:
            if any(file.path.startswith(f"{folder}/_unfinished/.part-") for file in process.open_files()):
                found.append(process)
        except psutil.Error:
            continue
    return found


def test_a_command_joins_and_writes_the_same_bytes_though_a_worker_is_killed(
    ray, command, encode, vocabulary, tmp_path
):
    packed = gzip.compress("".join(f"{text}\n" for text in sentences(2000)).encode())
    for name in ("a", "b"):
        (tmp_path / f"{name}.txt.gz").write_bytes(packed * 200)
    line = [f"{tmp_path}/*.gz", write(tmp_path / "c.csv", sentences(50)), "--shard-size", "100kB"]
    options = [
        "-m",
        vocabulary,
        "-o",
        tmp_path / "out",
        "--ray-address",
        ray.get_runtime_context().gcs_address,
    ]
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(command, "encode", *line, *options)
        while not (
            any((tmp_path / "out").glob("_unfinished/*.shard")) and (victims := writers(tmp_path / "out"))
        ):
            assert not run.done(), run.result()
            time.sleep(0.005)
        victims[0].kill()
        assert run.result().stdout.startswith("800,050 rows"), run.result().stderr
    encode(*line, to="local")
    assert contents(tmp_path / "out") == contents(tmp_path / "local")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_broken_line_is_named_as_without_ray(ray, encode, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{')
    with pytest.raises(ValueError, match=r"^[^ ]*a\.jsonl, line 2: broken JSON"):
        encode(path, "--engine", "ray")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_task_that_always_kills_its_worker_is_given_up(ray, encode, tmp_path, monkeypatch):
    class Deadly(EncodeWork):
        def start(self, rows, keep):
            with open(tmp_path / "tries", "a") as file:
                file.write("x")
            os._exit(1)

    monkeypatch.setattr("wordsaw.cli.commands.encode.EncodeWork", Deadly)
    with pytest.raises(RuntimeError, match=r"at most 4 times: .*died.* begins in \S*a\.txt"):
        encode(write(tmp_path / "a.txt", ["a"]), "--engine", "ray")
    assert (tmp_path / "tries").read_text() == "xxxx"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_vectors_and_skipped_rows_are_the_same_as_without_ray(ray, job, tmp_path):
    model, path = embedder_folder(tmp_path / "model"), write(tmp_path / "a.jsonl", sentences(100))
    path.write_bytes(path.read_bytes() + b"{")
    for engine in ("ray", "local"):
        line = [path, "--chunk", 20, "--skip-bad-rows", "--engine", engine, "--threads", 1]
        assert job("embed", model, line, engine)["skipped_rows"] == 1
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")


def test_a_local_ray_keeps_to_this_machine(ray):
    processes = psutil.Process().children(recursive=True)
    ends = []
    for process in filter(psutil.Process.is_running, processes):
        try:
            assert not any(part.endswith("dashboard.py") for part in process.cmdline())
            ends += [ip_address(end.ip) for link in process.net_connections() for end in link[3:5] if end]
        except psutil.Error:
            continue
    assert ends
    assert all((getattr(end, "ipv4_mapped", None) or end).is_loopback for end in ends)
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
