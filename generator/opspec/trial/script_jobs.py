"""The ways to run a script, each as a job for a worker."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from opspec.core.hooks import Hook, Hooks
from opspec.core.script import Script
from opspec.trial.head import Head, head_of
from opspec.trial.helpers import Helpers, stamp
from opspec.trial.preload import preload_for
from opspec.trial.sharing import footprint
from opspec.trial.worker import Host, Job

_QUERY_SECONDS = 120  # at least: a spec's short timeout is meant for its target, not for tracing


@dataclass(frozen=True)
class ScriptJobs:
    script: Script
    python: str
    helpers: Helpers

    def trial(self, owner: str) -> Job:
        script = self.script
        if script.shared_as is None:
            owner += repr(stamp(self.helpers.files))
        else:
            owner = script.shared_as + footprint(script.case, self.helpers)
        job = self._run(script.text, script.once, script.hooks)
        return replace(job, lane="trial", owner=owner, fragile=script.fragile, device=script.device)

    def warm_up(self) -> Job:
        """Leaves a warm server, and for a script whose worker is shared, that worker after its setup."""
        once = self.script.once
        if self.script.shared_as is None or not once:
            return replace(self._run("", "", Hooks()), lane="warm-up", owner=repr(self._preload))
        head = self.script.text.partition(once)[0] + once
        return replace(self.trial(owner=""), arguments=self._run(head, once, Hooks()).arguments)

    def query(self, question: Hook[Any], beside: "ScriptJobs") -> Job:
        """On the server of `beside`."""
        script, case = self.script, self.script.case
        owner = footprint(case, self.helpers)
        if case.grad and "torch_xla" in script.packages:  # autograd must not have run without it
            owner += f"backward of {case.constructor} {case.call}"
        # The setup of a query builds the model. A helper's would keep its globals, and a lazy one its sizes.
        builds_anew = self.helpers.modules or "Lazy" in (case.constructor or "")
        job = self._run(script.text, "" if builds_anew else script.once, Hooks(script.hooks.before, question))
        return replace(
            job,
            host=beside.host,
            preload=beside._preload,
            owner=owner,
            timeout=max(case.timeout, _QUERY_SECONDS),
            fragile=case.framework == "torch",
        )

    def plain(self) -> Job:
        head = head_of(self.script)
        return self._plain(head, "run_plain", text=self.script.text, files=self._files, in_head=head.covers)

    def head_of_plain(self) -> Job:
        head = head_of(self.script)
        return replace(self._plain(head, "begin_plain", head=head.source, early=head.early), is_head=True)

    def _plain(self, head: Head, function: str, /, **arguments: Any) -> Job:
        host = replace(self.host, env=(), bare=True)
        owner = f"{head.source}\n\n{head.early}"
        return Job(host, f"script.{function}", arguments, "plain", owner, device=self.script.device)

    def _run(self, text: str, once: str, hooks: Hooks) -> Job:
        arguments: dict[str, Any] = {"text": text, "once": once, "files": self._files, "hooks": asdict(hooks)}
        arguments["helper_modules"] = self.helpers.modules
        return Job(self.host, "script.run", arguments, preload=self._preload)

    @property
    def host(self) -> Host:
        script, edited = (
            self.script,
            max((time for _, time, _ in stamp(self.helpers.source_trees)), default=0),
        )
        return Host(
            self.python, tuple(sorted(script.env.items())), script.case.framework, bool(script.device), edited
        )

    @property
    def _preload(self) -> tuple[str, ...]:
        return preload_for(self.script, also_imported=self.helpers.packages)

    @property
    def _files(self) -> dict[str, str]:
        return {name: str(path) for name, path in self.script.attachments.items()}
