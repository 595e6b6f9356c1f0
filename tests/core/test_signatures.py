import time
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from opspec.core.case import Expect
from opspec.core.failure import expectation
from opspec.core.judge import judge, matches
from opspec.core.messages import is_wrapper, mask, signature_of
from opspec.core.observation import Observation
from opspec.core.stage import Stage
from opspec.core.verdict import worst
from opspec.trial.classify import classify
from opspec.trial.observe import observe
from opspec.trial.worker import Outcome

TRACEBACK = (
    'Traceback (most recent call last):\n  File "m.py", line 3, in main\n    raise_("out of cheese")\n'
)
OOM = "Out of Memory: Not enough space to allocate 4096 B L1 buffer across 64 banks"


def failure(output, status=1):
    return classify(Outcome(status, output, Stage.COMPILE, 0), runs_tools=True)


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=5), st.integers(-999, 999))
@example([0], 0xF0)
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


def raised(message):
    return failure(f"{TRACEBACK}RuntimeError: {message}\n")


def unreachable(message, place):
    return failure(
        f"I0000 compiling\n{message}\nUNREACHABLE executed at /src/lib/{place}!\nStack dump:\n", -6
    )


def test_unreachable_aborts_are_told_apart_by_message_and_file():
    found = unreachable("tile of 512 does not fit", "Tiling.cpp:88")
    assert found.identity == unreachable("tile of 4 does not fit", "Tiling.cpp:91").identity
    others = [unreachable("odd width", "Tiling.cpp:99"), unreachable("tile of 4 does not fit", "ISel.cpp:88")]
    others += [unreachable("", "Tiling.cpp:7"), unreachable("", "Tiling.cpp:8")]
    assert len({other.identity for other in (found, *others)}) == 5
    place = Expect(error="UNREACHABLE executed at /my/checkout/Tiling.cpp:88!")
    assert matches(place, found) and not any(matches(place, other) for other in others)
    assert matches(Expect(error=found.text), found) and not matches(Expect(error=found.text), others[1])
    assert expectation(found) == {"error": "tile of 512 does not fit", "signal": "SIGABRT"}
    assert [matches(Expect(**expectation(others[2])), other) for other in others[2:]] == [True, False]


def cpp_error(error):
    warnings = "/i/t/vec.h:18:7: warning: overflow in conversion\n 18 |   0x80,\n    |   ^~~~\n" * 100
    output = f"{warnings}/tmp/a/b.cpp:21:16: error: {error}\n 21 |  f(tmp1);\n    |    ^~~~\n{warnings}"
    command = "g++ /tmp/a/b.cpp -O3 -Werror=return-type"
    head = "torch._inductor.exc.InductorError: CppCompileError: C++ compile error"
    return failure(f"{TRACEBACK}{head}\n\nCommand:\n{command}\n\nOutput:\n{output}")


def test_a_cpp_error_is_known_by_the_first_diagnostic():
    found = cpp_error("\u2018tmp13\u2019 was not declared in this scope; did you mean \u2018tmp17\u2019?")
    assert found.signature == "'tmpN' was not declared in this scope"
    assert found.identity == cpp_error("'tmp2' was not declared in this scope").identity
    other = cpp_error("no match for 'operator+'")
    for expect in (Expect(error="'tmp8' was not declared in this scope"), Expect(**expectation(found))):
        assert matches(expect, found) and not matches(expect, other)
    assert not matches(Expect(error="overflow in conversion"), found)


def observed(output, stage, status=1, tools=(), facts=None, expect=None):
    case = SimpleNamespace(expect=expect or Expect(), mlir=None)
    script = SimpleNamespace(tools=tools, case=case, ran_on="", aside="", untested="", excuses=())
    return observe(script, Outcome(status, output, stage, 0, facts))


@pytest.mark.parametrize("stage", [Stage.RUN, Stage.COMPARE])
@pytest.mark.parametrize(
    "output",
    [
        "free(): invalid next size (normal)",
        "malloc(): unsorted double linked list corrupted",
        "double free or corruption (!prev)",
        "corrupted size vs. prev_size while consolidating",
        "munmap_chunk(): invalid pointer",
        "Fatal glibc error: malloc assertion failure in sysmalloc: (old_top == initial_top (av))",
        "python: malloc.c:2379: sysmalloc: Assertion `old_size == 0' failed.",
        f"{TRACEBACK}AssertionError: Tensor-likes are not close!\nfree(): invalid pointer",  # at exit
    ],
)
def test_a_corrupted_heap_is_one_failure_and_the_targets(output, stage):
    found = observed(output, stage, -6).finding
    assert (found.identity, found.stage) == (("heap corruption", "SIGABRT"), Stage.RUN)
    assert matches(Expect(error="corrupted double-linked list"), found)
    assert not observed(output, Stage.REFERENCE, -6).finding


