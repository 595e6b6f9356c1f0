"""`python repro.py`, begun before repro.py is known. A program of its own, with no opspec package.

It runs the head that the script is expected to have, and waits for the script. Then it runs the script
from its first line, leaving out only the statements that it has run already.
"""

import ast
import builtins
import contextlib
import gc
import importlib
import json
import os
import runpy
import sys
import types
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection
from typing import Any


def _become_main(path: str) -> dict[str, Any]:
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = os.path.dirname(path)
    sys.argv = [path]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
    return vars(main)


def _run_head(head: str, variables: dict[str, Any]) -> None:
    """The names that its imports bind are taken back: the script must import what it uses."""
    imported: set[str] = set()
    for statement in ast.parse(head).body:
        known = set(variables)
        exec(compile(ast.Module([statement], []), "<head>", "exec", dont_inherit=True), variables)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imported |= variables.keys() - known
    for name in imported:
        del variables[name]


def _load_early(modules: list[str]) -> list[str]:
    """Runs what the compiler would on first use. Gives the words by which a script could tell.

    For example `utils.checkpoint`: it is no attribute of torch until something has imported it.
    """
    before = set(sys.modules)
    for name in modules:
        importlib.import_module(name)
        if name == "torch._inductor.compile_fx":
            with contextlib.suppress(Exception):  # the script will meet the same error, and report it
                runpy.run_path(os.path.join(os.path.dirname(__file__), "inductor.py"))["prime"]()
    attached = [name for name in sys.modules.keys() - before if name.rpartition(".")[0] in before]
    return [".".join(name.split(".")[-2:]) for name in attached] + ["torch.ops."] * bool(modules)


def _leave_at_once(status: int) -> None:
    """The script has shown its error. Tearing a framework down would take a second, and tell no more."""
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    os._exit(status)


def main(descriptor: str, path: str, head: str, early: str) -> None:
    opspec = Connection(int(descriptor))
    os.set_inheritable(opspec.fileno(), False)
    variables = _become_main(path)
    gc.disable()  # imports make no garbage worth the third of their time that looking for it takes
    _run_head(head, variables)
    telltales = _load_early(early.split())
    gc.freeze()
    gc.enable()
    opspec.send_bytes(json.dumps({"value": None}).encode())
    script = json.loads(opspec.recv_bytes())["arguments"]
    if any(word in script["text"] for word in telltales):
        opspec.send_bytes(json.dumps({"declined": True}).encode())
        return
    opspec.close()
    for name, source in script["files"].items():
        link = os.path.join(os.path.dirname(path), name)
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(source, link)
    with open(path, "w", encoding="utf-8") as file:
        file.write(script["text"])
    sys.path_importer_cache.pop(os.path.dirname(path), None)  # it remembers the folder as empty
    tree = ast.parse(script["text"], path)
    tree.body = [statement for n, statement in enumerate(tree.body) if n not in script["in_head"]]
    code = compile(tree, path, "exec", dont_inherit=True)
    try:
        exec(code, variables)
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # without this one
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        _leave_at_once(1)


if __name__ == "__main__":
    _launcher = sys.modules["__main__"]  # stays alive, though the script takes its name
    main(*sys.argv[1:])
