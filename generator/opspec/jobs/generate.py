"""`generate`: a folder with repro.py and minimal.mlir for each spec."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opspec.backends import ir, scripts
from opspec.backends.lit import command_files
from opspec.core.case import Case, bind
from opspec.core.errors import OpspecError, SpecError, Unavailable
from opspec.core.observation import Obstacle
from opspec.core.progress import Progress, silent
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.jobs.generated import Generated, Index
from opspec.sources.specs import files
from opspec.sources.specs.load import load_file
from opspec.sources.specs.overrides import Override
from opspec.storage.folder import Folder, lock
from opspec.storage.manifest import MANIFEST, Manifest, Owner, place_of
from opspec.trial.lab import Lab

_JOB = "generate"
_OF_THE_MLIR = ("minimal.mlir", "compile.sh", "test.mlir", "lit.cfg.py")


@dataclass(frozen=True)
class Generator:
    lab: Lab
    out: Path
    check: bool = False
    stage: str | None = None
    lit: bool = False
    force: bool = False
    overrides: Sequence[Override] = ()

    def run(self, paths: Sequence[Path], progress: Progress = silent) -> Iterator[Generated]:
        found = list(files.find(paths))
        if self.stage:
            ir.maker_of(self.stage)  # refuses a stage that nothing gives
        with contextlib.nullcontext() if self.check else lock(self.out):
            index = Index(self.out, self.lab.toolchain, self.stage, self.lit, self.overrides)
            rivals, pending = _rivals(found), []
            for path, folder in found:
                if other := rivals.get(path):
                    yield Generated(
                        str(path), None, "failed", [f"{path}: {other} has the same name; rename one"]
                    )
                elif results := index.recall(path, folder):
                    yield from results
                else:
                    pending.append((path, folder))
            try:
                for n, results in enumerate(self.lab.map(lambda item: self._file(*item), pending)):
                    progress(f"generating {n + 1} of {len(pending)}")
                    index.remember(pending[n][0], results)
                    yield from results
            finally:
                index.save()
            yield from self._orphans([path for path in paths if path.is_dir()], index)

    def _file(self, path: Path, folder: Path) -> list[Generated]:
        loaded = load_file(path, folder, self.overrides)
        if loaded.error:
            return [Generated(str(path), None, "failed", [loaded.error])]
        results = []
        for spec in loaded.specs:
            place = self.out / folder / spec.name
            # These files can be made again, so any spec may have the folder once its own spec is gone.
            target = Folder(place, replace(Owner.of(_JOB, spec, place), content=""), self.force)
            try:
                result = self._spec(spec, target)
            except OpspecError as error:
                message = str(error) if isinstance(error, SpecError) else f"{spec.label}: {error}"
                result = Generated(spec.label, target.path, "failed", [message])
            results.append(replace(result, notes=[*loaded.warnings, *result.notes]))
        return results

    def _spec(self, spec: Spec, folder: Folder) -> Generated:
        experiment = Experiment(self.lab, spec)
        existing = folder.path / "minimal.mlir"
        try:
            _learn_reference_dtype(experiment)
            made: ir.Ir = ir.make(self.lab, bind(experiment.spec), self.stage)
            if made.text.startswith("// No ") and isinstance(
                why := experiment.measure(experiment.spec), Obstacle
            ):
                raise OpspecError(why.reason)
        except Unavailable as error:
            made = ir.Ir("", f"no MLIR: {error}", stands_in=True)
        case = bind(experiment.finished(experiment.spec))
        script = scripts.handed_over(self.lab, case, home=folder.path.absolute())
        contents: dict[str, str | Path] = {"repro.py": script.text, **script.attachments}
        old = existing.read_text(errors="replace") if existing.is_file() else None
        keeps = made.stands_in and old not in (None, made.text)
        if made.text and not keeps:
            contents |= {"minimal.mlir": made.text, **self._commands(case, made.text, folder.path)}
        keep = _OF_THE_MLIR if keeps else ()
        notes = (
            [f"{spec.label}: {made.note}{'; minimal.mlir is kept as it was' * keeps}"] if made.note else []
        )
        if self.check:
            stale = folder.stale(contents, keep)
            if old and made.text and (other := _other_toolchain(old, made.text)) and not keeps:
                notes.append(f"{spec.label}: cannot compare: {other}")
                stale, keeps = [name for name in stale if name not in _OF_THE_MLIR], True
            notes += [f"{folder.path / name} is stale" for name in stale]
            status = "unknown" if keeps or not made.text else "stale" if stale else "fresh"
        else:
            status = "written" if folder.write(contents, keep) else "fresh"
        reads = [
            *self.lab.helper_files(script),
            *(spec.folder / word for word in case.command if "." in word),
        ]
        if "{" not in (name := spec.get("op", "mlir", default="{")):
            reads.append(spec.folder / name.strip())
        return Generated(spec.label, folder.path, status, notes, reads, settled=not made.stands_in)

    def _commands(self, case: Case, mlir: str, home: Path) -> dict[str, str]:
        return (
            command_files(case, mlir, self.lit, home.absolute()) if self.stage in (None, "stablehlo") else {}
        )

    def _orphans(self, roots: Sequence[Path], index: Index) -> Iterator[Generated]:
        """Folders made from specs that these folders of specs no longer hold."""
        for name, inner, names in os.walk(self.out) if roots else ():
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            place = Path(name)
            if MANIFEST not in names or place in index.folders or place == self.out:
                continue
            manifest = Manifest.read(place)
            path = next(filter(None, (self._source(manifest, place, root) for root in roots)), None)
            if not path or not manifest.owner or (path.is_file() and path not in index.complete):
                continue  # it is another corpus's; or its spec is there, but wrong for now
            if self.check:
                yield Generated(str(path), place, "stale", [f"{place} has no spec any more"])
            else:
                kept = Folder(place, manifest.owner).remove()
                yield Generated(
                    str(path), place, "removed", [f"{place / n} is edited, so it stays" for n in kept]
                )

    def _source(self, manifest: Manifest, place: Path, root: Path) -> Path | None:
        """The spec file that this folder was generated from, if that lay under `root`."""
        if not manifest.owner or manifest.owner.job != _JOB:
            return None
        recorded = manifest.owner.spec
        path = root / place.relative_to(self.out).parent / Path(recorded).name
        if manifest.inherited:  # it says only specs/conv.yaml, which is safe to read as beside the output
            return path if (self.out.resolve().parent / recorded).resolve() == path.resolve() else None
        return path if place_of(path, place) == recorded else None


def _rivals(found: Sequence[tuple[Path, Path]]) -> dict[Path, Path]:
    """The files whose folder another file needs: conv.yml beside conv.yaml, or conv-1.yaml beside a
    conv.yaml that holds several specs."""
    first: dict[Path, Path] = {}
    rivals = {}
    for path, folder in found:
        if (other := first.setdefault(folder / path.stem, path)) != path:
            rivals[path] = other
    for path, folder in found:
        stem, _, number = path.stem.rpartition("-")
        several = first.get(folder / stem) if number.isdecimal() else None
        if several and any(spec.name == path.stem for spec in load_file(several).specs):
            rivals[path] = several
    return rivals


def _learn_reference_dtype(experiment: Experiment) -> None:
    """Only running shows that the CPU lacks a dtype, so a small version of the op is run."""
    spec, case = experiment.spec, bind(experiment.spec)
    if case.framework == "torch" and not case.module_path and any("float16" in i.dtype for i in case.inputs):
        clipped = {("inputs", i.name, "shape"): [min(size, 8) for size in i.shape] for i in case.inputs}
        experiment.measure(spec if case.constructor else spec.edit(dict(clipped.items())))


def _other_toolchain(old: str, new: str) -> str | None:
    """The first line of minimal.mlir names the versions that made it."""
    first = [text.partition("\n")[0] for text in (old, new)]
    versions = [ir.VERSIONS.findall(line) for line in first]
    differ = {name for name, _ in set(versions[0]) ^ set(versions[1])}
    if not differ & {name for name, _ in versions[0]} & {name for name, _ in versions[1]}:
        return None
    old_text, new_text = (", ".join(map(" ".join, found)) for found in versions)
    return f"minimal.mlir is from a different toolchain version ({old_text}; here {new_text})"
