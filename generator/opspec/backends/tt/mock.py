"""The script that stands in for a card: the real plugin, on a mock."""

from dataclasses import replace
from pathlib import Path

from opspec.backends.tt.options import text_options
from opspec.core.case import Case
from opspec.core.script import Device, Script
from opspec.core.source import literal, long_string
from opspec.core.stage import Stage

_NO_CARD = "no card was used, so numerics, hangs and crashes on the device could not show"
MODES = ("card", "mock", "compile-only")
PLUGIN = ("jax==0.7.1", "jax-tt-plugin==0.1.3")

DEBUG = """\
# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log\
"""
_FIND_PLUGIN = """\
# Where this Python has no Tenstorrent plugin, go on in the one that `opspec setup tt` installed.
if not any(find_spec(name) for name in ("pjrt_plugin_tt", "jax_plugins")):
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    python = Path(cache, "opspec/tt/bin/python")
    if Path(sys.prefix) != python.parents[1]:
        os.execv(python, [python, *sys.argv])
"""
# One Blackhole p150, as tt-umd describes a cluster. The mock does not open a Wormhole.
MOCK_CARD = '''\
# A mock card: the compiler and the host runtime are real, but no kernel runs and results are zeros.
scratch = tempfile.TemporaryDirectory()
Path(scratch.name, "card.yaml").write_text("""
arch: {0: blackhole}
chips: {}
chip_unique_ids: {0: 1}
ethernet_connections: []
chips_with_mmio: [{0: 0}]
harvesting:
  0: {noc_translation: true, harvest_mask: 192, dram_harvesting_mask: 0,
      eth_harvesting_mask: 288, pcie_harvesting_mask: 2, l2cpu_harvesting_mask: 0}
boards: [[{board_id: 4398046511104}, {board_type: p150}, {chips: [0]}]]
""")
os.environ["TT_METAL_MOCK_CLUSTER_DESC_PATH"] = f"{scratch.name}/card.yaml"
for name in ("TMPDIR", "TT_METAL_CACHE", "TT_METAL_LOGS_PATH"):
    os.environ[name] = scratch.name\
'''


def stand_in(
    case: Case, mlir: str, arguments: list[tuple[list[int], str]], mode: str, python: Path
) -> Script:
    """Hands the case's StableHLO to the real plugin, on a mock card."""
    env = {
        "JAX_PLATFORMS": "tt",
        "JAX_ENABLE_X64": "1",
        "TT_METAL_INSPECTOR": "0",
        "TT_METAL_INSPECTOR_RPC": "0",
    }
    # Only the StableHLO of the op is left, so none of the spec's imports are needed.
    script = Script(replace(case, framework="jax", imports=(), inputs=()), env=env | dict(case.env))
    script.ran_on, script.requires, script.python, script.private_tmp = (
        f"tt:{mode}",
        list(PLUGIN),
        python,
        True,
    )
    script.untested, script.allocates = _NO_CARD, False
    script.shared_as = "tt"  # the plugin takes seconds to start
    if case.torch_options:
        script.aside = "torch_options were not applied, since torch.compile runs only with a card"
    script.preamble = _FIND_PLUGIN.strip()
    script.setup += [DEBUG, MOCK_CARD, 'device = jax.devices("tt")[0]']
    script.add(f"mlir = {long_string(chr(10) + mlir.strip() + chr(10))}")
    script.stage(
        Stage.COMPILE,
        "options = xla_client.CompileOptions()",
        f"options.env_option_overrides = {literal(list(text_options(case).items()))}" if case.options else "",
        "compiled = device.client.compile_and_load(mlir, xla_client.DeviceList((device,)), options)",
    )
    if mode == "mock":
        script.stage(
            Stage.RUN,
            "arguments = [",
            *(f"    np.zeros({literal(tuple(shape))}, jnp.{dtype})," for shape, dtype in arguments),
            "]",
            "results = jax.block_until_ready(compiled.execute(jax.device_put(arguments, device)))",
        )
    script.add('print("No failure without a card. Numerics, hangs and crashes show only on one.")')
    return script


CARD = Device("tt", visible="TT_VISIBLE_DEVICES", stuck=r"potential hang detected|device is unrecoverable")
