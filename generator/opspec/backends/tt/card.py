"""The script for a card."""

from opspec.backends.frameworks import Framework, Jax, Torch
from opspec.backends.frameworks.checks import Precision
from opspec.backends.frameworks.torch_devices import run_on_torch_xla
from opspec.backends.tt.mock import CARD, DEBUG
from opspec.backends.tt.options import text_options
from opspec.core.source import literal

# 0.99 is what tt-xla's own tests require by default.
PRECISION = Precision(products="bfloat16", narrow_products=True, pcc=0.99)


def write(framework: Framework) -> None:
    script, case = framework.script, framework.case
    script.ran_on, script.requires, script.fragile = "tt:card", None, True
    script.setup.append(DEBUG)
    if isinstance(framework, Jax):
        framework.use_platform("tt")
    framework.build()
    framework.reference()
    if isinstance(framework, Jax):
        framework.compile_and_run("tt", dict(text_options(case)))
    elif isinstance(framework, Torch):
        script.setup.append('xr.set_device_type("TT")')
        if case.mesh:
            script.env["CONVERT_SHLO_TO_SHARDY"] = "1"
            script.setup.append("xr.use_spmd()")
        framework.open_xla_early()
        if case.options:
            script.add(f"torch_xla.set_custom_compile_options({literal(dict(case.options))})")
        run_on_torch_xla(framework, "tt")
    framework.compare(PRECISION)
    script.device, script.shared_as = CARD, repr(case.options)
