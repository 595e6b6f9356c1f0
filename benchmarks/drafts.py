"""The round trip of each failing spec: run it, draft from its log, and minimize the draft.

    python benchmarks/drafts.py [NAME...]

A log that names no op cannot make the trip; `capture` is for those.
"""

import sys
import tempfile
import time
from pathlib import Path

import opspec
from opspec.core.spec import MISSING

SPECS = Path(__file__).absolute().parents[1] / "specs"
BUDGET = 150  # trials


def round_trip(spec: opspec.Spec, folder: Path) -> str:
    if spec.get("target") == "tt":  # only then does its log hold the ops
        spec = spec.edit({("compile", "env", "TTXLA_LOGGER_LEVEL"): "DEBUG"})
    first = opspec.run(spec)
    if first.verdict != "reproduced" or not first.failure:
        return f"| not run: {first.verdict}"
    (folder / "run.log").write_text(first.log)
    drafted = opspec.draft(folder / "run.log")
    if not drafted or drafted.data["op"].get("call") == MISSING:
        return "| the log names no op"
    draft = opspec.parse(drafted.text)
    op = f"`{draft.op_text}`{', shapes searched' * bool(draft.open_inputs)}"
    found = opspec.minimize(draft, folder / "out", budget=BUDGET)
    if not isinstance(found, opspec.Finding):
        return f"{op} | NO: {found.summary}"
    failure = found.result.failure
    same = failure and failure.signature == first.failure.signature and found.confirmed
    return (
        f"{op} | {'same failure' if same else f'NO: {failure and failure.headline}'}, {found.trials} trials"
    )


def main(names: list[str]) -> None:
    print("| Spec | Draft | `minimize` | Seconds |\n|---|---|---|---|")
    for path in sorted(SPECS.rglob("*.yaml")):
        spec = opspec.load(path)
        if spec.get("expect", default="pass") != "pass" and (not names or path.stem in names):
            started = time.monotonic()
            with tempfile.TemporaryDirectory(prefix="opspec-") as folder:
                row = round_trip(spec, Path(folder))
            print(f"| {path.stem} | {row} | {time.monotonic() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
