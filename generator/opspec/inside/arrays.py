"""Works on the .npy files that hold the values of inputs."""

import hashlib
import os
from typing import Any

import numpy as np


def save(array: Any, folder: str) -> str:
    """The file is named after its content, so equal cases have equal scripts."""
    array = np.asarray(array, order="C")
    digest = hashlib.sha256(f"{array.dtype} {array.shape}".encode())
    digest.update(array.reshape(-1).view(np.uint8))
    if not os.path.exists(path := os.path.join(folder, f"{digest.hexdigest()[:12]}.npy")):
        np.save(path, array)
    return path


def crop(path: str, ranges: list[list[int]], shape: list[int], folder: str) -> str:
    """A new file with this range of each dimension, in this shape."""
    array = np.load(path, mmap_mode="r")[tuple(slice(*each) for each in ranges)]
    return save(np.reshape(array, shape), folder)


def extremes(path: str) -> list[Any]:
    """The least and the greatest value; none if the array is empty or complex."""
    array = np.load(path, mmap_mode="r")
    return [array.min().item(), array.max().item()] if array.size and array.dtype.kind != "c" else []


def as_lists(path: str) -> Any:
    """With the fewest digits that read back as the same value."""
    array = np.load(path)
    if array.dtype.kind == "f":
        array = np.array([float(str(value)) for value in array.ravel()]).reshape(array.shape)
    return array.tolist()
