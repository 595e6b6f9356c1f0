"""Checks the Python in a spec, without running it, and puts it in normal form."""

import ast
import difflib
import re
import textwrap
import warnings
from typing import Any

from opspec.core import code, imports
from opspec.core.errors import suggest
from opspec.core.source import function
from opspec.core.spec import CODE_KEYS, Key, Spec
from opspec.sources.specs.inputs import given_names


def checked_code(spec: Spec) -> dict[Key, Any]:
    changes: dict[Key, Any] = {}
    imported: list[str] = []
    for n, entry in enumerate(spec.data.get("imports", ())):
        statement = code.import_statement(entry)
        body = _parsed(spec, ("imports", n), statement).body
        if len(body) != 1 or not isinstance(body[0], ast.Import | ast.ImportFrom):
            raise spec.error(("imports", n), f"{entry!r} is not one import")
        if getattr(body[0], "level", 0):
            raise spec.error(("imports", n), f"{entry!r} is relative, and a script is in no package")
        _check_compiles(spec, ("imports", n), statement)
        imported += imports.bound_by(statement)
    for key in CODE_KEYS:
        if (text := spec.get(*key)) is None:
            continue
        text = textwrap.dedent(text).strip()
        known = [*imported, *spec.data.get("dims", ())]
        if key[-1] == "constructor":
            known += ["mesh"] * ("mesh" in spec.data)
            text = _as_constructor(spec, key, text, known)
        else:
            known += [*spec.data.get("inputs", ()), *given_names(spec)]
        body = _parsed(spec, key, text).body
        if not body or not isinstance(body[-1], ast.Expr | ast.Return):
            raise spec.error(key, f"the last line of {text!r} must be the result, an expression")
        if isinstance(body[-1], ast.Expr) and isinstance(body[-1].value, ast.Lambda):
            names = ", ".join(spec.data.get("inputs", ()))
            text = f"({ast.unparse(body[-1])})({names})" if len(body) == 1 else text
        _check_compiles(spec, key, function("op", spec.data.get("inputs", ()), text))
        if "*" not in imported:
            _check_names(spec, key, text, known)
        changes[key] = text
    return changes


def _as_constructor(spec: Spec, key: Key, text: str, known: list[str]) -> str:
    """Takes a layer as print(model) shows it: `(conv1): Conv2d(3, 64, padding_mode=reflect)`."""
    text = re.sub(r"^\(\w+\):\s*", "", text)
    text = re.sub(
        r"\b(padding_mode|padding|mode)=(zeros|reflect|replicate|circular|same|valid)\b", r'\1="\2"', text
    )
    match _parsed(spec, key, text).body:
        case [ast.Expr()] if "*" not in known:
            prefix = "nn." if spec.data["framework"] == "torch" else "nnx."
            called = [node.func for node in ast.walk(code.parse(text)) if isinstance(node, ast.Call)]
            bare = [
                n for n in code.free_names(text) if n in called and n.id[0].isupper() and n.id not in known
            ]
            return code.splice(text, [(code.span(text, name), prefix + name.id) for name in bare])
        case [ast.Expr()]:
            return text
    raise spec.error(key, f"{text!r} must be one expression")


def _parsed(spec: Spec, key: Key, text: str) -> ast.Module:
    try:
        return code.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise spec.error(key, f"{text[:200]!r} is not Python: {getattr(error, 'msg', error)}") from None


def _check_compiles(spec: Spec, key: Key, source: str) -> None:
    """Some code parses and is still refused, such as `from x import *` inside a function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "repro.py", "exec", dont_inherit=True)
    except (SyntaxError, RecursionError) as error:
        raise spec.error(key, f"this cannot stand here: {getattr(error, 'msg', error)}") from None


def _check_names(spec: Spec, key: Key, text: str, known: list[str]) -> None:
    known = [*known, *imports.ALIASES[spec.data["framework"]]]
    defined = set(known)
    for name in code.free_names(text):
        if name.id in defined or code.is_builtin(name.id) or imports.is_local(name.id, spec.folder):
            continue
        # Any other name before a dot is a package, unless it looks like a slip of the hand.
        slip = len(name.id) < 3 or difflib.get_close_matches(name.id, known, cutoff=0.85)
        if name.id not in ("os", "re") and (slip or name not in code.attribute_roots(text)):
            hint = suggest(name.id, known)
            hint = hint if hint.startswith("did") else "add it to inputs, dims or imports"
            raise spec.error(key, f"unknown name {name.id!r} in {text[:200]!r}; {hint}")
