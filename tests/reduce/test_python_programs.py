"""Python is read as a program, and any part of that is written as Python again."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opspec.core import code
from opspec.core.origin import Origin
from opspec.reduce.parts import python_reader, python_writer
from reduce.fakes import everything_is_a_tensor

INPUTS = {"x": (2, 3), "y": (2, 3)}


def read(text):
    return python_reader.read(text, list(INPUTS), everything_is_a_tensor(text, INPUTS), Origin())


def write(program):
    return python_writer.write(program, list(INPUTS), (), "torch", None)


def value(text, **inputs):
    *lines, last = text.splitlines()
    exec("\n".join(lines), inputs)
    return eval(last, inputs)


@st.composite
def programs(draw):
    """Arithmetic that reuses and reassigns its variables."""
    names, lines = list(INPUTS), []

    def expression(depth):
        if not depth:
            return draw(st.sampled_from(names))
        left, right = expression(depth - 1), expression(draw(st.integers(0, depth - 1)))
        form = draw(st.sampled_from(["({} - {})", "max({}, {})", "-({} * 3 + {})", "(lambda x: x - {})({})"]))
        return form.format(left, right)

    for _ in range(draw(st.integers(0, 5))):
        name, form = (
            draw(st.sampled_from("abx")),
            draw(st.sampled_from(["{0} = {1}", "{0} = {1}", "for _ in 1, 2: {0} = {1}"])),
        )
        lines.append(form.format(name, expression(draw(st.integers(1, 2)))))
        names.append(name)
    return "\n".join([*lines, expression(2)])


@given(programs())
def test_a_program_written_back_computes_the_same(text):
    written = write(read(text))
    assert value(written.call, x=5, y=-7) == value(text, x=5, y=-7), written.call


@given(programs(), st.data())
def test_any_slice_names_only_its_own_inputs(text, data):
    program = read(text)
    kept = data.draw(st.lists(st.sampled_from(program.ops), min_size=1, unique=True))
    for part in (program.slice(kept), program.apart(kept)):
        written = write(part)
        free = {name.id for name in code.free_names(written.call) if not code.is_builtin(name.id)}
        assert free <= written.inputs.keys()
        value(written.call, **dict.fromkeys(written.inputs, 1))


@pytest.mark.parametrize(
    ("text", "op", "alone"),
    [
        ("h = f(x + 1)\ng(h * y)", "g", "g(x)"),
        ("v, i = torch.topk(x.exp(), 2)\ni + y.values", "torch.topk", "torch.topk(x, 2)[1]"),
        ("y.exp().reshape(x.shape[0], -1) + x", ".reshape", "x.reshape(2, -1)"),
        (
            "def twice(t):\n    return 2 * t\ntwice(x.sin()) + 1",
            "_read0_",
            "def twice(t):\n    return 2 * t\ntwice(x)",
        ),
        ("h = x + 1\nh[0] = y\nh * 2", "Assign", "h = x\nh[0] = y\nh"),
    ],
)
def test_one_step_alone(text, op, alone):
    program = read(text)
    assert write(program.slice([step for step in program.ops if step.op == op])).call == alone


def test_origins_come_from_comments_and_a_slice_has_what_its_ops_share():
    program = read("a = x.sin()  # in net.one.act at m.py:3\nb = a.cos()  # in net.two at m.py:9\nb")
    assert program.origin == Origin("net", "m.py:9")
    assert program.slice(program.ops[:1]).origin == Origin("net.one.act", "m.py:3")
