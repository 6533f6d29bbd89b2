"""The case that a script runs in. As a program, it loads the script and answers calls for it."""

import importlib.machinery
import importlib.util
import itertools
import json
import math
import os
import random
import sys
import time
import traceback


def _limit(name, kind):
    text = os.environ.get("BENCH_CASE_" + name)
    return None if text is None else kind(text)


seed = _limit("SEED", int)
seconds = _limit("SECONDS", float)
cores = _limit("CORES", int)
memory = _limit("MEMORY", int)
rows = _limit("ROWS", int)


class Skip(Exception):
    """Skips the case, with this reason."""


def _from_json(value):
    if isinstance(value, list):
        return [_from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"float"}:
        return float(value["float"])
    if value.keys() == {"int"}:
        return int(value["int"])
    fields = value["map"] if value.keys() == {"map"} else value
    return {key: _from_json(item) for key, item in fields.items()}


def _to_json(value):
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, int) and abs(value) >= 2**63:
        return {"int": repr(value)}
    if isinstance(value, (list, tuple)):
        return [_to_json(item) for item in value]
    if isinstance(value, dict):
        return {"map": {str(key): _to_json(item) for key, item in value.items()}}
    if value is None or isinstance(value, (int, float, str)):
        return value
    raise TypeError(f"cannot return a {type(value).__name__}; return arrays, numbers or text")


def _load_array(path):
    import numpy

    array = numpy.load(path)
    # A case that is killed cannot clean up.
    os.remove(path)
    return array


def _output(result, paths):
    if isinstance(result, tuple):
        result = dict(enumerate(result))
    if isinstance(result, dict):
        return {"fields": {str(key): _output(item, paths) for key, item in result.items()}}
    if hasattr(result, "__array__") and getattr(result, "ndim", 1) > 0:
        import numpy

        path = next(paths)
        numpy.save(path, numpy.asarray(result), allow_pickle=False)
        return {"array": path}
    return {"value": _to_json(result)}


class _Host:
    def __init__(self, script):
        self.script = os.path.abspath(script)
        self.folder = os.path.dirname(self.script)
        self.known_modules = set(sys.modules)

    def load(self):
        sys.path.insert(0, self.folder)
        random.seed(seed)
        if importlib.util.find_spec("numpy"):
            import numpy.random

            numpy.random.seed(seed)
        name = os.path.splitext(os.path.basename(self.script))[0]
        loader = importlib.machinery.SourceFileLoader(name, self.script)
        self.module = importlib.util.module_from_spec(importlib.util.spec_from_loader(name, loader))
        sys.modules.setdefault(name, self.module)
        loader.exec_module(self.module)
        return {}

    def call(self, request):
        function = getattr(self.module, request["call"], None)
        if not callable(function):
            return {"error": f"there is no such function; add `def {request['call']}(...)`"}
        arguments = {name: _from_json(value) for name, value in request["values"].items()}
        arguments.update((name, _load_array(path)) for name, path in request["arrays"].items())
        started = time.perf_counter()
        result = function(**arguments)
        elapsed = time.perf_counter() - started
        paths = (os.path.join(request["folder"], f"result-{n}.npy") for n in itertools.count())
        return {"result": _output(result, paths), "seconds": elapsed}

    def answer(self, work, *arguments):
        try:
            answer = work(*arguments)
        except Skip as reason:
            answer = {"skip": str(reason)}
        except Exception as error:
            answer = self.explain(error)
        return {**answer, "inputs": self.new_own_modules()}

    def explain(self, error):
        # A missing part of a package that is there is a mistake, or another version.
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            advice = "install it, or name another interpreter in BENCH_PYTHON"
            return {"missing": f"{sys.executable} has no module `{error.name}`; {advice}"}
        traceback.print_exc()
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" (line {frame.lineno})" for frame in frames if frame.filename == self.script]
        return {"error": f"{type(error).__name__}: {error}" + "".join(lines[-1:])}

    def new_own_modules(self):
        """The files of the modules that were newly imported from the script's folder."""
        names = sys.modules.keys() - self.known_modules
        self.known_modules |= names
        files = []
        for name in names:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and file.startswith(
                os.path.join(self.folder, name.partition(".")[0])
            ):
                files.append(file)
        return files


def _main():
    # The channel moves aside, so that neither Python nor C nor a child process can disturb it.
    requests, answers = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(answer):
        line = "@bench-core " + json.dumps(answer, ensure_ascii=False) + "\n"
        answers.write(line.encode(errors="replace"))
        answers.flush()

    sys.modules["bench_core"] = sys.modules[__name__]
    del sys.argv[0]
    host = _Host(sys.argv[0])
    send(host.answer(host.load))
    for line in requests:
        send(host.answer(host.call, json.loads(line)))


if __name__ == "__main__":
    _main()
