"""Writes the weekly files beside this script. The customers are synthetic."""

import math
import pathlib
import random

rng = random.Random(1)
for week in range(1, 11):
    lines = ["balance,visits,churned"]
    for _ in range(500):
        balance, visits = round(rng.gauss(500, 280)), rng.randint(0, 10)
        churned = rng.random() < 1 / (1 + math.exp(balance / 150 + visits - 8))
        lines.append(f"{'' if rng.random() < 0.01 else balance},{visits},{int(churned)}")
    (pathlib.Path(__file__).parent / f"week-{week:02}.csv").write_text("\n".join(lines) + "\n")
