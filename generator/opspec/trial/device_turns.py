"""Trials on a device: one at a time, under its lock, with a reset whenever it was left in a bad state."""

import logging
import re
import shlex
import subprocess
import threading
import time

from opspec.core.errors import Unavailable
from opspec.trial.device_lock import POLL_SECONDS, DeviceLock, Hardware
from opspec.trial.pool import Closed, Pool
from opspec.trial.worker import Job, Outcome

# A warm worker keeps its device open, and opening one takes seconds. So the lock outlasts a trial:
_LINGER_SECONDS = 5  # by this long if nobody waits, which spans the pauses of a search
_PAUSE_SECONDS = 0.5  # by this long if someone does
_TURN_SECONDS = 30  # and a search that never pauses lets those who wait go first this often
_RESET_SECONDS = 600


class DeviceTurns:
    def __init__(self, hardware: Hardware, pool: Pool, reset: str | None) -> None:
        self._lock, self._pool, self._reset_command = DeviceLock(hardware), pool, reset
        self._turn = threading.Lock()
        self._last: Job | None = None  # its worker may still have the device open
        self._held_since = self._idle_since = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._release_when_idle, daemon=True).start()

    def run(self, job: Job) -> Outcome:
        with self._turn:
            try:
                self._hold()
                outcome = self._run_once(job)
                if self._reset_command and _is_stuck(job, outcome):  # perhaps by no fault of this op's
                    outcome = self._run_once(job)
                return outcome
            finally:
                self._idle_since = time.monotonic()

    def _hold(self) -> None:
        if self._held and time.monotonic() - self._held_since > _TURN_SECONDS and self._lock.wanted:
            self._release()
            time.sleep(4 * POLL_SECONDS)  # for the one who waits to notice
        self._check_open()
        if not self._held:
            abandoned = self._lock.acquire(self._check_open)
            self._held_since = time.monotonic()
            if abandoned:
                self._reset()

    def _run_once(self, job: Job) -> Outcome:
        last = self._last
        if last and (job.fresh or (last.berth, last.device) != (job.berth, job.device)) and self._vacate():
            self._reset()
        self._last = job
        try:
            outcome, killed = self._pool.run(job, self._lock.descriptors)
        except BaseException:  # interrupted in the middle of the op
            self._reset_or_warn()
            raise
        if killed or outcome.limit or _is_stuck(job, outcome):
            self._vacate()
            self._reset()
        return outcome

    def _vacate(self) -> bool:
        """Ends the worker that has the device open. Says whether it failed to shut down."""
        last, self._last = self._last, None
        return bool(last and self._pool.retire(lambda w: (w.berth, w.device) == (last.berth, last.device)))

    def _reset(self) -> None:
        if not self._reset_command:
            return
        try:
            command = shlex.split(self._reset_command)
            subprocess.run(
                command, stdin=subprocess.DEVNULL, check=True, capture_output=True, timeout=_RESET_SECONDS
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise Unavailable(
                f"{self._lock.hardware} needs a reset, and the command failed: {error}"
            ) from None

    def _reset_or_warn(self) -> None:
        """For when no trial is there to take the error."""
        try:
            self._reset()
        except Unavailable as error:
            logging.getLogger("opspec").warning("%s", error)

    @property
    def _held(self) -> bool:
        return bool(self._lock.descriptors)

    def _release(self) -> None:
        if self._vacate():
            self._reset_or_warn()
        self._lock.release()

    def _release_when_idle(self) -> None:
        while not self._closed.wait(2 * POLL_SECONDS):
            with self._turn:
                idle = time.monotonic() - self._idle_since
                if self._held and (idle > _LINGER_SECONDS or (idle > _PAUSE_SECONDS and self._lock.wanted)):
                    self._release()

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise Closed

    def close(self) -> None:
        """A trial that is still running must have been interrupted."""
        self._closed.set()
        with self._turn:
            self._release()


def _is_stuck(job: Job, outcome: Outcome) -> bool:
    pattern = job.device and job.device.stuck
    return bool(outcome.status and pattern and re.search(pattern, outcome.output))
