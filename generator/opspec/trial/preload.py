"""What a fork server imports for a script, so that its children need not."""

import re
from collections.abc import Collection

from opspec.core.script import Script

# Known to run no op while they are imported, which would make every later fork hang.
PACKAGES = ("numpy", "torch", "torch_xla", "jax", "flax", "transformers", "diffusers", "torchvision", "timm")


def preload_for(script: Script, also_imported: Collection[str] = ()) -> tuple[str, ...]:
    if script.device:  # its child is a new interpreter
        return ()
    imported = {*script.packages, *also_imported}
    names = [name for name in PACKAGES if name in imported and f"{name}.py" not in script.attachments]
    names += script.preload
    if "flax" in names:
        names.append("flax.nnx")
    # These load a model's code only when its class is named, which takes seconds.
    return (*names, *re.findall(r"\b(?:transformers|diffusers)\.[A-Z]\w+", script.case.constructor or ""))
