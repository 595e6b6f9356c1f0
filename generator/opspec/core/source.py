"""Python source for values, so that users' text reaches a script only as data."""

import ast
import math
import sys
import textwrap
from collections.abc import Iterable
from typing import Any

from opspec.core import code


def literal(value: Any) -> str:
    match value:
        case str():
            return f'"{_escape(value)}"'
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
        case dict():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return repr(value)


def long_string(text: str) -> str:
    """A triple-quoted string; single quote marks stay readable."""
    lines = [_escape(line, quote="") for line in text.split("\n")]
    body = "\n".join(lines).replace('""', '"\\"').replace('""', '"\\"')
    return f'"""{body[:-1]}\\x22"""' if body.endswith('"') and not body.endswith('"\\"') else f'"""{body}"""'


def _escape(text: str, quote: str = '"') -> str:
    plain = "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text)
    return plain.replace(quote, "\\" + quote) if quote else plain


def call(function: str, *arguments: str, **keywords: str | None) -> str:
    named = [f"{name}={value}" for name, value in keywords.items() if value is not None]
    return f"{function}({', '.join([*arguments, *named])})"


def function(name: str, parameters: Iterable[str], body: str) -> str:
    """A function that returns the value of the body's last line."""
    tree = code.parse(body)
    if isinstance(last := tree.body[-1], ast.Expr):
        start, _ = code.span(body, last)
        body = code.splice(body, [((start, start), "return ")])
    text = f"def {name}({', '.join(parameters)}):\n"
    if any(isinstance(node, ast.Constant) and node.end_lineno != node.lineno for node in ast.walk(tree)):
        body = ast.unparse(code.parse(body))  # indenting would change a string that spans lines
    return text + textwrap.indent(body, "    ")


def import_groups(statements: Iterable[str], local: Iterable[str]) -> list[str]:
    """Standard library, packages, local modules; each sorted as isort does."""
    groups: list[list[str]] = [[], [], []]
    for statement in sorted(set(statements), key=_import_order):
        root = statement.split()[1].partition(".")[0]
        group = groups[0 if root in sys.stdlib_module_names else 2 if root in local else 1]
        start, _, name = statement.partition(" import ")
        if name and " as " not in name and group and group[-1].startswith(f"{start} import "):
            group[-1] += f", {name}"
        else:
            group.append(statement)
    return ["\n".join(group) for group in groups]


def _import_order(statement: str) -> tuple[bool, bool, list[str]]:
    words = statement.lower().split()
    return words[1] != "__future__", words[0] == "from", words  # Python wants __future__ first
