"""Ends a process group. opspec's own process imports this too."""

import os
import signal
import time

_TOOL_EXIT_SECONDS = 0.2  # for a compiler to remove its unfinished output


def end_group(leader: int) -> None:
    """After SIGKILL alone, g++ would leave half a file in Inductor's cache."""
    deadline = time.monotonic() + _TOOL_EXIT_SECONDS
    signal_group(leader, signal.SIGTERM)
    while signal_group(leader, 0) and time.monotonic() < deadline:
        time.sleep(0.01)
    signal_group(leader, signal.SIGKILL)


def signal_group(leader: int, number: int) -> bool:
    """False if the group is gone."""
    try:
        os.killpg(leader, number)
    except OSError:
        return False
    return True
