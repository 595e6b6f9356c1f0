"""Scalars, several calls, the names of inputs, and state that the reference and the target must not share."""

import ast
import symtable

import pytest

import opspec
from helpers import SPECS, write_spec
from opspec.backends import scripts
from opspec.core import code
from opspec.core.case import bind
from opspec.core.names import SCRIPT_NAMES
from opspec.sources.specs import files

LAZY = {"framework": "torch", "compile": {"mode": "lazy"}}
CALLS = {"inputs": {"x": ["N", 4], "k": {"scalar": 2}}, "dims": {"N": 3}, "calls": [{}, {"N": 5, "k": 0.5}]}


def run(folder, **keys):
    return opspec.run(write_spec(folder, **keys))


class AsGenerators(ast.NodeTransformer):
    """symtable lists a comprehension's variables among the globals, but not a generator's."""

    def visit_ListComp(self, node):
        return self.generic_visit(ast.GeneratorExp(ast.Constant(None), node.generators))

    visit_SetComp = visit_DictComp = visit_ListComp


def global_names(text):
    text = ast.unparse(AsGenerators().visit(ast.parse(text)))
    return set(symtable.symtable(text, "repro.py", "exec").get_identifiers())


def test_every_name_that_a_script_sets_is_known():
    specs = [spec for path in sorted(SPECS.rglob("*.yaml")) for spec in files.read(path)]
    specs += [
        spec for path in (SPECS.parent / "tests/data/verdicts").glob("*.yaml") for spec in files.read(path)
    ]
    used = set()
    for case in map(bind, specs):
        own = {*case.variables, *(word for line in case.imports for word in line.replace(".", " ").split())}
        for script in (scripts.repro(case), scripts.export_only(case), scripts.reference_only(case, True)):
            used |= global_names(script.text) - own
    assert {name for name in used - SCRIPT_NAMES if not code.is_builtin(name)} <= {"__file__"}


@pytest.mark.parametrize("keys", [LAZY, {"framework": "jax"}], ids=["torch", "jax"])
def test_an_input_may_have_any_name(tmp_path, keys):
    names = sorted(SCRIPT_NAMES | {"print", "list", "__name__", "op_input"})
    result = run(
        tmp_path,
        op=f"[{', '.join(f'{name} * 2' for name in names)}]",
        inputs=dict.fromkeys(names, "2x2"),
        **keys,
    )
    assert result.verdict == "passed", result.log


@pytest.mark.parametrize(
    "keys", [LAZY, {"framework": "torch"}, {"framework": "jax"}], ids=["lazy", "compile", "jax"]
)
def test_each_call_gets_its_own_dims_and_scalars(tmp_path, keys):
    op = "x.reshape(N, 2, -1).sum(1) * k"
    assert run(tmp_path, op=op, grad=True, **CALLS, **keys).verdict == "passed"
    result = run(tmp_path, op=op, reference=f"{op} + (N == 5 and k == 0.5)", **CALLS, **keys)
    assert "result 0 of call 2" in result.failure.headline


def test_a_later_call_sees_what_an_earlier_one_wrote(tmp_path):
    op = "x.add_(k)\nx * (2 if x.is_xla and x.min() > 50 else 1)"
    keys = {"inputs": {"x": [4], "k": {"scalar": 40}}, "calls": [{}, {}]}
    assert "of call 2" in run(tmp_path, op=op, **keys, **LAZY).failure.headline


def test_a_torch_op_without_inputs_runs_on_the_device(tmp_path):
    op = "t = torch.arange(8).cumsum(0)\nt + t.is_xla"
    result = run(tmp_path, op=op, inputs={}, **LAZY)
    assert result.verdict == "reproduced" and result.failure.signature == "wrong values", result.log


def test_modules_that_are_hard_to_copy(tmp_path):
    (tmp_path / "nets.py").write_text(
        "import torch\n"
        "def net():\n"
        "    layer = torch.nn.utils.weight_norm(torch.nn.Linear(100, 3))\n"
        "    layer.functions = torch.nn.functional\n"
        "    return layer\n"
    )
    result = run(
        tmp_path, op={"constructor": "nets.net()"}, reference="op(x)", framework="torch", target="eager"
    )
    assert result.verdict == "passed", result.log


