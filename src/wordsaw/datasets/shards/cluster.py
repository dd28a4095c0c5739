"""The same tasks on Ray Data. Workers read the input and write the shards, so they need the same paths."""

import logging
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any
from unittest.mock import patch

from wordsaw.columns.threads import thread_count
from wordsaw.datasets.shards.folder import Folder
from wordsaw.datasets.shards.job import CorpusJob, Progress
from wordsaw.datasets.shards.plan import ShardTask
from wordsaw.datasets.shards.pool import ShardPool
from wordsaw.extras import require

# Ray reads the second when it is imported. With it off, Ray stays on loopback and seeks no route outward.
PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
#: How often a task is started again after its worker has died. Ray Data would never give up.
RETRIES = 3


def on_ray(
    address: str | None,
    workers: int | None,
    gpus: int,
    job: CorpusJob,
    tasks: Sequence[ShardTask],
    progress: Progress,
) -> None:
    """Join the cluster at `address`, or start one for this run alone. Each task takes `gpus` GPUs."""
    require("ray", "ray", "pandas")
    folder = Folder(job.output.folder, job.output.format)
    left = [task for task in tasks if not folder.is_done(task.name)]
    progress(sum(task.bytes for task in tasks) - sum(task.bytes for task in left), True)
    if not left:
        return
    with redirect_stdout(sys.stderr), connected(address, workers) as ray:  # Ray prints its news
        import ray.data

        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.enable_auto_log_stats = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        numbers = ray.data.range(len(left), override_num_blocks=len(left))
        work = partial(_work, ray.put(job), ray.put(left))
        compute = ray.data.TaskPoolStrategy(size=workers)
        done = numbers.map(work, compute=compute, num_gpus=gpus, max_retries=RETRIES)
        try:
            for batch in done.iter_batches(batch_size=None, prefetch_batches=0):
                for size, error in zip(batch["bytes"], batch["error"], strict=True):
                    if error:
                        raise pickle.loads(bytes.fromhex(error))
                    progress(int(size), False)
        except ray.exceptions.RayError as error:
            first = next((task for task in left if not folder.is_done(task.name)), left[0])
            cause = str(error).strip().splitlines()[-1 if hasattr(error, "cause") else 0]
            raise RuntimeError(
                f"Ray gave up on a task, which it tries at most {RETRIES + 1} times: {cause} The first "
                f"unfinished one begins in {first.ranges[0].path}. Finished shards are kept."
            ) from error


def _work(job_at: Any, tasks_at: Any, row: dict[str, Any]) -> dict[str, Any]:
    """Ray runs this again if its worker dies; it then goes on after the shards that are in place."""
    import ray

    task = ray.get(tasks_at)[row["id"]]
    try:
        job = ray.get(job_at)
        for path in (Folder(job.output.folder, job.output.format).plan, *(part.path for part in task.ranges)):
            if not os.path.exists(path):
                raise FileNotFoundError(
                    f"a worker cannot see {path}. Mount the input and output on every node."
                )
        ShardPool(job, [task], 1, lambda size, earlier: None).run()
    except (ValueError, OSError) as error:  # sent as a value, since Ray would bury it in its own traces
        return {"bytes": 0, "error": pickle.dumps(error).hex()}
    return {"bytes": task.bytes, "error": ""}


@contextmanager
def connected(address: str | None, workers: int | None) -> Iterator[Any]:
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield sys.modules["ray"]
        return
    address = None if address == "local" else address  # Ray's own word for a new one
    with patch.dict(os.environ, {} if address else PRIVATE):
        import ray

        try:
            if address:
                ray.init(address, **quiet)
            else:
                with kept_private():
                    cores = thread_count(workers)
                    ray.init("local", num_cpus=cores, object_store_memory=100 << 20, **quiet)
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def kept_private() -> Iterator[None]:
    """While a Ray starts: bind it to loopback, and leave out its API server.

    That server asks the cloud metadata addresses where it runs, even with the dashboard and usage reports
    off, and Ray has no setting against it. If Ray renames what is patched here, starting fails.
    """
    with (
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
