"""Takes the StableHLO of a jax script, with the role of each argument and the place of each op."""

import re
from collections.abc import Callable
from typing import Any

from . import jax_hooks, places

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"| loc\(|[()]')
_FRAME = re.compile(r'"([^"]+)":(\d+):\d+')


def exported(variables: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """An op's location is `loc("3")`, for the place of that number."""
    found: list[dict[str, Any]] = []

    def numbered(location: str) -> str:
        frames = [(file, int(line)) for file, line in _FRAME.findall(location) if places.is_the_users(file)]
        if not frames:
            return ""
        # As jit(op)/Dense_0/dot_general: transforms have brackets, and the op's own name comes last.
        name = re.match(r' loc\((?:fused\["[^"]*", )?"([^"]*)"\(', location)
        scopes = [scope for scope in (name[1] if name else "").split("/")[:-1] if "(" not in scope]
        found.append(places.place("", ".".join(scopes), *frames[0], variables["__file__"]))
        return f' loc("{len(found) - 1}")'

    module = variables["traced"].lower().compiler_ir()
    text = _replace_locations(
        numbered, module.operation.get_asm(enable_debug_info=True, use_local_scope=True)
    )
    return jax_hooks.exported(variables, names) | {"mlir": text, "places": found, "rules": "", "replaced": []}


def _replace_locations(replacement: Callable[[str], str], text: str) -> str:
    """Locations nest to any depth, which no regular expression can follow."""
    parts, done, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        if token[0] == " loc(":
            parts.append(text[done : token.start()])
            done, depth = token.start(), 1
        elif depth and token[0] in "()":
            depth += 1 if token[0] == "(" else -1
            if not depth:
                parts.append(replacement(text[done : token.end()]))
                done = token.end()
    return "".join([*parts, text[done:]])
