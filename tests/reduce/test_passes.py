"""The passes, on a compiler made to order."""

import re
import time
from concurrent.futures import Future

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opspec.core.failure import Failure, Kind
from opspec.core.observation import Observation
from opspec.core.stage import Stage
from opspec.reduce import axes, engine, insight, problem, start
from opspec.reduce.numbers.history import Reply
from opspec.reduce.parts import python
from opspec.reduce.problem import Problem
from reduce.fakes import CRASH, ERROR, OTHER_ERROR, WRONG, FakeExperiment, everything_is_a_tensor, spec_of


@pytest.fixture(autouse=True)
def no_framework(monkeypatch):
    monkeypatch.setattr(
        python, "watch", lambda _, spec, code, *a, **k: everything_is_a_tensor(code, spec.shapes)
    )
    names = {
        "torch.cummax": [["input", "dim"]],
        ".permute": [["dims"]],
        "torch.topk": [["input", "k", "dim"]],
    }
    monkeypatch.setattr(axes, "_parameters", lambda *_: names)


def begin(spec, bug):
    begun = Problem(FakeExperiment(bug), spec, scratch=None)
    if begun.trial(spec).reply is Reply.FAILS:
        begun.adopt(spec)
    return begun


def reduced(spec, bug, passes=engine.MINIMIZE):
    engine.reduce(begun := begin(spec, bug), passes)
    return begun


def outline(begun):
    return begun.best.get("op", "call"), *map(list, begun.best.shapes.values())


def last_size(case):
    return max((item.shape[-1] for item in case.inputs if item.shape), default=1)


def test_one_op_of_many_is_left_at_its_lowest_rank():
    call = "h = (x + y).relu()\nh = torch.cummax(h * 2, 1).values\nh.sum() + x.exp()"
    spec = spec_of(call, "{x: [4, 50], y: [4, 50]}", "dtype: bf16\ncompile: {options: {idle: 1}}")
    found = reduced(
        spec, lambda case: re.search(r"cummax\(.*, \d\)", case.call) and last_size(case) > 16 and ERROR
    )
    assert outline(found) == ("torch.cummax(x, 0).values", [17])
    assert not {"dtype", "compile"} & found.best.data.keys()
    assert insight.about_sizes(found, with_rule=False).nearest_pass == {"x.shape[0]": 16}


@settings(max_examples=15)
@given(st.integers(3, 60), st.data())
def test_the_ops_that_fail_together_are_all_that_is_left(count, data):
    culprits = data.draw(st.sets(st.integers(0, count - 1), min_size=1, max_size=3))
    call = "h = x\n" + "".join(f"h = torch.op{n}_(h)\n" for n in range(count)) + "h"

    def ops(text):
        return set(map(int, re.findall(r"op(\d+)_", text)))

    found = reduced(spec_of(call), lambda case: culprits <= ops(case.call) and ERROR, engine.ISOLATE)
    assert ops(found.best.get("op", "call")) == culprits


def test_a_step_between_two_that_matter_is_bypassed():
    def bug(case):
        return re.search(r"sqrt\(.*square", case.call) and ERROR

    assert outline(reduced(spec_of("torch.sqrt(torch.abs(torch.square(x))) + 1"), bug)) == (
        "torch.sqrt(torch.square(x))",
        [],
    )


def test_results_inputs_and_calls_that_do_not_matter_go():
    spec = spec_of(
        "x.sin(), y * k", "{x: [3], y: [3], k: {scalar: 1}}", "calls: [{k: 1}, {k: 2}, {k: 3}, {k: 4}]"
    )

    def bug(case):
        values = [item.values for call in case.calls for item in call if item.is_scalar]
        return {2, 4} <= set(values) and "* k" in case.call and ERROR

    found = reduced(spec, bug).best
    assert (found.get("op", "call"), found.get("calls")) == ("y * k", [{"k": 2}, {"k": 4}])
    assert list(found.get("inputs")) == ["y", "k"]


@pytest.mark.parametrize(
    ("call", "lowered"),
    [
        ("torch.cummax(x, 2)", "torch.cummax(x, 0)"),
        ("torch.cummax(x, dim=-1)", "torch.cummax(x, dim=-1)"),
        ("x[:, :, 1:]", "x[1:]"),
        ("x.permute(2, 0, 1)", "x.permute(0,)"),
    ],
)
def test_axes_keep_their_meaning(call, lowered):
    found = reduced(spec_of(call, "{x: [3, 4, 50]}"), lambda case: last_size(case) > 16 and CRASH)
    assert outline(found) == (lowered, [17])


def test_an_axis_that_the_op_works_along_stays():
    found = reduced(
        spec_of("torch.cummax(x, 1)", "{x: [3, 4, 50]}"), lambda case: last_size(case) > 16 and CRASH
    )
    assert outline(found) == ("torch.cummax(x, 0)", [1, 17])


def test_a_symptom_does_not_slide_to_an_op_that_did_not_cause_it():
    """Both ops are wrong, but the first one's result is multiplied by 0."""

    def bug(case):
        shows = "cumsum" in case.call or ("bilinear" in case.call and "* 0" not in case.call)
        return shows and WRONG

    found = reduced(spec_of("torch.bilinear(x) * 0 + torch.cumsum(x)"), bug, engine.ISOLATE)
    assert found.best.get("op", "call") == "torch.cumsum(x)"


