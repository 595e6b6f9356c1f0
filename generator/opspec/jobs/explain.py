"""`explain`: the failing pass, the IR after each pass, and what makes the failure go away."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from opspec.backends.inquiry import Inquiry
from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.progress import Progress, silent
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs.run import Result
from opspec.reduce.removals import removals, without
from opspec.storage.folder import Folder
from opspec.storage.manifest import Owner
from opspec.trial.lab import Lab


@dataclass
class Explanation:
    result: Result
    out: Path
    failing_pass: str | None = None
    cured_without_passes: list[str] = field(default_factory=list)
    cured_without_options: list[str] = field(default_factory=list)
    passes_tried: int = 0
    dumps: int = 0

    @property
    def exit_code(self) -> int:
        return self.result.exit_code if self.result.exit_code > 1 else 0

    def sentences(self) -> list[str]:
        said = [f"It fails in {self.failing_pass}."] if self.failing_pass else []
        said += [f"It passes with the XLA pass {name} disabled." for name in self.cured_without_passes]
        if self.passes_tried and not self.cured_without_passes:
            said.append(f"Disabling none of {self.passes_tried} XLA passes was found to make it pass.")
        said += [f"It passes without {name}." for name in self.cured_without_options]
        return [*said, *([f"{self.dumps} dumps are in passes/."] if self.dumps else [])]

    def to_json(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("failing_pass", "cured_without_passes", "cured_without_options", "dumps")
        }
        return self.result.to_json() | own | {"out": str(self.out)}


def explain(
    lab: Lab,
    spec: Spec,
    out: Path,
    passes: Sequence[str] = (),
    force: bool = False,
    progress: Progress = silent,
) -> Explanation:
    with (
        Folder(out, Owner.of("explain", spec, out), force).locked(["report.md", "minimal.log"]) as folder,
        tempfile.TemporaryDirectory(prefix="opspec-") as name,
    ):
        experiment, dumps = Experiment(lab, spec), Path(name)
        progress("running the spec")
        seen = experiment.examine(experiment.spec)
        found = Explanation(Result.of(spec, seen), out)
        if seen.obstacle and seen.obstacle.verdict is not Verdict.INCONCLUSIVE:
            return found
        progress("dumping the IR after each pass")
        inquiry = Inquiry(
            lab,
            experiment.spec,
            seen,
            dumps,
            passes,
            lambda spec, until: experiment.observe(spec, until=until),
            progress,
        )
        found = replace(found, **asdict(target_of(bind(spec)).explain(inquiry)))
        if seen.finding:
            progress("trying it without each option")
            options = (removal for removal in removals(experiment.spec) if removal.key[0] == "compile")
            found.cured_without_options = [
                o.name for o in options if experiment.observe(without(experiment.spec, [o])).clean
            ]
        files = {
            f"passes/{path.relative_to(dumps)}": path for path in sorted(dumps.rglob("*")) if path.is_file()
        }
        found.dumps = len(files)
        report = (
            "\n".join([f"# {found.result.verdict}\n", *(f"- {sentence}" for sentence in found.sentences())])
            + "\n"
        )
        folder.write({"report.md": report, "minimal.log": seen.log, **files})
        return found
