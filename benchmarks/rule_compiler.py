"""A stand-in compiler whose bug is one of the rules: `rule_compiler.py FAMILY SEED INDEX CALLS MLIR`."""

import random
import re
import sys
from pathlib import Path

from rules import FAMILIES

family, seed, index, calls, mlir = sys.argv[1:]
rule = FAMILIES[family](int(seed))[int(index)]
arguments = re.search(r"@main\((.*?)\) ->", Path(mlir).read_text())[1]
shapes = ([int(n) for n in dims.split("x")[:-1]] for dims in re.findall(r"tensor<((?:\d+x)*)", arguments))
point = rule.point(*shapes)
with Path(calls).open("a") as log:
    print(point, file=log)
    luck = random.Random(f"{seed} {log.tell()}").random()
if rule.other and rule.other(*point):
    sys.exit("error: another bug")
if rule.fails(*point) and luck < rule.rate:
    sys.exit("error: the bug" + ("; needs {} of {}".format(*rule.says(*point)) if rule.says else ""))
