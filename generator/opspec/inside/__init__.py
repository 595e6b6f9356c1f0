"""Code that runs in the user's interpreter, where opspec is not installed.

It imports nothing from the rest of opspec, keeps to Python 3.10, and imports a framework only
in the modules that are about that framework.
"""
