"""The moves. Each is a function over a `Descent`, and says when it is needed."""
