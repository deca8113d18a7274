import csv
import errno
import io
import json
import os
import runpy
from unittest.mock import Mock

import numpy as np
import pytest
from app_helpers import ROOT
from helpers import experiment

from diffusion_core import clear_caches, read_points, run
from diffusion_ui import cli, export
from diffusion_ui.state import address, links

NAMES = ["=1+1", '</script><b>x</b>\n"""; raise SystemExit #']
POINTS = {"points": np.random.default_rng(0).normal(size=(60, 2)) * [1e6, 1e-6], "columns": NAMES}


@pytest.mark.parametrize("data", ["book", POINTS])
def test_script_and_command_line_give_identical_samples(tmp_path, data):
    e = experiment(data, model={"kind": "network", "iterations": 40}, sampler={"n_samples": 500})
    expected = run(e).samples
    (tmp_path / "script.py").write_text(export.script(e), encoding="utf-8")
    (tmp_path / "e.json").write_text(export.experiment_json(e), encoding="utf-8")
    clear_caches()
    assert np.array_equal(runpy.run_path(tmp_path / "script.py")["samples"], expected)
    clear_caches()
    cli.main(["run", str(tmp_path / "e.json"), "--out", str(tmp_path / "out")])
    assert {p.name for p in (tmp_path / "out").iterdir()} == {
        "samples.csv",
        "metrics.json",
        "report.html",
    }
    assert np.array_equal(read_points(tmp_path / "out" / "samples.csv"), expected)
    assert (
        json.loads((tmp_path / "out" / "metrics.json").read_text(encoding="utf-8"))["tv"]
        == run(e).metrics["tv"]
    )
    assert "<b>x</b>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_column_names_stay_text_in_csv():
    text = export.samples_csv(run(experiment(POINTS, sampler={"n_samples": 5})))
    assert next(csv.reader(io.StringIO(text))) == ["'=1+1", NAMES[1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a JSON"),
        (b"\xff\x00\x01", "not a JSON"),
        (b"[" * 100_000, "not a JSON"),
        (b"[1]", "mapping"),
        (b'{"schedule": {"beta": 2}}', "schedule.beta"),
        (b'{"sampler": {"kind": "langevin", "step": 50}}', "sampler.step"),
    ],
    ids=range(7),
)
def test_bad_input_gets_one_line_and_no_output(tmp_path, capsys, content, cause):
    if content is not None:
        (tmp_path / "e.json").write_bytes(content)
    with pytest.raises(SystemExit) as stop:
        cli.main(["run", str(tmp_path / "e.json"), "--out", str(tmp_path / "out")])
    message = capsys.readouterr().err
    assert stop.value.code and cause in message and message.count("\n") == 1
    assert not (tmp_path / "out").exists()


def refusal(folder, out, capsys):
    """The message of a run into `out`, which must fail and leave `folder` as it was."""
    saved = export.experiment_json(experiment(sampler={"n_samples": 50}))
    (folder / "e.json").write_text(saved, encoding="utf-8")
    before = set(folder.rglob("*"))
    with pytest.raises(SystemExit) as stop:
        cli.main(["run", str(folder / "e.json"), "--out", str(folder / out)])
    message = capsys.readouterr().err
    assert stop.value.code and message.count("\n") == 1
    assert set(folder.rglob("*")) == before
    return message


@pytest.fixture
def no_computing(monkeypatch):
    monkeypatch.setattr("diffusion_core.run", lambda e: pytest.fail("it began to compute"))


@pytest.mark.parametrize(
    "out", ["e.json", "e.json/below", "e.json/far/below", "taken", "new/" + "n" * 300], ids=range(5)
)
def test_a_bad_out_is_named_before_computing(tmp_path, capsys, no_computing, out):
    (tmp_path / "taken" / "report.html").mkdir(parents=True)
    message = refusal(tmp_path, out, capsys)
    assert "--out" in message and str(tmp_path / out) in message


def test_an_unwritable_out_is_named_before_computing(tmp_path, capsys, no_computing, monkeypatch):
    denied = PermissionError(errno.EACCES, "Permission denied", "a temporary name")
    monkeypatch.setattr("tempfile.mkdtemp", Mock(side_effect=denied))  # modes do not bind root
    assert refusal(tmp_path, "a/b", capsys).endswith(f"{tmp_path / 'a/b'}: Permission denied\n")


def test_a_full_disk_leaves_nothing(tmp_path, capsys, monkeypatch):
    write = cli.Path.write_text

    def fill_up(path, text, **options):
        if path.name == "report.html":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, text, **options)

    monkeypatch.setattr(cli.Path, "write_text", fill_up)
    assert "No space" in refusal(tmp_path, "a/b", capsys)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "saved").glob("*.link")), ids=lambda p: p.stem
)
def test_saved_links_open_whole(path):
    from urllib.parse import parse_qsl

    saved = export.read_experiment(path.with_suffix(".json").read_bytes())
    values, notes = address.from_query(dict(parse_qsl(path.read_text(encoding="utf-8").strip())))
    assert not notes
    assert links.build(values, saved.process) == (saved, [])


def test_points_cannot_come_from_a_link():
    values, notes = address.from_query(
        {"data.points": "1,2", "diffusion.data.kind": "x", "seed": "3"}
    )
    assert values == {"seed": 3} and len(notes) == 2


def test_the_command_prints_the_distance_that_its_report_leads_with(tmp_path, capsys):
    e = experiment("ring", sampler={"n_samples": 50, "steps": 3})
    (tmp_path / "e.json").write_text(export.experiment_json(e), encoding="utf-8")
    cli.main(["run", str(tmp_path / "e.json"), "--out", str(tmp_path / "out")])
    assert capsys.readouterr().out.startswith(f"Mode mismatch {run(e).metrics['mismatch']:.4f} ")
