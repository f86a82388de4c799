import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.parametrize(("name", "words"), [("tour", "Costliest events"), ("slow-kernel", "column_norms.hip:6")])
def test_an_example_runs_in_a_jupyter_kernel(name, words, root, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(root / f"examples/{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": root / "examples"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in data for data in shown) == sum(".plot" in cell.source for cell in notebook.cells)
    assert any(words in data.get("text/html", "") for data in shown)
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
