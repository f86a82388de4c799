import nbformat
from nbclient import NotebookClient


def test_the_example_runs_in_a_jupyter_kernel(root, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(root / "examples/tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": root / "examples"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in data for data in shown) == sum(".plot" in cell.source for cell in notebook.cells)
    assert any("Costliest events" in data.get("text/html", "") for data in shown)
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
