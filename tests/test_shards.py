"""The worked example of sharding embeddings, on a small file."""

import re
import runpy
from pathlib import Path

import pyarrow as pa
import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "shards.py"


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 15, reason="its Parquet has no float16")
def test_shards_are_even_and_keep_their_ids(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](tmp_path, rows=3000, columns=32, shards=10)
    printed = capsys.readouterr().out
    least, most = map(int, re.search(r"hold (\d+) to (\d+) rows", printed).groups())
    assert 256 <= least <= most <= 284
    found, kept = map(float, re.findall(r"([\d.]+)% of rows", printed))
    assert found > 95
    assert kept > 80
