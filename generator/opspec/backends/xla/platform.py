"""The PJRT platform of a case."""

from opspec.core.case import Case


def platform_of(case: Case) -> str:
    platform = (case.device or "cpu").lower()
    return {"gpu": "cuda", "metal": "METAL"}.get(platform, platform)  # jax-metal registers in capitals
