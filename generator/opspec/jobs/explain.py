"""`explain`: the failing pass, the IR after each pass, and what makes the failure go away."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from opspec.backends.inquiry import Diagnosis, Inquiry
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


@dataclass(kw_only=True)
class Explanation(Diagnosis):
    result: Result
    out: Path
    cured_without_options: list[str] = field(default_factory=list)
    dumps: int = 0
    errors: list[str] = field(default_factory=list)  # of explain's own steps

    @property
    def exit_code(self) -> int:
        return self.result.exit_code if self.result.exit_code > 1 else 0

    def sentences(self) -> list[str]:
        said = [f"It fails in {self.failing_pass}."] if self.failing_pass else []
        if self.subsystem:
            step = f", at {self.lowering}" if self.lowering else ""
            said.append(f"PyTorch's bisector blames the subsystem {self.subsystem} of {self.backend}{step}.")
        elif self.backend:
            said.append(f"PyTorch's bisector blames the backend {self.backend}, and none of its subsystems.")
        said += [f"It passes with the XLA pass {name} disabled." for name in self.cured_without_passes]
        if self.passes_tried and not self.cured_without_passes:
            said.append(f"Disabling none of {self.passes_tried} XLA passes was found to make it pass.")
        said += [f"It passes without {name}." for name in self.cured_without_options]
        return [*said, *self.errors, *([f"{self.dumps} dumps are in passes/."] if self.dumps else [])]

    def to_json(self) -> dict[str, Any]:
        own = {key.name: getattr(self, key.name) for key in fields(self) if key.name != "result"}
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
        lab.temporary_folder() as name,
    ):
        experiment, dumps = Experiment(lab, spec), Path(name)
        progress("running the spec")
        seen = experiment.examine(experiment.spec)
        found = Explanation(result=Result.of(spec, seen), out=out)
        if seen.obstacle and seen.obstacle.verdict is not Verdict.INCONCLUSIVE:
            return found
        progress("dumping the IR after each pass")
        inquiry = Inquiry(
            lab,
            experiment.finished(experiment.spec),
            seen,
            dumps,
            passes,
            lambda spec, until: experiment.observe(spec, until=until),
            progress,
        )
        found = replace(found, **asdict(target_of(bind(spec)).explain(inquiry)), errors=inquiry.errors)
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
