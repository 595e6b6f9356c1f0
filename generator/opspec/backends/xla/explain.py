"""Which XLA pass fails, and which one the failure needs."""

from pathlib import Path

from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.xla import dumps
from opspec.core.case import Case, bind
from opspec.core.errors import OpspecError, suggest
from opspec.core.spec import REMOVE

_DISABLE = "xla_disable_hlo_passes"
_DUMPS = {"xla_dump_hlo_pass_re": ".+"}
_EMITTER_DUMPS = {"xla_dump_emitter_re": "mlir-fusion|llvm"}


def explain(inquiry: Inquiry) -> Diagnosis:
    case, found, chosen = bind(inquiry.spec), Diagnosis(), inquiry.passes
    files = _dump(inquiry, case)
    for path in set(inquiry.folder.iterdir()) - set(files):
        if path.is_file() and path.name.startswith("module_"):
            path.unlink()
    steps = dumps.steps(files)
    if inquiry.fails_to_compile and steps and not any("after_optimizations" in path.name for path in files):
        found.failing_pass = steps[-1].before if steps[-1].before != "pipeline-end" else steps[-1].pipeline
    pipelines = {step.pipeline for step in steps} | {"pipeline-start", "pipeline-end"}
    names = [name for name in dict.fromkeys(step.before for step in steps) if name not in pipelines]
    disabled = [name for name in str(case.options.get(_DISABLE, "")).split(",") if name]
    _check_names(inquiry, [*disabled, *chosen], {*names, *pipelines} - set(disabled))
    if inquiry.seen.finding:
        found.passes_tried = len(chosen or names)
        for group in [[name] for name in chosen] or [names]:
            suspect = [name for name in group if name == found.failing_pass]
            others = [name for name in group if name not in suspect]
            found.cured_without_passes += _cure(inquiry, suspect, disabled) or _cure(
                inquiry, others, disabled
            )
    return found


def _dump(inquiry: Inquiry, case: Case) -> list[Path]:
    """The XLA in torch_xla 2.9 cannot dump its emitters' passes, and neither can that in jax 0.7."""
    options = _DUMPS | (_EMITTER_DUMPS if case.framework != "torch" else {})
    files, seen = dumps.dump(inquiry.lab, case, inquiry.folder, options)
    if seen.failure and any(name in seen.failure.text for name in _EMITTER_DUMPS):
        files, seen = dumps.dump(inquiry.lab, case, inquiry.folder, _DUMPS)
    inquiry.check("Dumping the IR", seen)
    return files


def _check_names(inquiry: Inquiry, given: list[str], known: set[str]) -> None:
    """XLA accepts any name. The passes that run for a trivial op, with none disabled, are known too."""
    if unknown := [name for name in given if name not in known]:
        plain = inquiry.spec.edit({("compile", "options", _DISABLE): REMOVE})
        for spec in (plain, plain.trivial()):
            with inquiry.lab.temporary_folder() as folder:
                files, _ = dumps.dump(inquiry.lab, bind(spec), Path(folder), _DUMPS)
                known |= {name for step in dumps.steps(files) for name in step}
        for name in unknown:
            if name not in known:
                raise OpspecError(f"XLA runs no pass {name!r} here; {suggest(name, sorted(known))}")


def _cure(inquiry: Inquiry, names: list[str], disabled: list[str]) -> list[str]:
    """By halves. XLA cannot do without some passes, so another failure does not clear a group."""
    if not names:
        return []
    inquiry.progress(f"trying it without {len(names)} passes")
    seen = inquiry.with_options({_DISABLE: ",".join([*disabled, *names])})
    if len(names) == 1:
        if names[0] in inquiry.passes:
            inquiry.check(f"The trial without {names[0]}", seen)
        return names if seen.clean else []
    if inquiry.fails_alike(seen):
        return []
    half = len(names) // 2
    return _cure(inquiry, names[:half], disabled) or _cure(inquiry, names[half:], disabled)
