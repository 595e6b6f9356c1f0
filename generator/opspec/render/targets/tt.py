"""Tenstorrent's tt-xla: the script for a card, and its stand-in for a machine without one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from opspec.case.model import Case
from opspec.errors import suggest
from opspec.render.frameworks import Framework, Jax, Torch
from opspec.render.script import Script
from opspec.render.source import literal, long_string
from opspec.render.targets.base import Problem, Target, as_text
from opspec.render.targets.xla import run_on_torch_xla

MODES = ("card", "mock", "compile-only")
PLUGIN = ("jax==0.7.1", "jax-tt-plugin==0.1.3")

# From tt-xla's pjrt_implementation/src/api/compile_options.cc, which ignores any other key.
_SWITCH = ("true", "false", "1", "0", "yes", "no", "on", "off")
OPTIONS: dict[str, tuple[str, ...]] = {
    "optimization_level": ("0", "1", "2"),
    "backend": ("default", "ttnn_flatbuffer", "codegen_cpp", "codegen_py", "codegen_load_py"),
    **dict.fromkeys(("experimental_weight_dtype", "experimental-kv-cache-dtype", "math_fidelity"), ()),
    **dict.fromkeys(("export_path", "export_model_name", "ttnn_perf_metrics_output_file"), ()),
    **dict.fromkeys(
        (
            "codegen_split_files",
            "codegen_try_recover_structure",
            "dry_run",
            "enable_activation_dtype_lowering",
            "enable_const_eval",
            "enable_const_eval_inputs_to_system_memory",
            "enable_const_eval_on_cpu",
            "enable_create_d2m_subgraphs",
            "enable_trace",
            "experimental-enable-dram-space-saving-optimization",
            "experimental_enable_fusing_conv2d_with_multiply_pattern",
            "experimental_enable_permute_matmul_fusion",
            "export_tensors",
            "fp32_dest_acc_en",
            "target_module",
            "ttnn_perf_metrics_enabled",
        ),
        _SWITCH,
    ),
}
_DEBUG = """\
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


class Tenstorrent(Target):
    shards = True

    def uses_torch_compile(self, case: Case) -> bool:
        return case.framework == "torch" and case.mode == "compile"

    def problems(self, case: Case) -> Iterator[Problem]:
        yield from super().problems(case)
        if case.device and case.device.lower() not in MODES:
            yield Problem(
                ("compile", "device"), f"unknown device {case.device!r}; {suggest(case.device, MODES)}"
            )
        for name, value in case.options.items():
            key = ("compile", "options", name)
            if name not in OPTIONS:
                yield Problem(
                    key, f"tt-xla ignores the unknown option {name!r}; {suggest(name, OPTIONS)}", True
                )
            elif OPTIONS[name] and as_text(value).lower() not in OPTIONS[name]:
                yield Problem(key, f"tt-xla aborts on {value!r}; {suggest(value, OPTIONS[name])}")

    def write(self, framework: Framework) -> None:
        script, case = framework.script, framework.case
        script.ran_on, script.requires, script.fragile = "tt:card", None, True
        script.setup.append(_DEBUG)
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
        framework.compare(default_pcc=0.99)
        script.device = "tt"


def text_options(case: Case) -> dict[str, str]:
    """The plugin reads every option as text."""
    return {name: as_text(value) for name, value in case.options.items()}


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
    script.preamble = _FIND_PLUGIN.strip()
    script.setup += [_DEBUG, MOCK_CARD, 'device = jax.devices("tt")[0]']
    script.add(f"mlir = {long_string(chr(10) + mlir.strip() + chr(10))}")
    script.stage(
        "compile",
        "options = xla_client.CompileOptions()",
        f"options.env_option_overrides = {literal(list(text_options(case).items()))}" if case.options else "",
        "compiled = device.client.compile_and_load(mlir, xla_client.DeviceList((device,)), options)",
    )
    if mode == "mock":
        script.stage(
            "run",
            "arguments = [",
            *(f"    np.zeros({literal(tuple(shape))}, jnp.{dtype})," for shape, dtype in arguments),
            "]",
            "results = jax.block_until_ready(compiled.execute(jax.device_put(arguments, device)))",
        )
    script.add('print("No failure without a card. Numerics, hangs and crashes show only on one.")')
    return script
