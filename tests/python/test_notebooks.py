import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from backend.explorers import EXPLORERS
from backend.runtime.paths import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", EXPLORERS)
def test_each_explorer_has_a_notebook_of_under_30_lines(name):
    cells = code_cells(ROOT / "notebooks" / f"{name}.ipynb")
    assert sum(len(cell.source.splitlines()) for cell in cells) < 30


def test_the_notebooks_run_and_show_a_table_and_a_figure_each(tiny, as_installed):
    """They share a kernel, which is emptied between them, so that PyTorch is imported once."""
    smaller = {
        "focality": f"MODEL = {tiny()!r}",
        "occam": "DIGITS, CASES = (3,), 1",
        "maze": "MAZES = 3",
    }
    books = {path.stem: code_cells(path) for path in NOTEBOOKS}
    for name, cells in books.items():
        (parameters,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", ()))
        parameters.source += "\n" + smaller.get(name, "")
    whole = new_notebook()
    whole.cells = [
        cell for cells in books.values() for cell in (new_code_cell("%reset -f"), *cells)
    ]
    NotebookClient(whole, timeout=600, kernel_name="python3").execute(cwd=as_installed)

    for name, cells in books.items():
        shown = [output.get("data", {}) for cell in cells for output in cell.outputs]
        assert any("<table" in data.get("text/html", "") for data in shown), name
        figures = {"application/vnd.plotly.v1+json", "image/svg+xml"}
        assert any(figures & data.keys() for data in shown), name
