"""The example notebook, in a real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[2] / "examples" / "posts_to_dataset.ipynb"
SLOW_WORK = """
from time import sleep
from mavuno.runtime.executor import Executor
Executor(2).map(sleep, [0.3] * 4, "Cleaning")
"""


def test_the_example_goes_from_a_raw_file_to_a_loaded_dataset(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(SLOW_WORK))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    *_, dataset, review, slow = (cell.outputs for cell in notebook.cells if "outputs" in cell)
    assert "DatasetDict" in dataset[-1].data["text/plain"]
    assert list(tmp_path.glob("releases/rides/1.0.0/data/test*.parquet"))
    assert review[-1].data["text/html"].startswith("<iframe")
    assert "Cleaning" in "".join(output.get("text", "") for output in slow)
