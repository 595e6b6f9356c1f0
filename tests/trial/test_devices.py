"""Trials on devices, with scripts that stand in for one."""

import logging
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import opspec
from helpers import write_spec
from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.errors import Unavailable
from opspec.core.script import Device, Script
from opspec.trial import device_turns
from opspec.trial.device_lock import DeviceLock, Hardware
from opspec.trial.lab import Lab, Settings
from opspec.trial.preload import PACKAGES

CARD = Device("card", visible="CARDS", stuck="the card is stuck")
CUDA = Device("cuda", visible="CUDA_VISIBLE_DEVICES")
# As a real runtime, it can be open in one process only, and is closed by an exit hook.
OPEN_THE_CARD = """\
os.mkdir({folder!r} + "/open")
__import__("atexit").register(os.rmdir, {folder!r} + "/open")"""
HANG = 'print("--- run ---")\n__import__("time").sleep(600)'


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setenv("OPSPEC_LOCKS", str(tmp_path / "locks"))


@pytest.fixture
def on_card(tmp_path):
    case = bind(opspec.load(write_spec(tmp_path)))
    setup = [OPEN_THE_CARD.format(folder=str(tmp_path))]
    return lambda text="pass": Script(case, setup=setup, blocks=[text], device=CARD, shared_as="")


@pytest.fixture
def lab(tmp_path):
    reset = f"sh -c 'rm -rf {tmp_path}/open {tmp_path}/stuck; echo >> {tmp_path}/resets'"
    with Lab(Settings(reset=reset)) as lab:
        yield lab


def resets(folder):
    return len((folder / "resets").read_text()) if (folder / "resets").exists() else 0


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_no_import_leaves_a_worker_unable_to_use_cuda(tmp_path):
    """torch knows that a fork has lost CUDA even where there is no GPU."""
    spec = write_spec(tmp_path, framework="torch", target="inductor", compile={"device": "cuda"})
    real = scripts.repro(bind(opspec.load(spec)))
    assert "torch._inductor.compile_fx" in real.preload  # which asks CUDA whether it is there
    # The server would import what the script does, though the line that imports is never reached.
    every_package = replace(real.case, imports=tuple(f"import {name}" for name in PACKAGES))
    script = replace(real, case=every_package, setup=[], helpers=[], blocks=[])
    report = "import sys\nloaded = set(sys.modules)\nimport torch\n"
    report += f"print(loaded & {{*{PACKAGES}, *{real.preload}}}, torch.cuda._is_in_bad_fork())"
    vars(script)["text"] = report
    assert set(PACKAGES) <= set(script.packages)
    with Lab() as lab:
        assert lab.trial(script, "", 60).output.split() == ["set()", "False"]


def test_on_a_machine_with_a_gpu_a_cpu_trial_avoids_a_fork_that_has_lost_cuda(tmp_path, monkeypatch):
    (tmp_path / "site-packages" / "torch").mkdir(parents=True)
    (tmp_path / "site-packages/torch/__init__.py").write_text("from . import cuda")
    (tmp_path / "site-packages/torch/cuda.py").write_text(
        "import os\nopener = os.getpid()\ndef is_available(): return True\n"
        "def _is_in_bad_fork(): return os.getpid() != opener"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    script = Script(bind(opspec.load(write_spec(tmp_path))), blocks=["print(torch.cuda._is_in_bad_fork())"])
    with Lab() as lab:
        assert lab.trial(script, "", 60).output == "False\n"


def test_a_device_takes_one_trial_at_a_time_in_one_warm_worker(lab, on_card, tmp_path):
    busy = str(tmp_path / "busy")
    use = on_card(
        f"os.mkdir({busy!r})\n__import__('time').sleep(0.05)\nos.rmdir({busy!r})\nprint(os.getpid())"
    )
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: lab.trial(use, "", 60), range(4)))
    assert {(outcome.status, outcome.output) for outcome in outcomes} == {(0, outcomes[0].output)}
    assert lab.plain_run(use, 60).status == 0  # the warm worker has closed the card first
    assert resets(tmp_path) == 0


def test_two_labs_that_stay_open_take_turns(lab, on_card, tmp_path, monkeypatch):
    """As two interpreters in the API do, two pytest workers, or two Dask workers on a host."""
    monkeypatch.setattr(device_turns, "_LINGER_SECONDS", 600)
    with Lab() as other:
        assert [each.trial(on_card(), "", 60).status for each in (lab, other, lab)] == [0, 0, 0]
    assert resets(tmp_path) == 0


def test_an_idle_device_is_closed_though_nobody_asks(lab, on_card, tmp_path, monkeypatch):
    monkeypatch.setattr(device_turns, "_LINGER_SECONDS", 0.1)
    assert lab.trial(on_card(), "", 60).status == 0
    wait_until(lambda: not (tmp_path / "open").exists())


def test_a_search_that_never_pauses_lets_another_in(lab, on_card, monkeypatch):
    for name, seconds in (("_TURN_SECONDS", 0.2), ("_PAUSE_SECONDS", 600), ("_LINGER_SECONDS", 600)):
        monkeypatch.setattr(device_turns, name, seconds)
    lab.trial(on_card(), "", 60)

    def once():
        with Lab() as other:
            return other.trial(on_card(), "", 60).status

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(once)
        wait_until(lambda: lab.trial(on_card(), "", 60) and waiting.done())
    assert waiting.result() == 0


