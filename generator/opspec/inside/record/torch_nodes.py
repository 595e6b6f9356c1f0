"""What Dynamo has noted on the nodes of its graph."""

from __future__ import annotations

import itertools
import re
import sys
from typing import Any

from . import places


def example_of(node: Any) -> Any:
    return node.meta.get("example_value")


def argument_name(node: Any) -> str:
    """Dynamo's name for an argument: `L['batch']['ids']`."""
    name = node._dynamo_source.name  # a method in torch 2.9, and a property later
    return str(name() if callable(name) else name)


def is_python_float(node: Any) -> bool:
    return bool(node.meta["grapharg"].pass_arg_as_tensor and not node.meta["grapharg"].is_tensor)


def module_path(node: Any) -> str | None:
    """`blocks.3` from `L['self']._modules['blocks']._modules['3']`, or Dynamo's other ways to say it."""
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    words = (
        [word for word in re.findall(r"\w+", paths[-1]) if word not in ("getattr", "_modules")]
        if paths
        else []
    )
    return ".".join(words[2:]) or None


def source_line(node: Any) -> str | None:
    lines = re.findall(r'File "(.+)", line (\d+)', node.meta.get("stack_trace") or "")
    inner = ((path, int(line)) for path, line in reversed(lines))
    # A compiled nn.Sequential has no line of the user's, but for the one that calls it.
    outer = ((frame.f_code.co_filename, frame.f_lineno) for frame in places.stack(sys._getframe()))
    return places.source_of(itertools.chain(inner, outer))