@pytest.mark.parametrize(
    ("output", "stage", "tools", "is_finding"),
    [
        ("error: OutOfMemoryError: SRAM allocation failed", Stage.COMPILE, ("opt",), True),
        ("error: Cannot allocate memory for the tile", Stage.COMPILE, ("opt",), True),
        (f"{TRACEBACK}torch.OutOfMemoryError: CUDA out of memory. Tried 2 GiB", Stage.RUN, (), True),
        (f"{TRACEBACK}XlaRuntimeError: Out of memory while trying to allocate 8 bytes", Stage.RUN, (), True),
        (f"{TRACEBACK}RuntimeError: DefaultCPUAllocator: can't allocate memory", Stage.RUN, (), False),
        (f"{TRACEBACK}MemoryError", Stage.RUN, (), False),
        (f"{TRACEBACK}numpy._core._exceptions._ArrayMemoryError: Unable to", Stage.BUILD, (), False),
        ("error: No space left on device", Stage.COMPILE, ("opt",), False),
    ],
)
def test_whose_memory_ran_out(output, stage, tools, is_finding):
    seen = observed(output, stage, tools=tools)
    assert seen.finding if is_finding else "too large for this machine" in seen.obstacle.reason


def test_opspecs_own_failures_are_facts_and_not_text():
    output = 'Traceback (most recent call last):\n  File "repro.py", line 3, in _hook\nValueError: bad tile\n'
    assert observed(output, Stage.COMPILE, tools=("opt",)).finding
    for fact in ("hook_failed", "raised"):
        assert observed(output, Stage.COMPILE, tools=("opt",), facts={fact: True}).obstacle


@given(st.lists(st.integers(0, 999), max_size=4), st.integers(0, 99))
def test_a_signature_survives_rank_shape_and_made_up_names(shape, n):
    def message(shape, n):
        commas, suffix = ",".join(map(str, shape)), f".{n}" * bool(n)
        layout = f"{{{','.join(map(str, range(len(shape))))}}}" * bool(shape)
        dims, pads = ", ".join(f"d{k}" for k in range(len(shape))), [[0, size] for size in shape]
        return (
            f"tensor<{''.join(f'{size}x' for size in shape)}f32> of %{n}, f32[{commas}]{layout} of add{suffix}, "
            f"{tuple(shape)}, torch.Size({shape}), ({dims}), {pads}, tmp{n} in buf{n} from arg{n}_1 and "
            f"mul{suffix.replace('.', '_')}, in cpp_fused{'_add' * len(shape)}_{n}: "
            + "; ".join([f"size {n} is too odd"] * (len(shape) + 1))
        )

    assert raised(message(shape, n)).identity == raised(message([8, 100], 3)).identity


def test_one_ret_check_is_one_failure_whatever_instruction_it_prints():
    check = "INTERNAL: RET_CHECK failure (xla/hlo/ir/a.cc:35) {} while replacing {}"
    instructions = [
        "'add.1 = f32[8]{0} add(f32[8]{0} p0.1, f32[8]{0} p0.1)'",
        "'%tuple = (s32[], pred[2,2]{1,0}) tuple(" + "s32[] a.1, " * 500,
        "%pad.3 = bf16[4,4]{1,0} pad(%a, %b), padding=1_1x0_0",
    ]
    found = [raised(check.format("Compatible(a, b)", text)) for text in instructions]
    assert len({one.identity for one in found}) == 1
    assert all(matches(Expect(**expectation(one)), other) for one in found for other in found)
    assert raised(check.format("a != nullptr", instructions[0])).identity != found[0].identity


@pytest.mark.parametrize(
    "dtypes", [("bf16", "f32"), ("torch.bfloat16", "torch.int64"), ("Half", "Float"), ("ui8", "i1")]
)
def test_dtypes_can_be_masked_too(dtypes):
    first, second = (raised(f"no L1 conv2d kernel for '{dtype}'") for dtype in dtypes)
    assert first.identity != second.identity
    assert first.identity_without_dtypes == second.identity_without_dtypes
    assert "L1 conv2d" in first.identity_without_dtypes[0]


@pytest.mark.parametrize(
    "piece",
    ["word ", "a", "a.", "a/", "/", "1", "1x", "?x", "1, ", "[", "[1], ", "(", " ", "%", "'a = ", "loc(", "error:",
     "a: ", "one clause; ", "; ", "a = ", "_1", "UNREACHABLE executed at ", "Assertion '", "shape ", "~", "\n",
     "a line of plain words that differs from the next\n", "error: x\n", "(1s) [\n"],
)  # fmt: skip
def test_masking_takes_linear_time(piece):
    """Each takes well under a second of CPU time. A quadratic pattern would take minutes."""
    text, started = "RET_CHECK failure " + piece * (100_000 // len(piece)), time.process_time()
    signature_of(text), is_wrapper(text)
    lines = "\n".join(text[:4000] for _ in range(3 if "\n" in piece else 20))
    for found in (raised(lines), failure(lines, -6)):
        matches(Expect(error="out of cheese"), found), expectation(found)
    assert time.process_time() - started < 5