def test_whoever_waits_says_for_whom(lab, on_card, caplog):
    holder = DeviceLock(Hardware("card", (1,)))
    holder.acquire(lambda: None)
    with ThreadPoolExecutor(1) as pool, caplog.at_level(logging.WARNING, "opspec"):
        waiting = pool.submit(lab.trial, on_card(), "", 60)
        try:
            wait_until(lambda: caplog.messages)
            assert not waiting.done()
        finally:
            holder.release()
    assert caplog.messages[0].startswith(f"waiting for card, which is in use by process {os.getpid()} (")
    assert waiting.result().status == 0


@pytest.mark.parametrize(
    ("first", "second", "exclude"),
    [
        ((None, None), (0, None), True),
        ((0, None), (None, None), True),
        ((0, None), (1, None), False),
        ((None, None), (None, "1"), True),
        ((None, "0"), (None, "1"), False),
        ((None, "0,1"), (None, "1, 2"), True),
        ((1, "2,3"), (3, None), True),
        ((0, "2,3"), (0, None), False),
        ((0, "GPU-8932f937"), (5, None), True),
    ],
    ids=str,
)
def test_which_names_mean_the_same_device(first, second, exclude):
    """Each is a device's number, as in cuda:0, and the value of CUDA_VISIBLE_DEVICES."""

    def lock(number, visible):
        return DeviceLock(
            Hardware.of(CUDA._replace(number=number), {CUDA.visible: visible} if visible else {})
        )

    def give_up():
        raise TimeoutError

    held, wanted = lock(*first), lock(*second)
    held.acquire(give_up)
    if exclude:
        with pytest.raises(TimeoutError):
            wanted.acquire(give_up)
        held.release()
    assert wanted.acquire(give_up) is False
    wanted.release()
    held.release()


def test_a_worker_closes_its_card_whenever_it_is_ended(on_card, tmp_path):
    with Lab() as lab:  # with no reset, a card left open would fail every later trial
        failing = replace(on_card('print("--- run ---")\n1 / 0'), fragile=True)
        assert "ZeroDivisionError" in lab.trial(failing, "", 60).output
        assert lab.trial(on_card(HANG), "", 0.2).limit == "time"
        assert lab.plain_run(on_card(HANG), 0.2).limit == "time"
        assert lab.trial(on_card(), "", 60).status == 0
        assert (tmp_path / "open").exists()
    assert not (tmp_path / "open").exists()


def test_also_when_opspec_is_killed_and_the_next_user_resets_it(lab, on_card, tmp_path):
    program = f"""
from opspec.core.script import Device
from opspec.trial.machine import Machine
from opspec.trial.worker import Host, Job
script = dict(text={on_card(HANG).text!r}, once="", files={{}}, hooks={{}}, helper_modules=[])
Machine().run(Job(Host({sys.executable!r}), "script.run", script, device=Device("card")))
"""
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        wait_until((tmp_path / "open").exists)
        time.sleep(0.1)
        process.kill()
    wait_until(lambda: not (tmp_path / "open").exists())
    assert lab.trial(on_card(), "", 60).status == 0
    assert resets(tmp_path) == 1


@pytest.mark.parametrize(
    ("text", "timeout", "expected"),
    [(HANG, 0.2, 1), ("os.abort()", 60, 1), ("raise ValueError", 60, 0)],
    ids=["hang", "crash", "exception"],
)
def test_the_reset_follows_a_hang_or_a_crash(lab, on_card, tmp_path, text, timeout, expected):
    assert lab.trial(on_card(text), "", timeout).status
    assert resets(tmp_path) == expected
    assert lab.trial(on_card(), "", 60).status == 0


def test_a_card_that_was_stuck_is_reset_and_not_blamed_on_the_op(lab, on_card, tmp_path):
    (tmp_path / "stuck").touch()
    script = on_card(
        f"if os.path.exists({str(tmp_path / 'stuck')!r}):\n    sys.exit(print('the card is stuck') or 1)"
    )
    assert (lab.trial(script, "", 60).status, resets(tmp_path)) == (0, 1)


def test_a_reset_that_fails_is_an_error(on_card):
    with Lab(Settings(reset="false")) as lab, pytest.raises(Unavailable, match="card needs a reset"):
        lab.trial(on_card("os.abort()"), "", 60)


def test_closing_ends_the_wait_for_a_device(on_card):
    holder, lab, ended = DeviceLock(Hardware("card")), Lab(), []
    holder.acquire(lambda: None)

    def wait():
        with pytest.raises(BaseException) as caught:
            lab.trial(on_card(), "", 60)
        ended.append(caught.typename)

    thread = threading.Thread(target=wait)
    thread.start()
    wait_until(lambda: holder.wanted)
    lab.close()
    thread.join()
    holder.release()
    assert ended == ["Closed"]


def test_each_card_process_has_its_own_tmpdir(lab, on_card):
    script = on_card("print(os.environ['TMPDIR'])")
    folders = {
        lab.trial(script, "", 60).output,
        lab.plain_run(script, 60).output,
        lab.plain_run(script, 60).output,
    }
    assert len(folders) == 3
    wait_until(lambda: not any(Path(folder.strip()).exists() for folder in folders))
