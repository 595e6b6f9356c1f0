import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import calls, cli, cli_json, compiler
from opspec.core.case import bind
from opspec.core.errors import OpspecError
from opspec.experiment.experiment import Experiment
from opspec.experiment.ops_run import ops_run
from opspec.jobs.campaign import Drawn, Subject
from opspec.jobs.try_case import label_of, try_case
from opspec.sources.catalog.ops import Catalog
from opspec.sources.specs import files, overrides
from opspec.trial.lab import Lab


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="module")
def torch_ops(lab):
    return Catalog(lab, "torch", overrides.parse(["target=eager"]))


def test_seeds_are_ordinary_specs_that_call_the_op_as_the_catalogue_does(lab, torch_ops):
    """The entries of where, einsum and polygamma reorder their arguments."""
    seeds = {
        op.name: torch_ops.seeds(op) for op in torch_ops.ops(["where,einsum", "*polygamma_n_2", "zeros"])
    }
    assert seeds["polygamma.polygamma_n_2"][0].op_text.startswith("torch.polygamma(")
    assert seeds["where"][0].get("inputs", "x", "dtype") == "bool"
    assert "device=x.device" in seeds["zeros"][0].op_text
    for seed in (own[0] for own in seeds.values()):
        assert files.parse(files.dump(seed.data))[0].data == seed.data
        assert Experiment(lab, seed).observe(seed).clean


def test_every_group_of_jax_has_a_seed_even_if_its_primitive_is_not_in_lax(lab):
    catalog = Catalog(lab, "jax")
    for op in catalog.ops(["random_gamma", "iota_2x32_shape"]):
        seed = catalog.seeds(op)[0]
        assert Experiment(lab, seed).observe(seed).clean


def test_a_case_comes_down_to_its_aten_ops(lab):
    def ops(call):
        (spec,) = files.parse(f"framework: torch\nop: {call}\ninputs: {{x: [3, 3]}}")
        return ops_run(lab, bind(spec))

    assert ops("torch.fft.fftshift(x.T)") == ops("x.roll(1)") == ["roll"]
    assert ops("torch.linalg.diagonal(x)") == ["diagonal"]
    assert ops("F.gelu(x, approximate='tanh').add_(1)") == ["add", "gelu tanh"]


def test_ordered_values_are_kept(torch_ops):
    seeds = torch_ops.seeds(*torch_ops.ops(["bucketize"]))
    boundaries = [seed.get("inputs", "y", "values", "literal") for seed in seeds if seed.shapes["y"] > (2,)]
    assert boundaries and all(each == sorted(each) for each in boundaries)


def test_patterns_choose_ops(torch_ops):
    def names(pattern):
        return [op.name for op in torch_ops.ops([pattern])]

    assert names("F.conv2d") == names("conv2d") == ["nn.functional.conv2d"]
    assert "div.floor_rounding" in names("torch.div") and "abs" not in names("t*")


def test_bad_requests_are_refused(lab, torch_ops):
    with pytest.raises(OpspecError, match="did you mean 'cummax'"):
        torch_ops.ops(["cumax"])
    with pytest.raises(OpspecError, match="the catalogue gives op"):
        Catalog(lab, "jax", overrides.parse(["op=x"]))
    assert cli("fuzz").returncode == cli("fuzz", "a.yaml", "--chain", 3).returncode == 2


def test_chains_are_valid_and_hold_views_and_writes(lab, torch_ops):
    links = [torch_ops.links(op)[:2] for op in torch_ops.ops(["sin,softmax,add,tril"])]
    chains = [torch_ops.chain(links, 6, [3, 8, 5], seed)[0] for seed in range(12)]
    experiment = Experiment(lab, chains[0])
    assert all(experiment.observe(chain).clean for chain in chains)
    assert max(len(ast.parse(chain.op_text).body) - 1 for chain in chains) == 6
    text = "".join(chain.op_text for chain in chains)
    assert "_(" in text and "[..., " in text


@pytest.mark.parametrize(
    ("op", "values", "label"),
    [
        ("torch.std_mean(x)[1]", "[inf, inf]", "inconclusive"),
        ("F.normalize(x)", "[[nan, -1, inf]]", "failed"),
        ("F.interpolate(x, size=(5, 6), mode='bilinear')", "[[[[inf]]]]", "inconclusive"),
        ("F.normalize(x, p=-1.0)", "[[-3.0e+38, 3.0e+38]]", "inconclusive"),
        ("F.layer_norm(x, (2,))", "[3.0e+38, -3.0e+38]", "inconclusive"),
        ("torch.ops.aten.native_dropout_backward(x, x < 0, 2.0)", "[inf]", "inconclusive"),
        ("torch.logsumexp(x, 0)", "[inf, 1]", "failed"),
        ("x.amin(0)", "[inf, inf]", "failed"),
    ],
)
def test_special_values_are_excused_only_where_the_order_of_arithmetic_decides(lab, op, values, label):
    inputs = f"{{x: {{values: {{literal: {values}}}}}}}"
    (spec,) = files.parse(f"framework: torch\nop: {op}\ninputs: {inputs}\ncompile: {{mode: lazy}}")
    _, seen = try_case(Drawn(Experiment(lab, spec), spec, [Subject("op")]))
    assert seen.failure and label_of(seen) == label


def test_a_mask_may_drop_a_nan(lab):
    inputs = "{x: {values: {literal: [nan]}}, mask: {dtype: bool, values: {literal: [false]}}}"
    op = "torch.ops.aten.native_dropout_backward(x, mask, 2.0)"
    (spec,) = files.parse(f"framework: torch\nop: {op}\ninputs: {inputs}\ncompile: {{mode: lazy}}")
    _, seen = try_case(Drawn(Experiment(lab, spec), spec, [Subject("op")]))
    assert seen.failure and label_of(seen) == "inconclusive"


def test_a_campaign_grows_a_sample_until_it_fails_and_then_knows_it(tmp_path):
    words = ["fuzz", "--catalog", "torch", "--ops", "cummax,cummin,linalg.det", "--set", "compile.mode=lazy"]
    words += ["--vary", "size", "--budget", 30, "-j", 2]
    code, found = cli_json(*words, "--out", tmp_path / "first")
    assert code == 1 and all(each["confirmed"] for each in found)
    assert len({each["failure"]["signature"] for each in found}) == len(found)
    grown = next(each for each in found if each["elements"] > 16 and each["ops"][0].startswith("cumm"))
    assert subprocess.run([sys.executable, Path(grown["out"], "repro.py")], capture_output=True).returncode
    assert "_linalg_det on the CPU" in (tmp_path / "first" / "report.html").read_text()
    assert cli_json(*words, "--out", tmp_path / "second", "--known", tmp_path / "first") == (0, [])


def test_one_cause_is_one_finding_and_a_seed_repeats_with_any_number_of_workers(tmp_path):
    target = json.dumps(compiler(tmp_path, "re.search('sine', text) and fail('trigonometry is unsupported')"))
    words = ["fuzz", "--catalog", "jax", "--ops", "sin,cos,abs", "--set", f"target={target}", "--budget", 60]
    runs = []
    for jobs in (1, 2):
        code, (found,) = cli_json(*words, "-j", jobs, "--vary", "size", "--out", tmp_path / str(jobs))
        assert (code, sorted(found["ops"]), found["category"]) == (1, ["cos", "sin"], "not supported")
        runs.append(sorted(calls(tmp_path)))
        (tmp_path / "compiler.py.calls").unlink()
    assert runs[0] == runs[1]
