"""Takes a trial from the store, if nothing that its verdict depends on has changed since."""

import functools
import sys
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from opspec.backends.registry import target_of
from opspec.core.failure import Kind
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.core.verdict import Verdict
from opspec.storage.store import Store, key_of
from opspec.trial.lab import Lab

_COUNTED = 4096  # scripts whose attempts are counted; only a search repeats one, and soon after


def _judged_by(script: Script) -> list[object]:
    """What turns output into an observation: opspec's code, the target's, and what they look at."""
    packages = {__name__, type(target_of(script.case)).__module__}
    code = sorted({_code_of(name.partition(".")[0]) for name in packages})
    return [code, asdict(script.hooks), repr(script.case.expect)]


@functools.cache
def _code_of(package: str) -> str:
    """By its content, so that a version in development counts too, and a mere reinstall does not."""
    module = sys.modules[package]
    files = [
        path for folder in getattr(module, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))
    ]
    return key_of([path.read_text(errors="replace") for path in files or [Path(str(module.__file__))]])


class Recall:
    def __init__(self, lab: Lab, store: Store, scope: str) -> None:
        self._lab, self._store, self._scope = lab, store, scope
        self._attempts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def or_run(self, script: Script, timeout: float, run: Callable[[], Observation]) -> Observation:
        lab, target = self._lab, target_of(script.case)
        files = [*lab.helper_files(script), *target.files(lab, script)]
        key = key_of(script.text, script.ran_on, _judged_by(script), lab.toolchain.fingerprint(files))
        with self._lock:
            attempt = self._attempts[key]
            self._attempts[key] += 1
            if len(self._attempts) > _COUNTED:
                del self._attempts[next(iter(self._attempts))]
        if stored := self._store.get(key, attempt):
            seen = replace(Observation.from_json(stored), untested=script.untested)
            if not (seen.failure and seen.failure.kind is Kind.TIMEOUT and seen.seconds < timeout):
                return seen
        seen = run()
        if not seen.obstacle or seen.obstacle.verdict is Verdict.INVALID:  # any other depends on the moment
            lasting = lab.toolchain.sealed and not target.changes_unseen and not lab.settings.cluster
            self._store.put(key, attempt, None if lasting else self._scope, seen.to_json())
        return seen
