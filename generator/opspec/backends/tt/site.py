"""Finds the best Tenstorrent that there is: a card, or a plugin to run without one."""

import os
from pathlib import Path
from typing import NamedTuple

from opspec.backends.tt.mock import MODES
from opspec.core.case import Case
from opspec.core.errors import OpspecError, Unavailable, suggest
from opspec.trial.lab import Lab
from opspec.trial.toolchain import cache_folder, installed

CARDS = Path("/dev/tenstorrent")
NO_PLUGIN = (
    "there is no Tenstorrent plugin; run `opspec setup tt`, or name tt-xla's interpreter with --python"
)


class Site(NamedTuple):
    mode: str  # one of MODES
    python: Path  # the one that has the plugin
    is_makers: bool  # whether the plugin is Tenstorrent's own build
    is_here: bool  # if not, only a cluster's workers have it


def site(lab: Lab, case: Case) -> Site:
    makers = lab.finds("pjrt_plugin_tt")
    own = makers or "jax-tt-plugin" in lab.toolchain.versions
    is_here, cluster = own or bool(installed("tt")), lab.settings.cluster
    if not (is_here or cluster):
        raise Unavailable(NO_PLUGIN)
    # Only the makers' package brings torch.compile's backend "tt".
    has_card = (makers or (own and case.framework != "torch")) and any(CARDS.glob("[0-9]*"))
    wanted = (os.environ.get("OPSPEC_TT_DEVICE") or case.device or "").lower()
    if wanted and wanted not in MODES:
        raise OpspecError(f"OPSPEC_TT_DEVICE: unknown device {wanted!r}; {suggest(wanted, MODES)}")
    if wanted == "card" and not has_card and not cluster:
        raise Unavailable(
            f"a card needs {CARDS} and tt-xla's own install; name its interpreter with --python"
        )
    if "TT_COMPILE_ONLY_SYSTEM_DESC" in (os.environ | dict(case.env)):
        wanted = "compile-only"  # the plugin then returns zeros, card or not
    python = Path(lab.python) if own else cache_folder("tt") / "bin" / "python"
    return Site(wanted or ("card" if has_card or not is_here else "mock"), python, makers, is_here)
