"""Trials on a Dask cluster: one at a time on each worker, which stands for one device."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from opspec.core.errors import Unavailable
from opspec.trial.machine import Machine
from opspec.trial.worker import Job, Outcome

# On a Dask worker. One thread, however many Dask has, so that trials take turns and share warm servers.
_thread = ThreadPoolExecutor(1)
_machines: list[Machine] = []


class Cluster:
    def __init__(self, address: str, memory: int | None, reset: str | None) -> None:
        try:
            from distributed import Client

            self._client = Client(address, timeout=15, set_as_default=False)
        except ImportError:
            raise Unavailable("--cluster needs Dask; install opspec with its extra `dask`") from None
        except (OSError, ValueError) as error:
            raise Unavailable(f"no Dask scheduler answers at {address}: {error}") from None
        self._settings = memory, reset

    @property
    def workers(self) -> int:
        return len(self._client.nthreads())

    def run(self, job: Job) -> Outcome:
        """If a worker dies, Dask gives its trial to another."""
        if job.host.python == sys.executable:
            job = replace(job, host=replace(job.host, python=""))
        outcome: Outcome = self._client.submit(_run, job, *self._settings, pure=False).result()
        return outcome

    def close(self) -> None:
        self._client.run(_close, on_error="ignore")
        self._client.close()


def _run(job: Job, memory: int | None, reset: str | None) -> Outcome:
    def here() -> Outcome:
        if not _machines:
            _machines.append(Machine(memory, reset))
        return _machines[0].run(
            replace(job, host=replace(job.host, python=job.host.python or sys.executable))
        )

    return _thread.submit(here).result()


def _close() -> None:
    while _machines:
        _machines.pop().close()
