"""`doctor`: which targets work here, shown by running a trivial op on each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from opspec.case.model import bind
from opspec.jobs.lab import Lab
from opspec.jobs.run import run
from opspec.render import targets
from opspec.spec import files

_PAIRS = [("torch", "eager"), ("torch", "inductor"), ("torch", "xla"), ("jax", "xla")]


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
        versions = lab.toolchain.versions_for(*targets.repro(bind(spec)).packages, pair[1])
        reason = result.reason or (result.failure.headline if result.failure else "")
        return Check(*pair, result.verdict == "passed", result.ran_on, versions, reason)

    framework = (
        "torch" if "torch_xla" in lab.toolchain.modules and "jax" not in lab.toolchain.modules else "jax"
    )
    return lab.map(check, [*_PAIRS, *((framework, target) for target in ("tt", "iree", "torq"))])
