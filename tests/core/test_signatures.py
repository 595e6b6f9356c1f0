import pytest
from hypothesis import given
from hypothesis import strategies as st

from opspec.core.case import Expect
from opspec.core.failure import expectation
from opspec.core.judge import judge, matches
from opspec.core.messages import mask
from opspec.core.observation import Observation
from opspec.core.stage import Stage
from opspec.core.verdict import worst
from opspec.trial.classify import classify
from opspec.trial.worker import Outcome

TRACEBACK = (
    'Traceback (most recent call last):\n  File "m.py", line 3, in main\n    raise_("out of cheese")\n'
)
OOM = "Out of Memory: Not enough space to allocate 4096 B L1 buffer across 64 banks"


def failure(output, status=1):
    return classify(Outcome(status, output, Stage.COMPILE, 0), runs_tools=True)


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=5), st.integers(-999, 999))
def test_numbers_and_whole_shapes_are_masked(shape, n):
    message = f"%{abs(n)} of tensor<{'x'.join(map(str, shape))}xbf16> at /a/b{n}/c.cc:{abs(n)} is {shape}, not {n} or {abs(n):#x}"
    assert mask(message) == "%v of tensor<bf16> at <path> is [N], not N or N"


@pytest.mark.parametrize(
    ("a", "b"), [("L1 buffer", "L2 buffer"), ("conv2d", "conv3d"), ("4xf32", "4xbf16"), ("i8", "i32")]
)
def test_words_and_dtypes_are_kept(a, b):
    assert mask(a) != mask(b)


@pytest.mark.parametrize(
    ("output", "status", "signature"),
    [
        (f"2026-01-05 10:00:09.120 | critical | Always | TT_FATAL: {OOM} (assert.hpp:104)\n{TRACEBACK}ValueError: Error code: 13\n", 1, mask(OOM)),
        (f'TT_FATAL: survived\nloc("c.1"): error: no fallback worked\n{TRACEBACK}ValueError: Error code: 13\n', 1, "no fallback worked"),
        (f"m.mlir:1:1: error: survived\n{TRACEBACK}RuntimeError: the real one\n", 1, "the real one"),
        ("warning: slow\nm.mlir:3:1: error: bad op\n  foo error: echoed\n  ^\nm.mlir:1:1: error: failed to run translation of source executable\n", 1, "bad op"),
        ("error: no cache; retrying\nerror: tile too large\n%0 = dump error: x\n", 1, "tile too large"),
        ("opt: /src/a/b.c:14: int f(int): Assertion `n > 1' failed.\nStack dump:\n #0 0x7f f\n", -6, "Assertion `n > N' failed."),
        (f"{TRACEBACK}AssertionError\n", 1, "AssertionError in main"),
        ("compiling\nthe tile does not fit\nbye\n", 3, "the tile does not fit"),
        ("error: survived\nstep 1\nstep 2\n", -11, "SIGSEGV"),
        ("", 139, "SIGSEGV"),
        ("", 248, "SIGFPE"),
    ],
)  # fmt: skip
def test_the_signature_is_the_fatal_diagnostic(output, status, signature):
    found = failure(output, status)
    assert found.signature == signature
    assert matches(Expect(**expectation(found)), found)


@pytest.mark.parametrize(
    "output",
    [
        f"{TRACEBACK}RuntimeError: something else\n",
        "warning: out of cheese\nerror: something else\n",
        "error: out of cheese, recovered\nerror: something else\n",
        'm.mlir:1:1: error: something else\n  "op"() {note = "out of cheese"}\n  ^\n',
        f"error: out of cheese\n{TRACEBACK}RuntimeError: something else\n",
    ],
)
def test_the_expected_text_elsewhere_in_the_output_is_no_reproduction(output):
    assert not matches(Expect(error="out of cheese"), failure(output))
    assert not matches(Expect(regex="out of ch"), failure(output))


def test_an_abort_matches_its_text_as_pasted_and_its_signal():
    found = failure("F0102 15:03:13.711432   20391 spmd.cc:1366] Check failed: a == b (1 vs. -1)\n", -6)
    pasted = "F0918 01:00:00.000001 7 spmd.cc:1] Check failed: a == b (3 vs. 4)"
    assert matches(Expect(error=pasted, signal="SIGABRT"), found)
    assert not matches(Expect(error=pasted, signal="SIGSEGV"), found)


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        (Expect(passes=True), "passed"),
        (Expect(error="'ttir.conv3d' op is wrong"), "passed"),
        (Expect(error=OOM), "inconclusive"),
        (Expect(mismatch="values"), "inconclusive"),
        (Expect(timeout=True), "inconclusive"),
        (Expect(signal="SIGSEGV"), "inconclusive"),
        (Expect(), "inconclusive"),
    ],
)
def test_without_a_card_only_a_compile_error_can_be_gone(expect, verdict):
    assert judge(expect, Observation("tt:mock", untested="no card"))[0] == verdict
    assert "no card" in judge(expect, Observation("tt:mock", untested="no card"))[1]


def test_exit_codes_rank():
    assert [worst(codes) for codes in ([], [0, 3], [3, 1], [1, 2, 3])] == [0, 3, 1, 2]


def test_a_module_that_is_only_compiled_is_not_fixed_at_run_time():
    assert (
        judge(Expect(signal="SIGSEGV"), Observation("iree:compile-only", untested="a tuple"))[0]
        == "inconclusive"
    )
    assert (
        judge(Expect(error="failed to legalize"), Observation("iree:compile-only", untested="a tuple"))[0]
        == "passed"
    )
