"""The IR of each stage of the plugin, and the pass that fails."""

import re

from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.tt import cardless, ttir
from opspec.core.case import bind
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.core.ttir import is_ttir

# By the last stage that was reached.
_PIPELINES = {
    "vhlo": "VHLO to StableHLO",
    "shlo": "the frontend StableHLO pipeline",
    "shlo_frontend": "the StableHLO pipeline",
    "ttir": "the TTIR to TTNN pipeline",
    "ttnn": "the TTNN runtime pipeline",
}
_DUMP = re.compile(
    r"// -+// IR Dump (?P<when>Before|After) (?P<name>\S+)(?P<failed> Failed)? \((?P<flag>[^)]*)\).*\n"
)


def explain(inquiry: Inquiry) -> Diagnosis:
    inquiry.refuse_passes()
    case = bind(inquiry.spec)
    if is_ttir(case.mlir):
        command = [*ttir.command(case), "--mlir-print-ir-before-all", "--mlir-print-ir-after-failure"]
        settings = {"env": dict(case.env), "timeout": case.timeout}
        return _failing_pass(
            inquiry, inquiry.spec.edit({("target",): {"command": command}, ("compile",): settings})
        )
    stages, seen = cardless.stages(inquiry.lab, case, through_ttnn=True)
    inquiry.check("Dumping the IR", seen)
    for n, (name, text) in enumerate(stages.items()):
        (inquiry.folder / f"{n}_{name}.mlir").write_text(text)
    if not (inquiry.fails_to_compile and stages):
        return Diagnosis()
    named = _failing_pass(inquiry, inquiry.spec.edit({("compile", "env", "TTXLA_LOGGER_LEVEL"): "VERBOSE"}))
    pipeline = _PIPELINES.get(list(stages)[-1], "the conversion from StableHLO to TTIR")
    return named if named.failing_pass else Diagnosis(pipeline)


def _failing_pass(inquiry: Inquiry, verbose: Spec) -> Diagnosis:
    """From a run that prints the IR around each pass. A crash is in the pass that did not end."""
    if not inquiry.fails_to_compile:
        return Diagnosis()
    log = inquiry.trial(verbose, Stage.COMPILE).log
    dumps = list(_DUMP.finditer(log))
    unfinished = (dump for dump in dumps[-1:] if dump["when"] == "Before")
    if not (culprit := next((dump for dump in dumps if dump["failed"]), None) or next(unfinished, None)):
        return Diagnosis()
    starts = [dump for dump in dumps[: dumps.index(culprit) + 1] if dump["when"] == "Before"]
    if starts and starts[-1]["name"] == culprit["name"]:
        text = log[starts[-1].end() :]
        if end := re.search(r"^\}.*\n(?:#loc.*\n)*", text, re.MULTILINE):
            (inquiry.folder / "before_the_failing_pass.mlir").write_text(text[: end.end()])
    return Diagnosis(culprit["flag"] or culprit["name"])
