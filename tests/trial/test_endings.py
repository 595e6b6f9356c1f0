"""However a run ends, it leaves no process and no temporary folder, and its work is kept."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time

import psutil
import pytest

import opspec
from helpers import OPSPEC, calls, compiler, heed_ctrl_c, write_spec
from opspec.core.case import bind
from opspec.core.script import Script
from opspec.trial.lab import Lab

HELD_AT = 7  # the call of the compiler that waits, so that the signal is sure to land in mid-run
BUG = f"""
if len(open(__file__ + ".calls").readlines()) >= {HELD_AT} and os.path.exists(__file__ + ".hold"):
    __import__("tempfile").mkdtemp()
    open(__file__ + ".held", "w")
    time.sleep(600)
x[1] > 777 and fail('too long')
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def running(tmp_path):
    """A `minimize` in the middle of its search, and its descendants."""
    write_spec(
        tmp_path, inputs={"x": [8, 5000]}, target=compiler(tmp_path, BUG), expect={"error": "too long"}
    )
    (tmp_path / "compiler.py.hold").touch()
    (tmp_path / "tmp").mkdir()
    process = subprocess.Popen(
        [*OPSPEC, "minimize", tmp_path / "spec.yaml", "--out", tmp_path / "out"],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    )
    try:
        wait_until(lambda: (tmp_path / "compiler.py.held").exists() or process.poll() is not None)
        assert process.poll() is None and list((tmp_path / "tmp").iterdir())
        yield process, psutil.Process(process.pid).children(recursive=True)
    finally:
        process.kill()
        process.wait()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_nothing_is_left(processes, tmp_path):
    assert processes
    wait_until(lambda: all(map(has_ended, processes)))
    assert not list((tmp_path / "tmp").iterdir())


def test_ctrl_c_keeps_the_best_case(tmp_path, running):
    process, descendants = running
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(120) == 130
    assert_nothing_is_left(descendants, tmp_path)
    batch, length = opspec.load(tmp_path / "out" / "spec.yaml").shapes["x"]
    assert length > 777 and 778 < batch * length < 8 * 5000


def test_a_killed_run_resumes_and_a_finished_one_is_not_reused(tmp_path, running):
    process, descendants = running
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert_nothing_is_left(descendants, tmp_path)
    before = calls(tmp_path)
    assert len(before) >= HELD_AT and [[1, 778]] not in before  # the search had begun, and not ended

    (tmp_path / "compiler.py.hold").unlink()
    assert opspec.minimize(tmp_path / "spec.yaml", tmp_path / "out").elements == 778
    resumed = calls(tmp_path)[len(before) :]
    finished = [shape for shape in before[: HELD_AT - 2] if shape != before[0]]  # the first always runs anew
    assert finished and not [shape for shape in finished if shape in resumed]

    compiler(tmp_path, "x[1] > 300 and fail('too long')")
    assert opspec.minimize(tmp_path / "spec.yaml", tmp_path / "out").elements == 301


def test_a_lab_that_was_interrupted_does_not_take_the_old_answer_for_a_new_one(tmp_path):
    """As in a notebook, where the workers outlive Ctrl-C."""
    case = bind(opspec.load(write_spec(tmp_path)))
    slow = f"os.kill({os.getpid()}, {int(signal.SIGUSR1)})\n__import__('time').sleep(5)\nsys.exit(3)"
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with Lab() as lab:
            with pytest.raises(KeyboardInterrupt):
                lab.trial(Script(case, blocks=[slow]), "", 60)
            assert lab.trial(Script(case, blocks=["sys.exit(4)"]), "", 60).status == 4
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_the_next_run_clears_up_after_one_whose_every_process_was_killed(tmp_path, running, monkeypatch):
    process, descendants = running
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    in_use = set((tmp_path / "tmp").iterdir())
    with Lab() as lab:
        assert lab.finds("os")
    assert set((tmp_path / "tmp").iterdir()) == in_use
    victims = [psutil.Process(process.pid), *descendants]
    for step in (psutil.Process.suspend, psutil.Process.kill):  # so that none sees another die
        for victim in victims:
            with contextlib.suppress(psutil.NoSuchProcess):
                step(victim)
    wait_until(lambda: all(map(has_ended, victims)))
    assert list((tmp_path / "tmp").iterdir())
    with Lab() as lab, lab.temporary_folder() as folder:
        assert folder.startswith(str(tmp_path / "tmp"))
    assert not list((tmp_path / "tmp").iterdir())


def test_a_tool_that_is_cut_short_may_remove_its_unfinished_output(tmp_path):
    tool = f"trap ': > {tmp_path}/tidied; exit' TERM; echo '--- run ---'; sleep 600 & wait"
    script = Script(bind(opspec.load(write_spec(tmp_path))), blocks=[f"subprocess.run({tool!r}, shell=True)"])
    with Lab() as lab:
        assert lab.trial(script, "", 0.2).limit == "time"
    assert (tmp_path / "tidied").exists()
