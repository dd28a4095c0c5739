"""Distributed training: each row goes to one rank, and all ranks get as many batches."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.datasets.samples import VOCAB, write
from wordsaw import TextDataset


@pytest.fixture
def rows(tmp_path, small_blocks):
    return TextDataset(write(tmp_path / "a.txt", range(200)))


def shares(rows, ranks, *options):
    return [[batch["text"] for batch in rows.batch(*options, shard=(ranks, rank))] for rank in range(ranks)]


@pytest.mark.parametrize(("ranks", "size"), [(2, 32), (3, 2), (4, 5)])
def test_every_row_comes_once_in_as_many_batches_for_each_rank(rows, ranks, size):
    whole = ranks * size
    for count in (0, ranks, whole - 1, whole, whole + 1, whole + ranks, 2 * whole + ranks - 1, 200):
        found = shares(rows.take(count).map(int), ranks, size)
        assert [len(batches) for batches in found] == [-(-count // whole)] * ranks
        assert sorted(row for batches in found for batch in batches for row in batch) == list(range(count))
        assert all(0 < len(batch) <= size for batches in found for batch in batches)
        full = shares(rows.take(count), ranks, size, True)
        assert [list(map(len, batches)) for batches in full] == [[size] * (count // whole)] * ranks


def test_what_cannot_be_shared_evenly_is_refused_on_every_rank(rows):
    for rank in range(3):
        with pytest.raises(ValueError, match="3 ranks need a row each, and the dataset has 2"):
            list(rows.take(2).batch(4, shard=(3, rank)))
    with pytest.raises(ValueError, match="drop_remainder=True"):
        rows.batch(1, shard=(2, 0))


def test_a_rank_maps_only_its_own_rows(rows):
    seen = []
    list(rows.map(seen.append).batch(8, shard=(4, 1)))
    assert seen == list(map(str, range(1, 200, 4)))


@pytest.mark.parametrize("count", [49, 61, 73])
def test_workers_take_turns_at_the_batches_of_a_rank(rows, monkeypatch, count):
    batches = rows.take(count).map(int).batch(4, shard=(3, 2))
    expected = list(batches)
    for number in range(3):
        loader = SimpleNamespace(
            get_worker_info=lambda number=number: SimpleNamespace(num_workers=3, id=number)
        )
        monkeypatch.setitem(sys.modules, "torch.utils.data", loader)
        assert list(batches) == expected[number::3]


TRAINING = """
import datetime, json, sys
import torch, torch.distributed as distributed
from torch.utils.data import DataLoader
from wordsaw import TextDataset, Tokenizer

rank, folder = int(sys.argv[1]), sys.argv[2]
wait = datetime.timedelta(seconds=120)
distributed.init_process_group("gloo", f"file://{folder}/meeting", wait, world_size=2, rank=rank)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Embedding(200, 2))
rows = TextDataset(f"{folder}/a.txt").shuffle(seed=0).map(Tokenizer(sys.argv[3:]))
seen = []
loader = DataLoader(rows.batch(32, shard=(2, rank)), None, num_workers=2, multiprocessing_context="fork")
for batch in loader:
    model(batch["input_ids"]).sum().backward()  # waits for the other rank
    seen.append(batch["text"])
distributed.barrier()
distributed.destroy_process_group()
print(json.dumps(seen))
"""


@pytest.mark.torch
@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="the workers are forked")
def test_two_processes_train_in_step_on_65_rows(tmp_path):
    write(tmp_path / "a.txt", range(65))
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    commands = [[sys.executable, "-c", TRAINING, str(rank), tmp_path, *VOCAB] for rank in range(2)]
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, env=env) for command in commands]
    found = [json.loads(process.communicate()[0]) for process in ranks]
    assert [list(map(len, batches)) for batches in found] == [[32, 1], [16, 16]]
    assert sorted(int(text) for batches in found for batch in batches for text in batch) == list(range(65))
