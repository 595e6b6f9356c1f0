"""Warm workers for many threads, and work done ahead of time, which must change no result."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import opspec
from helpers import write_spec
from opspec.core.case import bind
from opspec.core.script import Script
from opspec.trial.head import head_of
from opspec.trial.lab import Lab

# Prints how it was started: a prepared process has the program that prepares it on its command line.
HOW_STARTED = 'print("prepared" if sys.orig_argv[1] != __file__ else "anew", flush=True)'


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def case(tmp_path):
    return replace(bind(opspec.load(write_spec(tmp_path))), imports=())


def test_two_threads_run_trials_of_one_owner_at_once_on_one_server(lab, case, tmp_path):
    def trial(mine, other):
        meet = (
            f"Path({str(tmp_path / mine)!r}).touch()\nwhile not Path({str(tmp_path / other)!r}).exists():\n"
        )
        meet += "    __import__('time').sleep(0.01)"
        where = "print(os.getpid(), os.getsid(0))"  # a server leads a session
        return lab.trial(
            Script(case, blocks=['print("--- run ---")', meet, where]), "one", 60
        ).output.split()[-2:]

    with ThreadPoolExecutor(2) as pool:
        (first, server), (second, same_server) = pool.map(trial, "ab", "ba")
    assert first != second and server == same_server
    assert trial("a", "b")[0] in (first, second)  # a third thread takes one of them


def test_the_first_trial_takes_the_worker_that_was_warmed(lab, case, tmp_path):
    setup = [f"with open({str(tmp_path / 'opened')!r}, 'a') as log:\n    log.write('x')"]
    lab.warm(Script(case, setup=setup, blocks=["os.abort()"], shared_as="plugin"))
    script = Script(case, setup=setup, blocks=["print(log.closed)"], shared_as="plugin")
    assert lab.trial(script, "any", 60, fresh=True).output == "True\n"
    assert (tmp_path / "opened").read_text() == "x"


@pytest.mark.parametrize(
    "body",
    [
        "print(__name__, Path(sys.argv[0]).name, sys.path[0] == os.path.dirname(__file__), count)",
        "print([name for name in sys.modules if 'opspec' in name], os.environ['STEPS'])",
        "def op():\n    raise ValueError('bad')\ntry:\n    op()\nfinally:\n    print('last', flush=True)",
        "sys.exit(7)",
        "sys.exit('a message')",
        "os.abort()",
        "__import__('atexit').register(os._exit, 9)",
        "eval('shutil')",  # only the script that the process was prepared for imports it
    ],
    ids=range(8),
)
def test_a_prepared_process_ends_as_python_repro_py_does(lab, case, tmp_path, body):
    setup = ["count = os.environ['STEPS'] = os.environ['STEPS'] + '+'"]
    lab.prepare_plain(Script(case, env={"STEPS": "1"}, setup=setup, blocks=["shutil.which('x')"]))
    script = Script(
        replace(case, description="More\nlines."), env={"STEPS": "1"}, setup=setup, blocks=[HOW_STARTED, body]
    )
    outcome = lab.plain_run(script, 60)
    (tmp_path / "repro.py").write_text(script.text)
    command = [sys.executable, tmp_path / "repro.py"]
    plain = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    expected = plain.stdout.replace(f"{tmp_path}/", "").replace("anew", "prepared")
    assert (outcome.status, outcome.output) == (plain.returncode, expected)


def test_any_other_head_starts_anew(lab, case):
    def started(prepared, script):
        lab.prepare_plain(prepared)
        return lab.plain_run(replace(script, blocks=[HOW_STARTED]), 60).output.strip()

    plain = Script(case)
    assert started(plain, plain) == "prepared"
    assert lab.plain_run(replace(plain, blocks=[HOW_STARTED]), 60).output == "anew\n"  # it serves once
    with_setup = Script(case, setup=["a = 1"])
    assert started(replace(with_setup, env={"A": "1"}), replace(with_setup, env={"A": "2"})) == "anew"
    assert started(with_setup, plain) == "anew"
    broken = Script(case, setup=["assert sys.orig_argv[1].endswith('repro.py')"])
    assert started(broken, broken) == "anew"


def test_a_script_that_could_tell_what_was_loaded_early_starts_anew(lab, case):
    script = Script(case, preload=["json.tool"])
    for line, expected in (("pass", "prepared"), ("__import__('json').tool  # json.tool", "anew")):
        lab.prepare_plain(script)
        outcome = lab.plain_run(replace(script, blocks=[HOW_STARTED, line]), 60)
        assert (outcome.output.split()[0], "AttributeError" in outcome.output) == (
            expected,
            expected == "anew",
        )


def test_a_head_has_the_frameworks_and_none_of_the_users_code(case, tmp_path):
    def head(line, *imports):
        return head_of(Script(replace(case, framework="torch", imports=imports), blocks=[line])).source

    assert head("F.relu(torch.tensor(np.ones(1)))") == head("torch.ones(1)") == "import torch"
    assert head("torch_xla.sync(), torch.ones(1)") == "import torch\nimport torch_xla"
    (tmp_path / "mine.py").touch()
    assert head("mine.f(torch.ones(1))", "import mine") == "import torch"
    # It comes first in the script, and may set what torch reads as it is imported.
    assert head("earlier.f(torch.ones(1))", "import earlier") == ""


def test_workers_need_no_call_that_macos_lacks(case, tmp_path, monkeypatch):
    """Python 3.12 on macOS has none of these, and no /proc."""
    missing = [
        "waitid",
        "pipe2",
        "pidfd_open",
        "eventfd",
        "memfd_create",
        "sched_getaffinity",
        "posix_fadvise",
        "setresuid",
    ]
    removal = f"import os, select\nfor name in {missing}:\n    vars(os).pop(name, None)\ndel select.epoll"
    (tmp_path / "sitecustomize.py").write_text(removal)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Lab() as lab:
        assert lab.trial(Script(case, blocks=["print(hasattr(os, 'waitid'))"]), "", 60).output == "False\n"
        assert lab.trial(Script(case, blocks=["os.abort()"]), "", 60).status == -6
        assert lab.plain_run(Script(case, blocks=["sys.exit(5)"]), 60).status == 5
