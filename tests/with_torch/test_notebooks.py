"""The example notebooks run from top to bottom, in a real kernel."""

import os
from pathlib import Path

import pytest

pytest.importorskip("torch")
nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

ROOT = Path(__file__).parents[2]
PLOTLY = "application/vnd.plotly.v1+json"


def outputs(notebook, folder):
    path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    env = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"}
    nbclient.NotebookClient(notebook, timeout=300).execute(cwd=str(folder), env=env)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("name", ["tour", "homework", "new_sampler"])
def test_a_notebook_runs_without_warnings_and_offers_no_upload(name, tmp_path):
    notebook = nbformat.read(ROOT / "examples" / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    shown = outputs(notebook, tmp_path)
    figures = [output.data[PLOTLY] for output in shown if PLOTLY in output.get("data", {})]
    assert len(figures) == sum("plot(" in cell.source for cell in notebook.cells) > 0
    assert all(figure["config"]["showSendToCloud"] is False for figure in figures)
    assert not [output.text for output in shown if output.get("name") == "stderr"]


def test_long_work_shows_a_bar_in_a_notebook(tmp_path):
    code = (
        "from diffusion_core import Experiment, progress, run\n"
        "progress._QUIET = 0\n"
        "run(Experiment.from_dict({'model': {'kind': 'exact'}, 'sampler': {'n_samples': 100}}));"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    assert "%|" in "".join(output.get("text", "") for output in outputs(notebook, tmp_path))
