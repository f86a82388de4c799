import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def demo():
    return ROOT / "testdata/demo.rgp"


@pytest.fixture(scope="session")
def runs():
    return ROOT / "testdata/runs"


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("RGP_CORPUS", ROOT.parent / "shared/corpus"))
    if "RGP_CORPUS" not in os.environ and not folder.is_dir():
        pytest.skip("it needs the corpus, whose folder RGP_CORPUS names")
    assert folder.is_dir(), f"RGP_CORPUS names {folder}, which is no folder"
    return folder


@pytest.fixture
def cut(demo, tmp_path):
    """A capture that ends within its tokens."""
    import rgpy

    last = rgpy.open(demo).chunks().filter(kind="SqttData").row(-1, named=True)
    path = tmp_path / "cut.rgp"
    path.write_bytes(demo.read_bytes()[: last["offset"] + last["size"] // 2])
    return path


@pytest.fixture
def junk(tmp_path):
    path = tmp_path / "junk.rgp"
    path.write_text("<html>not found</html>")
    return path


@pytest.fixture(scope="session")
def script():
    """The `rgp` command that the wheel installs."""
    return Path(sysconfig.get_path("scripts")) / "rgp"


@pytest.fixture(scope="session")
def rgp(script):
    return lambda *args: subprocess.run([script, *args], capture_output=True, timeout=600, check=False)


@pytest.fixture(scope="session")
def python():
    """Runs code in an interpreter of its own, where a hang or a signal cannot take the tests with it."""

    def run(code, *args):
        done = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, timeout=600, check=False)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    return run
