"""Time one call of polars, SciPy or scikit-learn, as src/bin/library.rs does for bench-core.

Usage: library.py generate DIR, then the arguments of that program. Imports are not timed.
"""

import itertools
import os
import sys
import time

os.environ.update(POLARS_MAX_THREADS="2", OPENBLAS_NUM_THREADS="1")


def generate(folder: str) -> None:
    import numpy as np

    rng = np.random.default_rng(0)
    header = ",".join(f"c{i}" for i in range(10))
    floats = rng.standard_normal((1_000_000, 10))
    np.savetxt(f"{folder}/floats.csv", floats, fmt="%.6f", delimiter=",", header=header, comments="")
    values = rng.random((1000, 50)) + np.linspace(0, 0.2, 50)
    with open(f"{folder}/ranks.csv", "w") as out:
        out.write("dataset,challenger,value\n")
        out.writelines(f"d{d},c{c},{value}\n" for (d, c), value in np.ndenumerate(values))
    labels = rng.random(10_000_000) < 0.3
    np.save(f"{folder}/labels.npy", labels.astype(float))
    np.save(f"{folder}/scores.npy", rng.standard_normal(len(labels)) + labels)


def timed(work):
    since = time.perf_counter()
    value = work()
    return time.perf_counter() - since, value


def read(file: str):
    import polars

    seconds, table = timed(lambda: polars.read_csv(file))
    return seconds, table["c9"].sum()


def ranks(file: str):
    import numpy as np
    from scipy import stats

    values = np.loadtxt(file, delimiter=",", skiprows=1, usecols=2).reshape(1000, 50)

    def work() -> float:
        stats.rankdata(-values, axis=1).mean(axis=0)
        a, b = np.array(list(itertools.combinations(range(50), 2))).T
        pairs = stats.wilcoxon(values[:, a], values[:, b])
        return stats.friedmanchisquare(*values.T).statistic + pairs.pvalue.sum()

    return timed(work)


def auc(labels: str, scores: str):
    import numpy as np
    from sklearn.metrics import roc_auc_score

    arrays = np.load(labels) > 0, np.load(scores)
    return timed(lambda: roc_auc_score(*arrays))


if __name__ == "__main__":
    result = {f.__name__: f for f in (generate, read, ranks, auc)}[sys.argv[1]](*sys.argv[2:])
    print(*result or ())
