# SPDX-License-Identifier: GPL-3.0-or-later
"""Where shards run: in this process, on workers of this machine, or on a Dask cluster."""

import logging
import os
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from .. import packages
from ..amc_python import core_count, gpu_count

LOOPBACK = "127.0.0.1"
MOST_WORKERS, MOST_THREADS = 1024, 4
SILENT = logging.CRITICAL + 1  # what stops a run reaches us as an exception
# Ctrl-C reaches the workers too, but it is for us to stop them.
DEAF = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
# Dask watches itself for a dashboard that is not there, on the cores that do the work.
UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
}


def _gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them."""
    count, visible = gpu_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def _local_cluster(distributed: Any, workers: int, device: str | None) -> Any:
    gpus = _gpus() if device in (None, "auto", "cuda") else []
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}

    def worker(index: int) -> dict[str, Any]:
        own = {"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)]} if gpus else {}
        options = {"nthreads": 1, "memory_limit": 0, "silence_logs": SILENT, "env": own}
        return {"cls": distributed.Nanny, "options": {**private, **options, "preload": [DEAF]}}

    return distributed.SpecCluster(
        {index: worker(index) for index in range(workers)},
        {"cls": distributed.Scheduler, "options": {**private, "port": 0}},
        silence_logs=SILENT,
    )


@dataclass(frozen=True)
class Cluster:
    """`scheduler` is an address, or any of Dask's cluster objects."""

    scheduler: Any = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.workers is not None:
            raise ValueError("give a scheduler or a number of workers, not both")
        if self.scheduler == "":
            raise ValueError("scheduler is empty: give an address, such as tcp://head:8786")
        if self.workers is not None and not 1 <= self.workers <= MOST_WORKERS:
            raise ValueError(f"workers is {self.workers}: give 1 to {MOST_WORKERS}")

    @property
    def is_remote(self) -> bool:
        return self.scheduler is not None or self.workers is not None

    def for_workers(self, running: dict[str, Any]) -> dict[str, Any]:
        """A model's options, with this machine's cores shared out among its workers."""
        if self.workers is None or running["threads"]:
            return running
        return {**running, "threads": max(1, min(MOST_THREADS, core_count() // self.workers))}

    @contextmanager
    def connect(self, device: str | None) -> Iterator[Any]:
        """Dask's client, or None for this process."""
        if not self.is_remote:
            yield None
            return
        packages.require("distributed")
        import dask.config
        import distributed
        from distributed.utils import silence_logging_cmgr

        with ExitStack() as stack:
            stack.enter_context(silence_logging_cmgr(SILENT))
            target = self.scheduler
            if self.workers is not None:
                stack.enter_context(dask.config.set(UNWATCHED))
                target = stack.enter_context(_local_cluster(distributed, self.workers, device))
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
            if not client.nthreads():
                print("The scheduler has no workers yet. Waiting for one...", file=sys.stderr)
            try:
                yield client
            except distributed.KilledWorker as error:
                raise RuntimeError(
                    "one shard killed several workers in turn: they may lack memory"
                ) from error
            except CancelledError as error:
                raise RuntimeError("the scheduler was lost, or cancelled the work") from error
