"""`doctor`: which targets work here, shown by running a trivial op on each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from opspec.backends import scripts
from opspec.backends.registry import all_targets, target_named
from opspec.core.case import bind
from opspec.core.verdict import Verdict
from opspec.jobs.run import run
from opspec.sources.specs import files
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class Check:
    framework: str
    target: str
    usable: bool
    ran_on: str | None
    versions: dict[str, str]
    reason: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def doctor(lab: Lab) -> Iterator[Check]:
    def check(pair: tuple[str, str]) -> Check:
        text = (
            f"{{framework: {pair[0]}, target: {pair[1]}, op: x + x, inputs: {{x: 8x16xbf16}}, expect: pass}}"
        )
        (spec,) = files.parse(text)
        result = run(lab, spec)
        versions = lab.toolchain.versions_for(*scripts.repro(bind(spec)).packages) | target_named(
            pair[1]
        ).versions(lab)
        reason = result.reason or (result.failure.headline if result.failure else "")
        return Check(*pair, result.verdict is Verdict.PASSED, result.ran_on, versions, reason)

    framework = (
        "torch" if "torch_xla" in lab.toolchain.modules and "jax" not in lab.toolchain.modules else "jax"
    )
    pairs = [
        (name, t.name) for t in all_targets() for name in ([framework] if t.checkups is None else t.checkups)
    ]
    return lab.map(check, pairs)