def test_a_flax_modules_state_is_compared_and_not_shared(tmp_path):
    (tmp_path / "nets.py").write_text(
        "import jax\nfrom flax import nnx\n"
        "class Counter(nnx.Module):\n"
        "    def __init__(self, bug):\n"
        "        self.total, self.bug = nnx.Variable(jax.numpy.zeros(())), bug\n"
        "    def __call__(self, x):\n"
        "        self.total[...] += 1 + self.bug * isinstance(x, jax.core.Tracer)\n"
        "        return x\n"
    )
    verdicts = [run(tmp_path, op={"constructor": f"nets.Counter({bug})"}).verdict for bug in (0, 1)]
    assert verdicts == ["passed", "reproduced"]


def test_a_linen_module_runs_as_an_nnx_one_does(tmp_path):
    op = {"constructor": "ln.Dense(4)", "call": "op(x) * 2"}
    spec = write_spec(tmp_path, imports=["import flax.linen as ln"], op=op, dtype="bf16", grad=True)
    assert opspec.run(spec).verdict == "passed"
    (made,) = opspec.generate(spec, out=tmp_path / "out")
    assert "tensor<100x4xbf16>" in (tmp_path / "out/spec/minimal.mlir").read_text(), made


def test_torch_code_can_shard_over_the_mesh(tmp_path):
    op = 'y = x * 2\nxs.mark_sharding(y, mesh, ("d", None))\ny + 1'
    result = run(tmp_path, op=op, imports=["import torch_xla.distributed.spmd as xs"], mesh={"d": 2}, **LAZY)
    assert result.verdict == "passed", result.log


def test_a_torch_mesh_of_other_devices_is_no_finding(tmp_path):
    (tmp_path / "one_device.py").write_text("import os\nos.environ['CPU_NUM_DEVICES'] = '1'\n")
    result = run(tmp_path, imports=["one_device"], mesh={"d": 2}, **LAZY)
    assert result.verdict == "unavailable" and "the mesh has 2 devices" in result.reason


@pytest.mark.parametrize(
    ("shape", "layout", "strides"),
    [
        ([7, 1], "transposed", [1, 7]),
        ([1, 7], [1, 0], [1, 1]),
        ([2, 1, 3, 4], "channels_last", [12, 1, 4, 1]),
    ],
)
def test_a_layout_gives_the_real_strides_of_a_dimension_of_one(tmp_path, shape, layout, strides):
    keys = {"framework": "torch", "target": "eager", "inputs": {"x": {"shape": shape, "layout": layout}}}
    assert (
        run(tmp_path, op="torch.tensor(x.stride())", reference=f"torch.tensor({strides})", **keys).verdict
        == "passed"
    )


@pytest.mark.parametrize("target", ["xla", "eager"])
@pytest.mark.parametrize("op", ["exit()", "sys.exit(3)", "os._exit(0)"])
def test_an_op_that_ends_the_process_gets_no_verdict(tmp_path, op, target):
    assert run(tmp_path, op=op, imports=["os", "sys"], target=target).verdict == "inconclusive"


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_recorded_model_opens_its_file_once(tmp_path, framework):
    import numpy as np
    from safetensors.numpy import save_file

    count = 400
    save_file({f"layer.{n}": np.full(2, n, np.float32) for n in range(count)}, tmp_path / "w.safetensors")
    inputs = {
        f"w{n}": {"shape": [2], "values": {"file": {"path": "w.safetensors", "key": f"layer.{n}"}}}
        for n in range(count)
    }
    lines = [
        "h0 = w0",
        *(f"h{n} = h{n - 1} + w{n}  # in layer.{n} at model.py:{n}" for n in range(1, count)),
        f"h{count - 1}  # the end",
    ]
    keys = {"op": "\n".join(lines), "reference": f"w0 + {sum(range(count))}", "target": "eager"}
    spec = write_spec(tmp_path, framework=framework, inputs=inputs, **keys)
    assert opspec.script(spec).count("w.safetensors") == 1
    assert opspec.run(spec).verdict == "passed"


def test_the_card_script_of_a_module_that_returns_a_tuple_only_compiles():
    module = (
        "func.func @main(%a: tensor<2xf32>) -> tuple<tensor<2xf32>> {\n"
        "  %0 = stablehlo.tuple %a : tuple<tensor<2xf32>>\n  return %0 : tuple<tensor<2xf32>>\n}"
    )
    script = opspec.script(
        opspec.parse(files.dump({"framework": "mlir", "op": {"mlir": module}, "target": "tt"}))
    )
    assert "--- compile ---" in script and "--- run ---" not in script
    assert all(code.is_builtin(name.id) for name in code.free_names(script))
