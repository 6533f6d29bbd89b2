#!/usr/bin/env python3
"""Benchmark bench-core beside its peers, and print ratios of medians. Linux only.

The two sides of each comparison take turns, and must agree on the sum of their metrics.
The peers are installed in target/peers on first use.
"""

import argparse
import csv
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent / "target"
PYTHON = TARGET / "peers/bin/python"


@dataclass
class Sample:
    seconds: float
    peak_mib: float = 0
    check: float | None = None


Side = Callable[[Path], Sample]


def run(command: list, cwd: Path, **variables: object) -> tuple[Sample, str]:
    """Time a command whose output goes to a file, as the peers' does."""
    env = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as out:
        since = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=env, stdout=out, stderr=out)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - since
        out.seek(max(0, out.seek(0, os.SEEK_END) - 2000))
        tail = out.read()
    if status:
        sys.exit(f"{command} failed:\n{tail}")
    return Sample(seconds, usage.ru_maxrss / 1024), tail


def run_suite(out: Path, cases: int, *args: str, job="fit", profile="release", width=0, **variables) -> Sample:
    width = width or (2 if cases < 100 else 10)
    size = {"N_CHALLENGERS": width, "N_DATASETS": cases // width}
    return run([TARGET / profile / "job", *args], out, JOB=job, BENCH_OUT=out, **size, **variables)[0]


def suite(cases: int, *args: str, **options) -> Side:
    def side(out: Path) -> Sample:
        sample = run_suite(out, cases, *args, **options)
        with (out / "results.csv").open() as table:
            values = [float(row["cvrmse"]) for row in csv.DictReader(table)]
        assert len(values) == cases, f"{len(values)} rows for {cases} cases"
        sample.check = math.fsum(values)
        return sample

    return side


def unchecked(side: Side) -> Side:
    return lambda out: Sample(*list(vars(side(out)).values())[:2])


def peer(name: str, cases: int) -> Side:
    def side(out: Path) -> Sample:
        command = [PYTHON, HERE / "peers/run.py", name, str(cases), "--limit=900"]
        record = json.loads(run(command, out)[1].splitlines()[-1])
        assert record["rows"] == cases, record
        return Sample(record["wall_s"], record["peak_rss_mib"], record["metric_sum"])

    return side


def empty_tests(scratch: Path, count: int) -> Side:
    def side(out: Path) -> Sample:
        if not (binary := scratch / "empty").exists():
            (scratch / "empty.rs").write_text("".join(f"#[test] fn t{i}() {{}}\n" for i in range(count)))
            run(["rustc", "--test", "-O", "empty.rs"], scratch)
        return run([binary], out)[0]

    return side


def one_case(width: int, cases: int) -> Side:
    """As nextest starts it, in a run that an earlier case has begun."""

    def side(out: Path) -> Sample:
        start = {"width": width, "NEXTEST_RUN_ID": uuid.uuid4()}
        names = [f"fit::poly-c=1-job=fit::wave-d={d}" for d in range(6)]
        times = [run_suite(out, cases, "--exact", name, "--nocapture", **start).seconds for name in names]
        return Sample(statistics.median(times[1:]))

    return side


def after_earlier_runs(scratch: Path, count: int) -> Side:
    def side(_: Path) -> Sample:
        if not (out := scratch / "earlier").exists():
            out.mkdir()
            for _ in range(count):
                run_suite(out, 12)
        return suite(12)(out)

    return side


def library(scratch: Path, task: str, *files: str) -> tuple[Side, Side]:
    def through(program: list) -> Side:
        def side(_: Path) -> Sample:
            if not (scratch / "scores.npy").exists():
                run([PYTHON, HERE / "peers/library.py", "generate", scratch], scratch)
            sample, printed = run([*program, task, *files], scratch)
            sample.seconds, sample.check = map(float, printed.split()[-2:])
            return sample

        return side

    return through([TARGET / "release/library"]), through([PYTHON, HERE / "peers/library.py"])


def cold_build(dependencies: str, source: str) -> Side:
    def side(out: Path) -> Sample:
        package = '[package]\nname = "new"\nedition = "2024"\n[[test]]\nname = "suite"\nharness = false\n'
        (out / "Cargo.toml").write_text(f"{package}[dev-dependencies]\n{dependencies}")
        shutil.copy(HERE.parent / "Cargo.lock", out)
        (out / "tests").mkdir()
        (out / "tests/suite.rs").write_text(source)
        run(["cargo", "fetch"], out)
        return run(["cargo", "test"], out, CARGO_TARGET_DIR=out / "target")[0]

    return side


def required_crates() -> str:
    """The lines of the two manifests that name the eleven crates on which the project is built."""
    names = "syn|quote|proc-macro2|inventory|libtest-mimic|serde|csv|ndarray|tracing|tracing-subscriber|pprof"
    manifests = "".join((HERE.parent / name / "Cargo.toml").read_text() for name in ("bench-core", "bench-macros"))
    return "\n".join(re.findall(rf"^(?:{names}) = .*$", manifests, re.MULTILINE))


def comparisons(scratch: Path) -> dict[str, tuple[Side, Side]]:
    """What is compared: our side, then the other."""
    new_suite = "bench_core::main!();\n#[bench_core::protocol]\nfn nothing() {}\n"
    return {
        "10,000 cases / nnbench": (suite(10_000), peer("nnbench", 10_000)),
        "100,000 cases / nnbench": (suite(100_000), peer("nnbench", 100_000)),
        "10,000 logged cases / pytest": (suite(10_000, job="logged"), peer("pytest", 10_000)),
        "1,000 cases / benchopt": (suite(1_000), peer("benchopt", 1_000)),
        "10,000 unoptimised / nnbench": (suite(10_000, profile="debug"), peer("nnbench", 10_000)),
        "10,000 empty cases / libtest": (suite(10_000, job="empty"), empty_tests(scratch, 10_000)),
        "100,000 cases / 1,000,000": (unchecked(suite(100_000)), suite(1_000_000)),
        "uneven cases, 2 workers / 1": tuple(suite(200, f"--test-threads={n}", job="uneven") for n in (2, 1)),
        "one case of 12 / of 100,000": (one_case(2, 12), one_case(100, 100_000)),
        "first run / after 1,000 runs": (suite(12), after_earlier_runs(scratch, 1_000)),
        "Table::read / polars": library(scratch, "read", "floats.csv"),
        "ranks / SciPy": library(scratch, "ranks", "ranks.csv"),
        "ROC AUC / scikit-learn": library(scratch, "auc", "labels.npy", "scores.npy"),
        "cold build, required crates / suite": (
            cold_build(required_crates(), "fn main() {}"),
            cold_build(f"bench-core = {{ path = '{HERE.parent / 'bench-core'}' }}", new_suite),
        ),
    }


def prepare() -> None:
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", TARGET / "peers"], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-r", HERE / "peers/requirements.txt"], check=True)
    for profile in ("release", "dev"):
        build = ["cargo", "build", "-q", "-p", "bench-perf", "--profile", profile, "--target-dir", TARGET]
        subprocess.run(build, cwd=HERE, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run only the comparisons whose titles contain one of these")
    parser.add_argument("--rounds", type=int, default=5, help="fewer are run once a comparison has taken 30 s")
    options = parser.parse_args()
    prepare()
    print(f"{'A / B':38}{'A, s':>9}{'B, s':>9}{'B over A':>10}{'A, MiB':>9}{'B, MiB':>9}{'rounds':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for title, sides in comparisons(Path(scratch)).items():
            if options.filters and not any(part in title for part in options.filters):
                continue
            rounds, since = [], time.monotonic()
            while len(rounds) < options.rounds and time.monotonic() - since < 30:
                # Folders are removed only at the end: deleting many files slows what follows.
                a, b = (side(Path(tempfile.mkdtemp(dir=scratch))) for side in sides)
                if None not in (a.check, b.check) and not math.isclose(a.check, b.check, rel_tol=1e-9):
                    sys.exit(f"{title}: the sides disagree: {a.check} and {b.check}")
                rounds.append((a, b))
            a, b = (statistics.median(sample.seconds for sample in side) for side in zip(*rounds))
            peaks = "".join(f"{max(sample.peak_mib for sample in side):9.0f}" for side in zip(*rounds))
            print(f"{title:38}{a:9.4f}{b:9.4f}{b / a:10.2f}{peaks}{len(rounds):8}", flush=True)


if __name__ == "__main__":
    main()
