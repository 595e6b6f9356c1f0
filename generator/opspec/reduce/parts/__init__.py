"""A spec as a program, and the way back from any part of that program to a spec."""
