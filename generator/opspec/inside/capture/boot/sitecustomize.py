"""Python runs this at start-up, since `capture` puts its folder first on PYTHONPATH."""

import importlib
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = "opspec_inside"


def _start_capture() -> None:
    inside = os.path.dirname(os.path.dirname(_HERE))
    spec = importlib.util.spec_from_file_location(
        _PACKAGE, os.path.join(inside, "__init__.py"), submodule_search_locations=[inside]
    )
    assert spec
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(_PACKAGE + ".capture.start").start(os.environ["OPSPEC_CAPTURE"])


def _run_the_users_own() -> None:
    """The sitecustomize that this file hides, if there is one."""
    this = sys.modules.pop("sitecustomize")
    if importlib.util.find_spec("sitecustomize"):
        importlib.import_module("sitecustomize")
    else:
        sys.modules["sitecustomize"] = this


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
# The command may also start helpers in a Python that is too old for any framework.
if sys.version_info >= (3, 10) and os.path.isdir(os.environ.get("OPSPEC_CAPTURE", "")):
    _start_capture()
_run_the_users_own()
