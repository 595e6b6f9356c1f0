"""The fork servers of one machine and their workers. Any thread takes a warm worker, or gets a new one."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from opspec.trial.server import Server
from opspec.trial.worker import Host, Job, Outcome, Worker

_SERVERS = 8  # kept warm: one for each target of a corpus, at up to half a gigabyte
_LEAVE_SECONDS = 45  # for a thread to see its worker end; one with a device gets time to close it


class Closed(BaseException):
    """The run is over, so a thread's work ends here. Not an Exception: nothing may catch it."""


class Pool:
    def __init__(self, memory: int, jobs: int) -> None:
        self._memory, self._jobs = memory, jobs
        self._servers: dict[Host, Server] = {}  # the one used last is last
        self._dead: list[Server] = []  # their folders may still be in use
        self._idle: list[Worker] = []  # likewise
        self._busy: set[Worker] = set()
        self._running: Counter[Host] = Counter()
        self._changed = threading.Condition()
        self._closed = False

    def run(self, job: Job, locks: Sequence[int] = ()) -> tuple[Outcome, bool]:
        """The outcome, and whether a worker died of a signal, and so had no chance to shut down."""
        with self._changed:
            self._running[job.host] += 1
        try:
            outcome, killed = None, False
            while not outcome:
                worker = self._take_idle(job)
                if not worker:
                    killed |= self._make_room(job)
                    if isinstance(forked := self._server(job.host).fork(job, self._memory, locks), Outcome):
                        outcome = forked
                        break
                    worker = forked
                outcome = self._run_on(worker, job)
                killed |= (worker.status or 0) < 0
        finally:
            with self._changed:
                self._running[job.host] -= 1
        self._check_open()
        return outcome, killed

    def scratch(self, host: Host) -> str:
        return self._server(host).scratch.path

    def has_idle(self, job: Job) -> bool:
        with self._changed:
            return any(worker.berth == job.berth for worker in self._idle)

    def retire(self, chosen: Callable[[Worker], bool]) -> bool:
        """Ends those idle workers. Says whether any died of a signal."""
        with self._changed:
            leaving = list(filter(chosen, self._idle))
            self._idle = [worker for worker in self._idle if worker not in leaving]
        for worker in leaving:
            worker.close()
        return any((worker.status or 0) < 0 for worker in leaving)

    def _take_idle(self, job: Job) -> Worker | None:
        with self._changed:
            if job.host in self._servers:
                self._servers[job.host] = self._servers.pop(job.host)
            for worker in reversed(self._idle):
                if (
                    not job.fresh
                    and (worker.berth, worker.device) == (job.berth, job.device)
                    and worker.usable
                ):
                    self._idle.remove(worker)
                    return worker
        return None

    def _make_room(self, job: Job) -> bool:
        """A host keeps no more workers in a lane than have been at work at once, or than there are jobs."""
        with self._changed:
            peers = [w for w in self._idle if w.berth[:2] == job.berth[:2] and w.device == job.device]
            leaving = [w for w in peers if w.berth == job.berth or not w.usable][:1]
            leaving = leaving or (peers[:1] if len(peers) >= self._jobs else [])
        return self.retire(leaving.__contains__)

    def _run_on(self, worker: Worker, job: Job) -> Outcome | None:
        reusable = False
        try:
            with self._changed:
                self._check_open()
                self._busy.add(worker)
            outcome = worker.run(job)
            reusable = worker.usable
        finally:
            if not reusable:
                worker.close()
            with self._changed:
                self._busy.discard(worker)
                self._idle += [worker] * reusable
                self._changed.notify_all()
        return outcome

    def _server(self, host: Host) -> Server:
        evicted = None
        with self._changed:
            self._check_open()
            if host in self._servers and not self._servers[host].alive:
                self._dead.append(self._servers.pop(host))
            if host not in self._servers:
                unused = [h for h in self._servers if not self._running[h] and not h.bare]
                if len(self._servers) >= _SERVERS and unused:
                    self.retire(lambda worker: worker.berth[0] == unused[0])
                    evicted = self._servers.pop(unused[0])
                self._servers[host] = Server(host)
            server = self._servers[host]
        if evicted:
            evicted.close()
        return server

    def _check_open(self) -> None:
        if self._closed:
            raise Closed

    def interrupt(self) -> None:
        """Ends the jobs that are running, and takes no more."""
        with self._changed:
            self._closed = True
            for worker in (*self._busy, *(worker for worker in self._idle if not worker.device)):
                worker.interrupt()

    def close(self) -> None:
        self.interrupt()
        with self._changed:
            self._changed.wait_for(lambda: not self._busy, _LEAVE_SECONDS)
            servers = [*self._servers.values(), *self._dead]
            self._servers, self._dead = {}, []
        self.retire(lambda _: True)
        for server in servers:
            server.hang_up()
        for server in servers:
            server.close()
