"""A cluster that cannot run trials ends the campaign with a message."""

import os
import subprocess
import sys
import time

import distributed
import pytest

from helpers import OPSPEC, calls, compiler, write_spec
from opspec.core.errors import Unavailable
from opspec.trial import cluster
from opspec.trial.worker import Host, Job

LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "protocol": "tcp",
    "processes": False,
}


def test_with_no_worker(monkeypatch):
    monkeypatch.setattr(cluster, "_NO_WORKER_SECONDS", 0.5)
    with distributed.LocalCluster(n_workers=0, **LOCAL) as dask:
        empty = cluster.Cluster(dask.scheduler_address, None, None)
        with pytest.raises(Unavailable, match=r"has had no worker .* start one with `dask worker tcp://127"):
            empty.run(Job(Host(sys.executable), "packages.finds", {"module": "os"}))
        empty.close()


def test_when_the_scheduler_goes_away(tmp_path):
    spec = write_spec(tmp_path, target=compiler(tmp_path, ""), expect="pass")
    program = (
        f"import distributed\ndask = distributed.LocalCluster(n_workers=1, **{LOCAL})\n"
        "print(dask.scheduler_address, flush=True)\ninput()"
    )
    env = os.environ | {"TMPDIR": str(tmp_path)}  # for what a killed Dask leaves
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, env=env, **pipes) as dask:
        address = dask.stdout.readline().strip()
        command = [*OPSPEC, "fuzz", spec, "--out", tmp_path / "out", "--budget", "10m", "--cluster", address]
        with subprocess.Popen(command, stderr=subprocess.STDOUT, **pipes) as campaign:
            try:
                while len(calls(tmp_path)) < 3 and campaign.poll() is None:
                    time.sleep(0.02)
                dask.kill()
                output = campaign.communicate(timeout=120)[0]
            finally:
                campaign.kill()
    assert campaign.returncode == 2, output
    assert f"the Dask scheduler at {address} has gone away" in output
    assert "Traceback" not in output
