"""`explain`: the failing pass, the IR after each pass, and what makes the failure go away."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opspec.case.model import bind
from opspec.case.removals import removals, without
from opspec.errors import OpspecError, suggest
from opspec.jobs import tenstorrent, xla_dump
from opspec.jobs.experiment import Experiment, trivial
from opspec.jobs.lab import Lab
from opspec.jobs.progress import Progress, silent
from opspec.jobs.run import Result
from opspec.report.folder import Folder
from opspec.spec.model import REMOVE, Spec
from opspec.verdict.observation import Observation

_DISABLE = "xla_disable_hlo_passes"
_XLA_DUMPS = {"xla_dump_hlo_pass_re": ".+"}
_EMITTER_DUMPS = {"xla_dump_emitter_re": "mlir-fusion|llvm"}  # the XLA in torch_xla 2.9 has no such flag
_TT_PIPELINES = {
    "vhlo": "VHLO to StableHLO",
    "shlo": "the frontend StableHLO pipeline",
    "shlo_frontend": "the StableHLO pipeline",
    "ttir": "the TTIR to TTNN pipeline",
    "ttnn": "the TTNN runtime pipeline",
}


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
        Folder(out, force).locked(["report.md", "minimal.log"]) as folder,
        tempfile.TemporaryDirectory(prefix="opspec-") as name,
    ):
        experiment, dumps = Experiment(lab, spec), Path(name)
        progress("running the spec")
        seen = experiment.examine(experiment.spec)
        found = Explanation(Result.of(spec, seen), out)
        if seen.obstacle and seen.obstacle.verdict != "inconclusive":
            return found
        target = bind(spec).target
        if passes and target != "xla":
            raise OpspecError("--disable names an XLA pass, so it needs target: xla")
        progress("dumping the IR after each pass")
        explainer = _Explainer(experiment, seen, found, dumps, progress)
        if target == "xla":
            explainer.xla(passes)
        elif target in ("iree", "torq"):
            explainer.iree()
        elif target == "tt":
            explainer.tt()
        elif target == "inductor":
            explainer.inductor()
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


@dataclass
class _Explainer:
    experiment: Experiment
    seen: Observation
    found: Explanation
    folder: Path
    progress: Progress

    @property
    def _fails_to_compile(self) -> bool:
        return bool(self.seen.finding and self.seen.finding.stage == "compile")

    def _with(self, options: Mapping[str, Any], until: str | None = None) -> Observation:
        spec = self.experiment.spec.edit(
            {("compile", "options", name): value for name, value in options.items()}
        )
        return self.experiment.observe(spec, until=until)

    def xla(self, chosen: Sequence[str]) -> None:
        case = bind(self.experiment.spec)
        options = _XLA_DUMPS | (_EMITTER_DUMPS if case.framework != "torch" else {})
        files, _ = xla_dump.dump(self.experiment.lab, case, self.folder, options)
        for path in set(self.folder.iterdir()) - set(files):
            if path.is_file() and path.name.startswith("module_"):
                path.unlink()
        steps = xla_dump.steps(files)
        if self._fails_to_compile and steps and not any("after_optimizations" in path.name for path in files):
            self.found.failing_pass = (
                steps[-1].before if steps[-1].before != "pipeline-end" else steps[-1].pipeline
            )
        pipelines = {step.pipeline for step in steps} | {"pipeline-start", "pipeline-end"}
        names = [name for name in dict.fromkeys(step.before for step in steps) if name not in pipelines]
        disabled = [name for name in str(case.options.get(_DISABLE, "")).split(",") if name]
        self._check([*disabled, *chosen], {*names, *pipelines} - set(disabled))
        if not self.seen.finding:
            return
        self.found.passes_tried = len(chosen or names)
        for group in [[name] for name in chosen] or [names]:
            self.found.cured_without_passes += self._cures(group, disabled)[:1]

    def _check(self, given: list[str], known: set[str]) -> None:
        """XLA accepts any name. The passes that run for a trivial op, with none disabled, are known too."""
        if unknown := [name for name in given if name not in known]:
            plain = self.experiment.spec.edit({("compile", "options", _DISABLE): REMOVE})
            for spec in (plain, trivial(plain)):
                with tempfile.TemporaryDirectory(prefix="opspec-") as folder:
                    files, _ = xla_dump.dump(self.experiment.lab, bind(spec), Path(folder), _XLA_DUMPS)
                    known |= {name for step in xla_dump.steps(files) for name in step}
            for name in unknown:
                if name not in known:
                    raise OpspecError(f"XLA runs no pass {name!r} here; {suggest(name, sorted(known))}")

    def _cures(self, names: list[str], disabled: list[str]) -> list[str]:
        """By halves. XLA cannot do without some passes, so another failure does not clear a group."""
        if self.found.failing_pass in names[1:]:
            names = sorted(names, key=lambda name: name != self.found.failing_pass)
            return self._cures(names[:1], disabled) or self._cures(names[1:], disabled)
        if not names:
            return []
        self.progress(f"trying it without {len(names)} passes")
        seen = self._with({_DISABLE: ",".join([*disabled, *names])})
        if len(names) == 1:
            return names if seen.clean else []
        if seen.finding and self.seen.finding and seen.finding.identity == self.seen.finding.identity:
            return []
        return self._cures(names[: len(names) // 2], disabled) or self._cures(
            names[len(names) // 2 :], disabled
        )

    def iree(self) -> None:
        one_thread = {"mlir-disable-threading": True}
        if self._fails_to_compile:
            # This names the pass even after an abort, which it turns into an exit; so the verdict came first.
            reproducer = {"mlir-pass-pipeline-crash-reproducer": self.folder / "reproducer.mlir"}
            log = self._with(
                {**one_thread, **reproducer, "mlir-pass-pipeline-local-reproducer": True}, "compile"
            ).log
            if named := re.search(r"Pipeline failed while executing \[?`([^`]+)`", log):
                self.found.failing_pass = named[1]
        dumps = {
            "mlir-print-ir-after-all": True,
            "mlir-print-ir-after-change": True,
            "mlir-print-ir-tree-dir": self.folder,
        }
        self._with({**one_thread, **dumps, "mlir-elide-elementsattrs-if-larger": 64}, "compile")
        if bind(self.experiment.spec).target == "torq" and not self._fails_to_compile:
            (self.folder / "buffers").mkdir()
            self._with(
                {"torq-enable-buffer-debug-info": True, "torq_dump_buffers_dir": self.folder / "buffers"}
            )

    def tt(self) -> None:
        stages, _ = tenstorrent.stages(self.experiment.lab, bind(self.experiment.spec), through_ttnn=True)
        for n, (name, text) in enumerate(stages.items()):
            (self.folder / f"{n}_{name}.mlir").write_text(text)
        if self._fails_to_compile and stages:
            self.found.failing_pass = _TT_PIPELINES.get(
                list(stages)[-1], "the conversion from StableHLO to TTIR"
            )

    def inductor(self) -> None:
        self._with({"trace.enabled": True, "trace.debug_dir": str(self.folder), "fx_graph_cache": False})
