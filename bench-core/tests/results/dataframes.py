"""Checks how pandas and polars open `table.EXTENSION`, and has each write some of it back."""

import math
import sys

import pandas as pd
import polars as pl

extension = sys.argv[1]
path = f"table.{extension}"
kind = "json" if extension == "jsonl" else extension
lines = {"orient": "records", "lines": extension == "jsonl"} if kind == "json" else {}
plain = ["dataset", "count", "loss", "flag"]

frame = getattr(pd, f"read_{kind}")(path, **lines)
types = {name: frame[name].dtype.kind for name in frame}
assert types == dict(dataset="O", count="i", big="u", loss="f", odd="f", flag="b"), types
assert frame.big[0] == 2**63
assert math.isnan(frame.odd[0]) and list(frame.odd[1:]) == [math.inf, -math.inf]
getattr(frame[plain], f"to_{kind}")(f"pandas.{extension}", **lines)

kind = "ndjson" if extension == "jsonl" else extension
frame = getattr(pl, f"read_{kind}")(path)
assert frame[plain].dtypes == [pl.String, pl.Int64, pl.Float64, pl.Boolean], frame.schema
assert frame["big"].dtype.is_integer() and frame["big"][0] == 2**63
# No spelling in JSON gives polars an infinite float; the strings cast to one.
odd = frame["odd"].cast(pl.Float64) if "json" in kind else frame["odd"]
assert math.isnan(odd[0]) and list(odd[1:]) == [math.inf, -math.inf]
getattr(frame[plain], f"write_{kind}")(f"polars.{extension}")