def test_of_two_ops_that_crash_the_first_is_taken():
    def bug(case):
        return re.search("roll|cummax", case.call) and CRASH

    found = reduced(spec_of("torch.cummax(torch.roll(x.exp()) + 1)"), bug, engine.ISOLATE)
    assert found.best.get("op", "call") == "torch.roll(x)"


def test_the_expected_failure_is_looked_for_behind_another():
    def bug(case):
        return OTHER_ERROR if "conv" in case.call else "sin" in case.call and "cos" in case.call and ERROR

    spec = spec_of("torch.conv(x).sin().exp().cos()", more="expect: {error: the bug}")
    begun = begin(spec, bug)
    start.look_in_parts(begun, begun.experiment.observe(spec))
    engine.reduce(begun, engine.ISOLATE)
    assert re.findall("conv|sin|exp|cos", begun.best.get("op", "call")) == ["sin", "cos"]


def test_a_lucky_draw_clears_no_size():
    """From 3 elements on it is wrong, but not on the first draw below 20."""
    found = begin(
        spec_of("x.argmax()", "{x: [30]}"), lambda case: last_size(case) >= (3 if case.seed else 20) and WRONG
    )
    engine.numbers.lower_numbers(found)
    assert found.best.shapes == {"x": (3,)} and found.best.get("seed")
    assert insight.about_sizes(found, with_rule=False) == insight.Insight(depends_on_values=True)


def test_a_case_that_fails_only_in_a_worker_gives_way_to_one_that_fails_alone():
    found = reduced(spec_of("x.exp()", "{x: [900]}"), lambda case: last_size(case) > 100 and ERROR)
    found.experiment.bug = lambda case: last_size(case) > 200 and ERROR
    (first := Future()).set_result(engine.run_alone(found, found.best))
    assert engine.confirm(found, engine.MINIMIZE, first).spec.shapes["x"][0] > 200


def test_more_workers_give_the_same_result_and_are_used(monkeypatch):
    monkeypatch.setattr(problem, "_SLOW_TRIAL", -1)

    def bug(case):
        time.sleep(0.03)
        return "cos" in case.call and last_size(case) > 333 and ERROR

    results = []
    for workers in (1, 3):
        begun = begin(spec_of("x.sin().exp().cos().abs().relu()", "{x: [8, 1000]}"), bug)
        begun.workers = workers
        engine.reduce(begun, engine.MINIMIZE)
        results.append(([spec.data for spec, _ in begun.adopted], begun.trials))
    assert results[0][0] == results[1][0] and results[0][1] < results[1][1]


def test_a_threshold_just_below_a_round_size_is_found():
    spec = spec_of("x.abs()", "{x: [2, 65536]}")
    begun = reduced(
        spec, lambda case: case.inputs[0].size > 65536 and case.inputs[0].shape[-1] >= 64000 and ERROR
    )
    assert outline(begun) == ("x.abs()", [2, 64000])


def test_a_threshold_is_found_under_another_failure_at_odd_sizes():
    def bug(case):
        rows, length = (1, 1, *case.inputs[0].shape)[-2:]
        return rows > 1 and length >= 64000 and (OTHER_ERROR if length % 16 else ERROR)

    assert outline(reduced(spec_of("x.abs()", "{x: [2, 65536]}"), bug)) == ("x.abs()", [2, 64000])


def test_the_search_for_sizes_ends_at_the_lowest_rank_with_the_pass_beside_it():
    found = reduced(spec_of("x.exp()", "{x: [2, 8, 30, 500]}"), lambda case: last_size(case) > 64 and ERROR)
    trials = found.trials
    assert outline(found) == ("x.exp()", [65])
    assert insight.about_sizes(found, with_rule=False).nearest_pass == {"x.shape[0]": 64}
    assert found.trials == trials


@pytest.mark.parametrize("rank", [2, 3, 4])
@pytest.mark.parametrize("below", [None, OTHER_ERROR])
def test_a_pass_at_a_lower_rank_is_not_taken_for_a_pass_at_that_size(rank, below):
    def bug(case):
        return below if len(case.inputs[0].shape) < rank else last_size(case) > 64 and ERROR

    found = reduced(spec_of("x.exp()", "{x: [2, 8, 30, 500]}"), bug)
    assert outline(found) == ("x.exp()", [1] * (rank - 1) + [65])


def test_a_case_that_is_only_slow_is_not_waited_for_again_and_again():
    hang = Failure(Kind.TIMEOUT, Stage.COMPILE, "timeout")
    found, waited = reduced(spec_of("x.exp()"), lambda case: last_size(case) > 20 and hang), []

    def run_longer(spec, _):
        waited.append(spec.shapes["x"])
        return Observation("fake", failure=hang if spec.shapes["x"][-1] > 40 else None)

    found.experiment.confirm, first = run_longer, Future()
    first.set_result(engine.run_alone(found, found.best))
    assert engine.confirm(found, engine.MINIMIZE, first).spec is found.original
    assert waited == [(21,), (4, 50)]


def test_a_size_with_another_bug_does_not_keep_the_rank_high():
    def bug(case):
        size = last_size(case)
        return (OTHER_ERROR if size > 16 else None) if size % 16 else size > 256 and ERROR

    found = reduced(spec_of("torch.cummax(x, -1)", "{x: [8, 1024]}"), bug)
    assert outline(found)[1:] == ([272],)


def test_a_case_with_as_many_elements_still_loses_its_axes():
    found = reduced(spec_of("torch.cummax(x, 1)", "{x: [4, 0, 768]}"), lambda _: ERROR)
    assert outline(found)[1:] == ([0],)
