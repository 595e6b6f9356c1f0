import gc
import sys

import psutil
import pytest

import opspec
from helpers import write_spec
from opspec import api


def test_the_memory_limit_comes_from_the_environment(tmp_path, monkeypatch):
    spec = write_spec(tmp_path, inputs={"x": [1 << 28]})
    monkeypatch.setenv("OPSPEC_MEMORY", "500M")
    assert "memory limit" in opspec.run(spec).reason
    monkeypatch.setenv("OPSPEC_MEMORY", "lots")
    with pytest.raises(opspec.OpspecError, match="no size"):
        opspec.run(spec)


def test_two_interpreters_keep_their_workers(tmp_path):
    def servers_after_both():
        for python in (None, sys.executable):
            assert opspec.run(write_spec(tmp_path), python=python).verdict == "passed"
        return set(psutil.Process().children())

    assert len(first := servers_after_both()) >= 2 and servers_after_both() == first


def test_a_lab_that_is_still_in_use_outlives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    in_use = api._lab(None)
    monkeypatch.chdir(tmp_path)
    assert api._lab(None) is not in_use
    assert in_use.finds("json")
    servers = set(psutil.Process().children())
    del in_use
    gc.collect()
    assert set(psutil.Process().children()) < servers
