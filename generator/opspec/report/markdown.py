"""report.md, ready to paste into a bug report."""

import re

from opspec.core.case import bind
from opspec.core.inputs import Input
from opspec.core.spec import Spec
from opspec.jobs.findings import Finding

_MOST_LISTED = 8  # inputs; a recorded model has one for each weight
INTERRUPTED = """\
# Interrupted

This is the smallest failing case found before the run was stopped. It is not confirmed.
Run the same command again to go on from there.
"""


def report(finding: Finding) -> str:
    original, script, versions = (
        finding.original or finding.spec,
        str(finding.files["repro.py"]),
        finding.versions,
    )
    case, failure, ran_on = bind(finding.spec), finding.result.failure, finding.result.ran_on
    assert failure
    same = "the same error" if failure.has_message else "the same symptom (there is no message to compare)"
    facts = [
        f"Inputs: {inline_code(inputs_of(finding.spec))}; {elements_of(finding)} with the parameters.",
        *([f"It ran {inline_code(str(case.origin))}."] if any(case.origin) else []),
        f"Reduced from {inline_code(inputs_of(original))}, with {same}.",
        f"No smaller case found in {finding.trials} trials.",
        *(["Confirmed by running the script below alone, in a new process."] if finding.confirmed else []),
        *finding.insight.sentences(),
        *finding.notes,
    ]
    if untested := finding.result.untested:
        facts.append(f"{untested[0].upper()}{untested[1:]}.")
    symptom = f"Kind: {failure.kind}, at the {failure.stage} stage" + (
        f", {failure.signal}" if failure.signal else ""
    )
    sections = [
        f"# {inline_code(finding.spec.op_text.splitlines()[-1])} fails on {ran_on}",
        _block(case.description, "text") if case.description else "",
        f"Source: {inline_code(case.source)}" if case.source else "",
        "\n".join(
            f"- {' '.join(fact.split()).replace('<', '&lt;') if '`' not in fact else fact}" for fact in facts
        ),
        f"## Failure\n\n{symptom}",
        _block("\n".join(failure.text.strip().splitlines()[:20]), "text") if failure.text else "",
        "## To reproduce\n\nRun `python repro.py`. The IR is in `minimal.mlir`, the output in `minimal.log`.",
        _block(script, "python"),
        "## Versions\n\n" + "\n".join(f"- {name} {version}" for name, version in versions.items()),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def elements_of(finding: Finding) -> str:
    return "1 element" if finding.elements == 1 else f"{finding.elements} elements"


def inputs_of(spec: Spec) -> str:
    if spec.open_inputs:
        return "unknown shapes"
    inputs = bind(spec).inputs
    listed = map(_described, inputs[:_MOST_LISTED])
    more = f" and {len(inputs) - _MOST_LISTED} more" * (len(inputs) > _MOST_LISTED)
    return (", ".join(listed) or "no inputs") + more


def _described(item: Input) -> str:
    if item.is_scalar:
        return f"{item.name} = {item.values}"
    tensor = f"{item.name}: {item.dtype}{list(item.shape)}"
    # A layout that is left after a reduction is part of the bug.
    if isinstance(item.layout, str):
        return tensor if item.layout == "contiguous" else f"{tensor} {item.layout}"
    return f"{tensor} transposed as {item.order}" if item.order else tensor


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def inline_code(text: str) -> str:
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"


def _block(text: str, language: str) -> str:
    return f"{_fence(text, 3)}{language}\n{text.strip()}\n{_fence(text, 3)}"
