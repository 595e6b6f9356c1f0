"""A corpus's results as JUnit XML, and two runs side by side."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from opspec.core.errors import OpspecError
from opspec.jobs.run import Result

Saved = dict[str, Any]  # a line of `run --json`
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TAGS = {1: "failure", 2: "error", 3: "skipped"}


def junit(results: Sequence[Result]) -> str:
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
    try:
        saved = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if all(isinstance(line, dict) and {"spec", "verdict"} <= line.keys() for line in saved):
            return saved
    except ValueError:
        pass
    raise OpspecError(f"{path} is not a saved run; make one with `opspec run --json > {path}`")


def changes(before: Sequence[Saved], after: Sequence[Saved]) -> Iterator[Change]:
    old, new = ({line["spec"]: _state(line) for line in run} for run in (before, after))
    for spec in old | new:
        if old.get(spec) != new.get(spec):
            yield Change(spec, old.get(spec, "not run"), new.get(spec, "not run"))


def _state(line: Saved) -> str:
    failed = line["verdict"] in ("reproduced", "different")
    return f"{line.get('status', line['verdict'])}" + (f": {line['failure']['signature']}" if failed else "")
