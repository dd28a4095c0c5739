"""With PyTorch's own loader, and in real distributed processes."""

import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from tests.datasets.samples import sentences

pytestmark = [pytest.mark.torch, pytest.mark.unsanitized]
TEXTS = sentences(65)

# Each step ends in a collective call, as a training step does: ranks with unequal counts would hang.
RANK = """
import datetime, json, sys, torch, torch.distributed as group
from wordsaw import EncodedCorpus

folder, meeting, rank = sys.argv[1], sys.argv[2], int(sys.argv[3])
group.init_process_group("gloo", f"file://{meeting}", datetime.timedelta(seconds=120), 2, rank)
corpus, totals = EncodedCorpus(folder), []
for size, pack in [(32, None), (1, None), (3, 16)]:
    total = torch.zeros(len(corpus.tokenizer), dtype=torch.int64)
    for batch in corpus.batches(size, pack, seed=1, shard=(2, rank)):
        tokens = torch.from_numpy(batch["input_ids"][batch["attention_mask"] == 1])
        group.all_reduce(counts := torch.bincount(tokens, minlength=len(total)))
        total += counts
    group.barrier()
    totals.append(total.tolist())
print(json.dumps(totals))
group.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="names the loopback interface")
def test_two_ranks_on_gloo_keep_step_and_see_each_token_once(encoded, tok, tmp_path):
    line = [sys.executable, "-c", RANK, encoded(TEXTS).path, tmp_path / "meeting"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ranks = [subprocess.Popen([*line, str(rank)], env=loopback, stdout=subprocess.PIPE) for rank in range(2)]
    try:
        results = [json.loads(rank.communicate(timeout=300)[0]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    counts = Counter(tok.encode_batch(TEXTS).values.tolist())
    assert results == [[[counts[token] for token in range(len(tok))]] * 3] * 2


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
@pytest.mark.parametrize("form", ["parquet", "numpy"])
def test_a_loader_with_workers_gives_each_row_and_each_batch_once(encoded, tok, form):
    from torch.utils.data import DataLoader

    corpus = encoded(TEXTS, "--format", form)
    corpus[0]  # what is open goes to the workers
    rows = DataLoader(corpus, batch_size=None, shuffle=True, num_workers=2)
    assert sorted(row["input_ids"].tolist() for row in rows) == sorted(tok.encode_batch(TEXTS))
    epoch = corpus.batches(4, mask=0.15, seed=0)
    loaded = DataLoader(epoch, batch_size=None, num_workers=2)
    assert [batch["labels"].tolist() for batch in loaded] == [batch["labels"].tolist() for batch in epoch]
