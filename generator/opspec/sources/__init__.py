"""Where specs come from. Every source gives ordinary specs."""
