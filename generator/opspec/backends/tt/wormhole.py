"""The files that jax-tt-plugin lacks to open a mock Wormhole. They come from Tenstorrent's ttnn wheel."""

import shutil
import sys
import tempfile
from pathlib import Path

from opspec.backends.install import uv
from opspec.storage.folder import lock
from opspec.trial.toolchain import cache_folder

_PIN = "ttnn==0.81.1"
_FOLDERS = ("runtime/hw/lib", "runtime/hw/toolchain", "tt_metal/hw/inc/internal/tt-1xx")
# Nothing of the wheel is imported, so any that exists will do.
_ANY_WHEEL = ("--python-version=3.12", "--python-platform=x86_64-manylinux_2_39", "--no-deps")

ADD_TO_PLUGIN = """\
# As it loads, jax-tt-plugin unpacks a toolchain for Blackhole. `opspec setup tt` has fetched Wormhole's part.
if not find_spec("pjrt_plugin_tt"):
    ctypes.CDLL(str(Path(find_spec("jax_plugins.libtt").origin).with_name("libtt.so")))
    (assets,) = Path(scratch.name).glob("libtt-*")
    shutil.copytree(cache / "opspec/tt-wormhole/files", assets, dirs_exist_ok=True)
    for libraries in list(assets.glob("runtime/sfpi/**/bh-ilp32")):
        libraries.with_name("wh-ilp32").symlink_to(libraries)\
"""


def fetch() -> None:
    """Unless they are there. They have a folder of their own, since the plugin may be the user's."""
    home = cache_folder("tt-wormhole")
    if (home / "files").exists():
        return
    with lock(home), tempfile.TemporaryDirectory(dir=home) as scratch:
        if (home / "files").exists():  # another process was first
            return
        wheel, files = Path(scratch, "wheel"), Path(scratch, "files")
        uv("pip", "install", "--python", sys.executable, "--target", wheel, *_ANY_WHEEL, _PIN)
        for folder in _FOLDERS:
            shutil.copytree(wheel / "ttnn" / folder / "wormhole", files / folder / "wormhole")
        files.rename(home / "files")
