import gzip
import io
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

import nube

X = np.random.default_rng(0).normal(size=(40, 4))
MODEL = nube.PCA(2).fit(X)


@pytest.fixture
def path(tmp_path):
    nube.save(MODEL, tmp_path / "model.nube")
    return tmp_path / "model.nube"


def assert_is_the_model(loaded):
    assert_array_equal(loaded.transform(X), MODEL.transform(X))


def test_a_file_object_gets_the_bytes_of_a_file_and_stays_open(path):
    file = io.BytesIO()
    nube.save(MODEL, file)
    assert file.getvalue() == path.read_bytes()
    file.seek(0)
    assert_is_the_model(nube.load(file))
    assert not file.closed


def test_a_model_starts_at_the_position_of_the_file(path):
    whole = path.read_bytes()
    path.write_bytes(b"header")
    with path.open("ab") as file:
        nube.save(MODEL, file)
    assert path.read_bytes() == b"header" + whole
    with path.open("rb") as file:
        file.seek(6)
        assert_is_the_model(nube.load(file))


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_large_model_goes_through_a_pipe(buffering):
    model = nube.PCA(2).fit(X)
    model.extra_ = np.arange(1_200_000)
    source, sink = os.pipe()

    def send():
        with open(sink, "wb", buffering) as file:
            nube.save(model, file)

    with ThreadPoolExecutor(1) as pool, open(source, "rb", buffering) as file:
        sent = pool.submit(send)
        assert_array_equal(nube.load(file).extra_, model.extra_)
        sent.result()


def test_a_compressed_stream(path):
    with gzip.open(path, "wb") as file:
        nube.save(MODEL, file)
    with gzip.open(path) as file:
        assert_is_the_model(nube.load(file))


@pytest.mark.parametrize("protocol", ["memory", "file"])
def test_an_upload_appears_when_its_store_commits_it(protocol, tmp_path):
    store, name = pytest.importorskip("fsspec").filesystem(protocol), str(tmp_path / "model")
    with store.transaction:
        with store.open(name, "wb") as file:
            nube.save(MODEL, file)
        assert not store.exists(name)
    with store.open(name, "rb") as file:
        assert_is_the_model(nube.load(file))
    store.rm(name)


class Trickle(io.RawIOBase):
    def __init__(self, room):
        self.taken, self.room = b"", room

    def write(self, data):
        part = data[: min(100, self.room - len(self.taken))]
        self.taken += part
        return len(part) or None


def test_a_raw_stream_may_take_a_little_at_a_time(path):
    file = Trickle(room=10**6)
    nube.save(MODEL, file)
    assert file.taken == path.read_bytes()
    with pytest.raises(BlockingIOError, match="takes no more"):
        nube.save(MODEL, Trickle(room=250))


def test_a_writer_need_only_have_write(path):
    parts = []

    class Upload:
        write = parts.append

    nube.save(MODEL, Upload())
    assert b"".join(parts) == path.read_bytes()


@pytest.mark.parametrize(
    "opened",
    [
        io.StringIO,
        lambda: tempfile.NamedTemporaryFile("w+"),  # noqa: SIM115
        lambda: tempfile.SpooledTemporaryFile(mode="w+"),  # noqa: SIM115
    ],
)
def test_text_mode_is_refused(opened):
    with opened() as file:
        with pytest.raises(TypeError, match=r'"wb".*text mode'):
            nube.save(MODEL, file)
        assert file.tell() == 0
        with pytest.raises(TypeError, match=r'"rb".*text mode'):
            nube.load(file)


def test_the_wrong_direction_or_object_is_refused(path):
    with path.open("rb") as file, pytest.raises(TypeError, match="not open for writing"):
        nube.save(MODEL, file)
    with path.open("ab") as file, pytest.raises(TypeError, match="not open for reading"):
        nube.load(file)
    with pytest.raises(TypeError, match="BytesIO; got bytes"):
        nube.load(path.read_bytes())
    with pytest.raises(TypeError, match="got NoneType"):
        nube.save(MODEL, None)


def test_nothing_is_written_of_a_refused_model():
    file = io.BytesIO()
    with pytest.raises(TypeError, match="RobustScaler"):
        nube.save(make_pipeline(nube.PCA(2), RobustScaler()).fit(X), file)
    with pytest.raises(NotFittedError):
        nube.save(nube.PCA(), file)
    assert file.getvalue() == b""


def test_a_stream_that_is_spent_or_cut_short_is_a_clear_error(path):
    file = io.BytesIO()
    nube.save(MODEL, file)
    with pytest.raises(ValueError, match=r"nothing left to read; seek\(0\)"):
        nube.load(file)
    with pytest.raises(ValueError, match="the file object is damaged, cut short"):
        nube.load(io.BytesIO(path.read_bytes()[:-30]))


def test_a_failed_download_is_not_blamed_on_the_model():
    class Dropped(io.RawIOBase):
        def readinto(self, buffer):
            if len(buffer):
                raise ConnectionResetError
            return 0

    with pytest.raises(ConnectionResetError):
        nube.load(Dropped())
