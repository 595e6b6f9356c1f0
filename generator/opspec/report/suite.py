"""A corpus's results as JUnit XML, and two runs side by side."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from opspec.core.errors import OpspecError
from opspec.core.failure import Kind
from opspec.core.messages import signature_of
from opspec.core.verdict import Verdict
from opspec.jobs.run import Result

SWEEP_ROWS = "ops.jsonl"
Saved = dict[str, Any]  # a line of `run --json` or `sweep --json`
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# The first release's signatures for every C++ error of Inductor, and for every UNREACHABLE abort.
_SAYS_NOTHING = re.compile(r"Command: |UNREACHABLE executed(?: at <path>)?!")
_TAGS = {1: "failure", 2: "error", 3: "skipped"}


def check_junit_path(path: Path | None, saved_run: Path | None = None) -> None:
    """Before the work starts."""
    is_an_input = path and path.suffix.lower() in (".yaml", ".yml", ".mlir", ".py")
    if path and (is_an_input or (saved_run and path.resolve() == saved_run.resolve())):
        raise OpspecError(f"--junit would overwrite {path}; give it a file of its own, as results.xml")


def write_junit(path: Path, results: Sequence[Result]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_junit(results), "utf-8")  # in place, since it may be a link or a pipe


def _junit(results: Sequence[Result]) -> str:
    codes = [result.exit_code for result in results]
    counts = {
        "tests": len(codes),
        "failures": codes.count(1),
        "errors": codes.count(2),
        "skipped": codes.count(3),
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", {k: str(n) for k, n in counts.items()}, name="opspec")
    for result in results:
        name, seconds = _NOT_XML.sub("?", result.spec), f"{result.seconds:.3f}"
        test = ElementTree.SubElement(suite, "testcase", classname="opspec", name=name, time=seconds)
        summary = _NOT_XML.sub("?", result.summary)
        if tag := _TAGS.get(result.exit_code):
            ElementTree.SubElement(test, tag, message=summary).text = _NOT_XML.sub("?", result.log[-8000:])
        else:
            ElementTree.SubElement(test, "system-out").text = summary
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="unicode", xml_declaration=True) + "\n"


class Change(NamedTuple):
    spec: str
    before: str
    after: str

    def to_json(self) -> dict[str, str]:
        return self._asdict()


def read_run(path: Path) -> list[Saved]:
    """Or the folder of a sweep."""
    path = path / SWEEP_ROWS if path.is_dir() else path
    try:
        saved = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if all(isinstance(line, dict) and {"spec", "verdict"} <= line.keys() for line in saved):
            return saved
    except ValueError:
        pass
    raise OpspecError(f"{path} is not a saved run; make one with `opspec run --json > {path}`")


def failed(line: Saved | None) -> bool:
    return bool(line and line["verdict"] in (Verdict.REPRODUCED, Verdict.DIFFERENT))


def changes(before: Sequence[Saved], after: Sequence[Saved]) -> Iterator[Change]:
    old, new = ({title_of(line): line for line in run} for run in (before, after))
    for spec in old | new:
        was, now = old.get(spec), new.get(spec)
        if not (was and now and _is_unchanged(was, now)):
            yield Change(spec, _state(was), _state(now, failed_before=failed(was)))


def title_of(line: Saved) -> str:
    """A sweep has a line for each op of a spec."""
    if "count" not in line:
        return str(line["spec"])
    shapes = (f"{entry['dtype']}{entry['shape']}" for entry in line["inputs"].values())
    return f"{line['spec']}: {line['op']} on {', '.join(shapes)}"


def _state(line: Saved | None, failed_before: bool = False) -> str:
    if not line:
        return "not run"
    status = str(line.get("status", line["verdict"]))
    if failed(line):
        return f"{status}: {_failure(line).get('signature')}"
    if line["verdict"] != Verdict.PASSED or status == "compiles":
        return status
    # A saved "fixed" was said against some other run, or by the first release against none.
    return "fixed" if failed_before else status.replace("fixed", "not reproduced")


def _failure(line: Saved) -> dict[str, Any]:
    return line["failure"] if isinstance(line.get("failure"), dict) else {}


def _is_unchanged(was: Saved, now: Saved) -> bool:
    old, new = _failure(was), _failure(now)
    if not (failed(was) and failed(now)):
        compiles = [line.get("status") == "compiles" for line in (was, now)]
        return was["verdict"] == now["verdict"] and compiles[0] == compiles[1]
    if old.get("signature_version") != new.get("signature_version"):
        return _may_be_same(old, new)
    return (_state(was), old.get("signal")) == (_state(now), new.get("signal"))


def _may_be_same(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """For failures that two versions of opspec have saved: a change in opspec is none in the compiler."""
    if (old.get("kind"), old.get("signal")) != (new.get("kind"), new.get("signal")):
        return False
    first, second = (signature_of(str(failure.get("signature"))) for failure in (old, new))
    if old.get("kind") in [kind for kind in Kind if kind.is_mismatch]:
        return ("NaN" in first) == ("NaN" in second)
    messages = {signature_of(str(failure.get("message"))) for failure in (old, new)}
    return first == second or len(messages) == 1 or any(map(_SAYS_NOTHING.match, (first, second)))
