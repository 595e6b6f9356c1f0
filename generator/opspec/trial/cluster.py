"""Trials on a Dask cluster: one at a time on each worker, which stands for one device."""

import contextlib
import logging
import sys
import threading
import time
from dataclasses import replace
from typing import Any

from opspec.core.errors import Unavailable
from opspec.trial.machine import Machine
from opspec.trial.pool import Closed
from opspec.trial.worker import Job, Outcome

_CONNECT_SECONDS = 15
_NO_WORKER_SECONDS = 30  # long enough for Dask to restart a worker that has died
_LOOK_SECONDS = 1  # between looks at the cluster while a trial is out


class Cluster:
    def __init__(self, address: str, memory: int | None, reset: str | None) -> None:
        try:
            from distributed import Client

            # Dask logs a traceback for each connection that it loses. One message below says it all.
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ImportError:
            raise Unavailable("--cluster needs Dask; install opspec with its extra `dask`") from None
        except (OSError, ValueError) as error:
            raise Unavailable(f"no Dask scheduler answers at {address}: {error}") from None
        self._address, self._settings = address, (self._client.id, memory, reset)
        self._lost = ""  # why no more trials can run
        self._closed = False

    @property
    def workers(self) -> int:
        try:
            return len(self._client.nthreads(callback_timeout=_CONNECT_SECONDS))
        except Exception:
            raise self._lose(f"the Dask scheduler at {self._address} has gone away") from None

    def run(self, job: Job) -> Outcome:
        """If a worker dies, Dask gives its trial to another."""
        if job.host.python == sys.executable:
            job = replace(job, host=replace(job.host, python=""))
        try:
            self._check_open()
            return self._wait_for(self._client.submit(_run, job, *self._settings, pure=False))
        except Unavailable:
            raise
        except Exception as error:  # Dask has a dozen kinds, and passes on those of its workers
            self._check_open()
            self.workers  # noqa: B018  (says so if the scheduler is the cause)
            raise Unavailable(
                f"the cluster could not run a trial ({type(error).__name__}: {error}); "
                "each of its workers needs this version of opspec"
            ) from None

    def _wait_for(self, future: Any) -> Outcome:
        staffed = time.monotonic()
        while True:
            with contextlib.suppress(TimeoutError):
                outcome: Outcome = future.result(_LOOK_SECONDS)
                return outcome
            self._check_open()
            if self.workers:
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _NO_WORKER_SECONDS:
                raise self._lose(
                    f"the Dask scheduler at {self._address} has had no worker for {_NO_WORKER_SECONDS} s; "
                    f"start one with `dask worker {self._address}`"
                )

    def _lose(self, reason: str) -> Unavailable:
        self._lost = self._lost or reason
        return Unavailable(self._lost)

    def _check_open(self) -> None:
        if self._closed:
            raise Closed
        if self._lost:
            raise Unavailable(self._lost)

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(Exception):  # the scheduler may be gone, which has been said
            if not self._lost:
                self._client.run(_close, self._settings[0], on_error="ignore", callback_timeout=60)
        with contextlib.suppress(Exception):
            self._client.close(timeout=2)


# The rest runs on a Dask worker.
_turn = threading.Lock()  # however many threads Dask has
_machines: dict[str, Machine] = {}  # by client, so that one's end does not end another's trial
_CLIENTS = 4  # whose servers are kept; a client that was killed never says that it is done


def _run(job: Job, client: str, memory: int | None, reset: str | None) -> Outcome:
    with _turn:
        machine = _machines.pop(client) if client in _machines else Machine(memory, reset)
        _machines[client] = machine  # the one used last is last
        for oldest in list(_machines)[:-_CLIENTS]:
            _close(oldest)
        try:
            return machine.run(replace(job, host=replace(job.host, python=job.host.python or sys.executable)))
        except Closed:  # Dask takes a BaseException for the end of the worker
            raise Unavailable("the client has left") from None


def _close(client: str) -> None:
    if machine := _machines.pop(client, None):
        machine.close()
