"""The head of a script: its first statements, which a process can run before the rest is known.

A head holds the environment, the imports of frameworks and the setup, and none of the user's code. It is
written so that the scripts of one reduction have the same one. For example `import torch.nn.functional
as F` stands in it as `import torch`, since a smaller script may have no use for F.
"""

import ast
import sys
from typing import NamedTuple

from opspec.core.code import parse
from opspec.core.imports import bound_by
from opspec.core.script import Script
from opspec.trial.preload import PACKAGES


class Head(NamedTuple):
    source: str
    early: str  # the modules that the script's compiler would load later
    covers: list[int]  # the script's statements that must not run again, by their place


def head_of(script: Script) -> Head:
    statements = parse(script.text).body
    expected = statements[: _length(script, statements)]
    taken = expected[: next((n for n, s in enumerate(expected) if not _can_run_ahead(s, script)), None)]
    actions = {n: s for n, s in enumerate(taken) if not _packages(s) and not _is_docstring(s)}
    used = {node.id for s in actions.values() for node in ast.walk(s) if isinstance(node, ast.Name)}
    lines: list[str] = []
    for n, statement in enumerate(taken):
        source = ast.unparse(statement)
        if n in actions or used.intersection(bound_by(source)):
            lines.append(source)
            continue
        # Every framework imports numpy.
        wanted = [f"import {name}" for name in _packages(statement) if name in PACKAGES and name != "numpy"]
        lines += [line for line in wanted if line not in lines]
    # The user's own modules and options could configure the compiler before its first use.
    may_configure = script.case.options or any(
        name not in PACKAGES for own in script.case.imports for s in parse(own).body for name in _packages(s)
    )
    late = [] if may_configure or taken != expected else dict.fromkeys(script.preload)
    return Head("\n".join(lines), " ".join(late), list(actions))


def _length(script: Script, statements: list[ast.stmt]) -> int:
    """The statements up to the end of the setup, or else up to the last import before any stage."""
    if script.once:
        last_line = "".join(script.text.partition(script.once)[:2]).count("\n") + 1
        return sum(statement.lineno <= last_line for statement in statements)
    return max((n + 1 for n, statement in enumerate(statements) if _packages(statement)), default=0)


def _can_run_ahead(statement: ast.stmt, script: Script) -> bool:
    local = {name.partition("/")[0].removesuffix(".py") for name in script.attachments}
    for node in ast.walk(statement):
        # A function would keep the line numbers of the head, and the script's files are not there yet.
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
            return False
        if isinstance(node, ast.Name) and node.id in ("__file__", "print"):
            return False
        for name in _packages(node):
            if name in local or not (name in PACKAGES or name in ("jaxlib", *sys.stdlib_module_names)):
                return False
    return True


def _packages(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    return [(node.module or "").partition(".")[0]] if isinstance(node, ast.ImportFrom) else []


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
