"""Frameworks and targets. All that is known about one compiler is in its own package."""
