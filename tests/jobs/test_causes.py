import math

import pytest

import opspec
from opspec.core.case import bind
from opspec.core.failure import Failure, Kind
from opspec.core.stage import Stage
from opspec.jobs import changes
from opspec.jobs.causes import Category, Cause, expects

WRONG = Failure(Kind.VALUES, Stage.COMPARE, "wrong values", "AssertionError: Mismatched elements")


def spec(op="x.cumsum(0)", inputs="{x: [4, 5]}", more=""):
    return opspec.parse(f"framework: torch\nop: {op}\ninputs: {inputs}\n{more}")


def error(text):
    return Failure(Kind.EXCEPTION, Stage.COMPILE, text, text)


def explains(first, second, failure=WRONG):
    return Cause.of(bind(first), failure).explains(Cause.of(bind(second), failure))


@pytest.mark.parametrize(
    "unusual",
    [
        spec(more="dtype: bf16"),
        spec(more="grad: true"),
        spec(inputs="{x: {shape: [2], values: {constant: -0.0}}}"),
        spec('x.cumsum(0, mode="fast")'),
    ],
)
def test_a_symptom_that_needs_a_trait_has_its_own_cause(unusual):
    assert not explains(spec(), unusual) and not explains(unusual, spec())


@pytest.mark.parametrize("narrower", [spec(inputs="{x: [0, 5]}"), spec("x.cumsum(0) + 1")])
def test_a_plain_symptom_explains_a_narrower_one_and_not_the_reverse(narrower):
    assert explains(spec(), narrower) and not explains(narrower, spec())


def test_a_message_is_one_cause_in_any_op_but_a_symptom_is_not():
    assert explains(spec(), spec("x.flip(0)"), error("no such axis"))
    assert not explains(spec(), spec("x.flip(0)"))
    assert not explains(spec('F.pad(x, (1, 1), "reflect")'), spec('F.pad(x, (1, 1), "replicate")'))
    assert not explains(spec(), spec(more="compile: {mode: lazy}"), error("no such axis"))


def test_a_message_is_one_cause_in_any_dtype():
    names = ("torch.FloatTensor", "torch.DoubleTensor", "CPUBFloat16Type", "f32")
    assert len({Cause.of(bind(spec()), error(f"[{name} [N]] was modified")) for name in names}) == 1


def test_names_of_one_op_and_its_mirror_have_one_cause():
    ops = {"x.amin()": ["amin"], "x.amax()": ["amax"], "x.norm()": ["abs", "amax"], "x.sum()": ["sum"]}
    least, most, norm, total = (Cause.of(bind(spec(op)), WRONG, lambda case: ops[case.call]) for op in ops)
    assert least == most and most.explains(norm) and not most.explains(total)


def test_a_known_spec_stands_only_for_its_own_failure():
    known = bind(spec(more="dtype: bf16\nexpect: {mismatch: values}"))
    assert expects(known, bind(spec("torch.cumsum(x, 1)", "{x: [9, 9]}", "dtype: bf16")), WRONG)
    assert not expects(known, bind(spec()), WRONG)
    assert not expects(known, bind(spec("x.flip(0)", more="dtype: bf16")), WRONG)
    assert not expects(known, known, error("no such axis"))
    assert not expects(bind(spec(more="expect: pass")), bind(spec()), WRONG)


def test_not_supported_is_apart():
    failures = [WRONG, error("Unsupported type"), error("RET_CHECK"), Failure(Kind.TIMEOUT, Stage.RUN, "")]
    assert list(map(Category.of, failures)) == ["wrong result", "not supported", "error", "crash"]


def test_a_size_moves_with_its_equals_and_with_the_code():
    grown = changes.resize(spec("x.reshape(5, 4) @ y", "{x: [4, 5], y: [4, 5]}"), 300, pick=1, how="equal")
    assert (grown.op_text, grown.shapes) == ("x.reshape(300, 4) @ y", {"x": (4, 300), "y": (4, 300)})


def test_values_that_an_op_relies_on_are_left_alone():
    ordered = spec("torch.searchsorted(x, y)", "{x: {values: {literal: [1.0, 2.0, 3.0]}}, y: [3]}")
    assert changes.resize(ordered, 300, pick=0, how="equal").shapes == {"x": (3,), "y": (300,)}
    special = changes.put_special_values(ordered, "nan", pick=0, seed=1)
    x, y = bind(special).inputs
    assert x.values == [1, 2, 3] and any(map(math.isnan, y.values))
