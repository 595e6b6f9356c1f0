"""Specs: YAML files, read, checked and written without running any of their code."""
