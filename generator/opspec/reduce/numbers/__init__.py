"""The pass that lowers numbers. It sees numbers and answers, never a framework.

The terms, with `x @ w` on shapes [8, 512] and [512, 64] as the example:

point   One value for each number of the spec: (8, 512, 512, 64).
knob    Numbers that must stay equal, and so move as one. The two 512s are one knob; 8 and 64 are one each.
line    The points reached by turning one knob, with whatever must follow it: (8, k, k, 64) for k up to 512.
floor   The lowest valid value on a line, usually 1. A knob above its floor is "raised".
filter  Which values of a line can fail at all: every value, multiples of 16, odd ones...
theory  A filter and a threshold: "it fails at the multiples of 16 from 272 upwards".
window  A range of failing values with passing values on both sides.
factor  A knob that the failure needs only as part of a product, as in "fails when rows * columns > 4096".
move    One way to get from a failing point to a smaller one. Each trial of a move keeps or discards a point.
descent The moves, run from one failing point until none helps.

Read `minimize.py` first: it has the order of the moves. `space.py` knows which points are valid, and
`history.py` what the trials said. The moves are in `moves/`, and share a `Descent`. Most of them end in the
search of one line (`line.py`), which picks its trials by weighing theories (`threshold.py`, `priors.py`).
"""
