"""The passes. Each is a function that proposes smaller specs to a `Problem`."""
