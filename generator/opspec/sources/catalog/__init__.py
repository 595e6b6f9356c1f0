"""The catalogues of valid calls that torch and jax ship, as ordinary specs."""
