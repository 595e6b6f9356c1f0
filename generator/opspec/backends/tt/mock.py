"""The script that stands in for a card: the real plugin, on a mock."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opspec.backends.tt import boards, wormhole
from opspec.backends.tt.options import text_options
from opspec.core.case import Case
from opspec.core.script import Device, Script
from opspec.core.source import literal, long_string
from opspec.core.stage import Stage

NO_CARD = "no card was used, so numerics, hangs and crashes on the device could not show"
MODES = ("card", "mock", "compile-only")
PLUGIN = ("jax==0.7.1", "jax-tt-plugin==0.1.3")
CARD = Device(
    "tt",
    visible="TT_VISIBLE_DEVICES",
    stuck="potential hang detected|device is unrecoverable|Timed out while waiting for active ethernet core",
)

DEBUG = """\
# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log\
"""
_FIND_PLUGIN = """\
# Where this Python has no Tenstorrent plugin, go on in the one that `opspec setup tt` installed.
cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
if not (find_spec("pjrt_plugin_tt") or (find_spec("jax_plugins") and find_spec("jax_plugins.libtt"))):
    python = cache / "opspec/tt/bin/python"
    if Path(sys.prefix) != python.parents[1]:
        os.execv(python, [python, *sys.argv])\
"""
_MOCK = '''\
# A mock {name}: the compiler and the host runtime are real, but no kernel runs and results mean nothing.
scratch = tempfile.TemporaryDirectory()
Path(scratch.name, "card.yaml").write_text("""
{descriptor}
""")
os.environ["TT_METAL_MOCK_CLUSTER_DESC_PATH"] = f"{{scratch.name}}/card.yaml"
for name in ("TMPDIR", "TT_METAL_CACHE", "TT_METAL_LOGS_PATH"):
    os.environ[name] = scratch.name
for name in ("TT_VISIBLE_DEVICES", "TT_METAL_VISIBLE_DEVICES", "TT_MESH_GRAPH_DESC_PATH"):
    os.environ.pop(name, None)  # they speak of real cards\
'''
_ENV = {
    "JAX_PLATFORMS": "tt",
    "JAX_ENABLE_X64": "1",
    "TT_METAL_INSPECTOR": "0",
    "TT_METAL_INSPECTOR_RPC": "0",
}


class Module(NamedTuple):
    """StableHLO as the plugin takes it."""

    mlir: str
    arguments: list[tuple[list[int], str]]  # the shape and the dtype of each
    chips: int  # that its mesh spans


def opening(case: Case, python: Path) -> Script:
    """The start of the script, which opens the case's board. It takes seconds, so specs share it."""
    name = case.board or boards.DEFAULT
    # Only the StableHLO of the op is left, so none of the spec's imports are needed.
    bare = replace(case, framework="jax", imports=(), inputs=(), calls=())
    script = Script(bare, env=_ENV | dict(case.env), requires=list(PLUGIN), python=python)
    script.untested, script.allocates, script.shared_as = NO_CARD, False, f"tt {name}"
    script.preamble = _FIND_PLUGIN
    script.setup += [DEBUG, _MOCK.format(name=name, descriptor=boards.descriptor(boards.BOARDS[name]))]
    if boards.BOARDS[name].is_wormhole:
        script.use("ctypes", "import ctypes")
        script.setup.append(wormhole.ADD_TO_PLUGIN)
    script.setup.append('devices = jax.devices("tt")')
    return script


def finish(script: Script, modules: Sequence[Module], run: bool) -> None:
    """Hands the plugin each module: one for each call that has a graph of its own."""
    suffixes = [""] if len(modules) == 1 else [f"_{n + 1}" for n in range(len(modules))]
    for module, suffix in zip(modules, suffixes, strict=True):
        script.add(f"mlir{suffix} = {long_string(chr(10) + module.mlir.strip() + chr(10))}")
    chips = modules[0].chips
    compiles = (
        f"compiled{n} = devices[0].client.compile_and_load(mlir{n}, chips, options)" for n in suffixes
    )
    script.stage(
        Stage.COMPILE,
        f"chips = xla_client.DeviceList(tuple(devices[:{chips}]))",
        *_options(script.case, chips),
        *compiles,
    )
    if run:
        script.stage(
            Stage.RUN, *(line for pair in zip(modules, suffixes, strict=True) for line in _run(*pair))
        )
    script.add('print("No failure without a card. Numerics, hangs and crashes show only on one.")')


def _options(case: Case, chips: int) -> list[str]:
    lines = ["options = xla_client.CompileOptions()"]
    if case.options:
        lines.append(f"options.env_option_overrides = {literal(list(text_options(case).items()))}")
    if chips > 1:
        lines += [
            f"options.num_partitions = {chips}",
            "build = options.executable_build_options",
            "build.use_spmd_partitioning = build.use_shardy_partitioner = True",
            f"build.device_assignment = xla_client.DeviceAssignment.create(np.arange({chips})[None])",
        ]
    return lines


def _run(module: Module, suffix: str) -> list[str]:
    return [
        "arguments = [",
        *(f"    np.zeros({literal(tuple(shape))}, jnp.{dtype})," for shape, dtype in module.arguments),
        "]",
        f"results = jax.block_until_ready(compiled{suffix}.execute(jax.device_put(arguments, devices[0])))",
    ]
