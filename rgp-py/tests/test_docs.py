"""The Python in the README and the docs runs as written, in a folder that has the files it names."""

import re
import shutil
import subprocess
import sys

import pytest

import rgpy


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_snippets_run(page, root, demo, runs, tmp_path):
    shutil.copytree(root / "testdata", tmp_path / "testdata")
    shutil.copy(demo, tmp_path / "frame.rgp")
    for folder in "captures", "nightly":
        shutil.copytree(runs / "before", tmp_path / folder)
    rgpy.ingest(runs / "after", tmp_path / "store", tags={"commit": "3f2a91c"})
    snippets = re.findall(r"```python\n(.*?)```", (root / page).read_text(encoding="utf-8"), re.DOTALL)
    assert snippets
    done = subprocess.run([sys.executable, "-c", "\n".join(snippets)], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
