"""Recorders: they write down what a framework computes, as a listing of plain Python statements."""
