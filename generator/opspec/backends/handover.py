"""Which target a captured program was meant for, from the backend and the device that its script named."""

from typing import Any

from opspec.backends.registry import target_names
from opspec.inside.capture.journal import Card, Program, Route

CARDS = [
    Card(
        "tt",
        device_files="/dev/tenstorrent/[0-9]*",
        emulators=["TT_COMPILE_ONLY_SYSTEM_DESC", "TT_METAL_MOCK_CLUSTER_DESC_PATH", "TT_METAL_SIMULATOR"],
        packages=["tt_torch", "tt_jax", "torch_plugin_tt", "jax_plugin_tt", "pjrt_plugin_tt"],
    )
]


def target_keys(program: Program) -> dict[str, Any]:
    """A spec's `target` and `compile`."""
    target = _target(program)
    if not target or target == "eager":
        return {"target": "eager"}
    settings = {
        "mode": "lazy" if program.route is Route.LAZY else None,
        "device": None if program.device in ("cpu", target) else program.device,
        "options": program.options,
        "torch_options": program.torch_options,
        "env": program.env,
    }
    given = {key: value for key, value in settings.items() if value}
    return {"target": target} | ({"compile": given} if given else {})


def has_target(program: Program) -> bool:
    return _target(program) is not None


def _target(program: Program) -> str | None:
    """A backend or a device with the name of a target is that target, also one from another package."""
    if program.route is Route.MODULE:
        return "eager"
    if named := next((name for name in (program.backend, program.device) if name in target_names()), None):
        return named
    return "xla" if program.backend in (None, "openxla") else None
