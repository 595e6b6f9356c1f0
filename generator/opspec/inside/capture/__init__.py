"""Runs in the processes of the user's own command, and reports what they hand to a compiler.

`boot/sitecustomize.py` calls `start`. Nothing here imports a framework before the script does.
"""
