from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(autouse=True)
def in_this_process():
    """Tests that do not ask for the cluster run their blocks here, which is quicker."""
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard, the scheduler serves a health page.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("workers"),
    ) as cluster:
        yield cluster


@pytest.fixture
def client(in_this_process, two_workers):
    """The default client, as a user's is. Dask shuffles between workers only for that one."""
    with Client(two_workers) as client:
        yield client


@pytest.fixture
def counted():
    """Gives rows as eight blocks, and a count of how often each has been read."""

    def split(rows):
        reads = Counter()

        def read(block, block_id=None):
            reads[block_id] += 1
            return block

        blocks = da.from_array(rows, (-(-len(rows) // 8), -1), name=False)
        return blocks.map_blocks(read, meta=rows[:0]), reads

    return split


@pytest.fixture
def table():
    """Six overlapping groups in five columns of unlike spread."""
    random = np.random.default_rng(0)
    centres = random.normal(scale=3, size=(6, 5))
    return (centres[random.integers(6, size=1200)] + random.normal(size=(1200, 5))) * [
        1,
        2,
        3,
        1,
        1,
    ]
