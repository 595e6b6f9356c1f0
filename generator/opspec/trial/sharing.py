"""Which specs may share a worker.

A worker that finds a framework's settings changed after a script serves no other (inside/settings.py).
That cannot show what importing a module has done, or what code has written into a framework. So specs
share a worker only if they are the same in these things. Most have none of them.
"""

import ast

from opspec.core.case import Case
from opspec.core.code import parse
from opspec.core.imports import ALIASES, bound_by
from opspec.trial.helpers import Helpers, stamp
from opspec.trial.preload import PACKAGES

_HARMLESS_IMPORTS = {
    *(statement for aliases in ALIASES.values() for statement in aliases.values()),
    *(f"import {name}" for name in (*PACKAGES, "math")),
}
_REFLECTION = {"setattr", "delattr", "getattr", "exec", "eval", "vars", "globals", "__import__"}


def footprint(case: Case, helpers: Helpers) -> str:
    """What the spec may leave in a process, as text."""
    own_imports = [statement for statement in case.imports if statement not in _HARMLESS_IMPORTS]
    modules = {name for statement in case.imports for name in bound_by(statement)}
    trees = [parse(text) for text in (case.constructor, case.call, case.reference) if text]
    effects = [ast.unparse(node) for tree in trees for node in _effects(tree, modules)]
    return repr((own_imports, effects, stamp(helpers.files)))


def _effects(tree: ast.Module, modules: set[str]) -> list[ast.AST]:
    """The parts of the code that are there to change a module, or that reach into one."""
    found: list[ast.AST] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                found.append(node)
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Delete() if _writes(node, modules):
                found.append(node)  # torch.backends.mkldnn.enabled = False
            case ast.Expr(ast.Call(function)) if node is not tree.body[-1] and _root(function) in modules:
                found.append(node)  # torch.compiler.set_stance("force_eager"), whose result is not used
            case ast.Call(ast.Name(name)) if name in _REFLECTION:
                found.append(node)
            case ast.Call(function) if _root(function) in modules and "._" in ast.unparse(function):
                found.append(node)  # torch._C._set_mkldnn_enabled(False)
    return found


def _writes(statement: ast.AST, modules: set[str]) -> bool:
    """To any attribute, since `config = torch._inductor.config` hides whose it is; or to a module's item."""
    targets = [
        node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    ]
    return any(isinstance(node, ast.Attribute) or _root(node) in modules for node in targets)


def _root(node: ast.AST) -> str | None:
    """`torch` of `torch.backends.cudnn.flags`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
