import io
import json
import tracemalloc

import numpy as np
import pytest

from diffusion_core.data.points import Points
from diffusion_core.data.reading.cells import read_grid
from diffusion_core.data.reading.memory import narrowed
from diffusion_core.data.reading.table import read_table
from diffusion_core.errors import AmbiguousDataError, SettingError
from diffusion_core.numerics.cache import size_of
from diffusion_core.progress import watching
from diffusion_ui.export import read_experiment

DIGITS = np.random.default_rng(0).integers(0, 10, (25_000, 20))


def csv(values):
    file = io.BytesIO()
    np.savetxt(file, values, "%g", ",")
    return file.getvalue()


def test_a_wide_file_reports_progress_and_is_kept_in_little_memory():
    content, reports = csv(DIGITS), []
    with watching(reports.append):
        grid = read_grid(content)
        table = read_table(grid)
    assert (table.select([3, 19])[0].values == DIGITS[:, [3, 19]]).all()
    assert len({r.fraction for r in reports if r.task == "Reading the file"}) > 2
    assert DIGITS.size <= size_of(grid) < len(content)  # the cache sees what it holds
    assert size_of(table) < 1.5 * len(content)


def test_a_column_may_stop_repeating_partway():
    values = DIGITS.astype(float)
    values[12_000:, 0] = np.random.default_rng(1).permutation(13_000) / 10
    points, _ = read_table(read_grid(csv(values))).select([0, 1])
    assert (points.values == values[:, :2]).all()


def test_a_repeated_cell_is_blamed_in_its_first_row():
    with pytest.raises(AmbiguousDataError, match=r"'1\.5' in row 2 and '2,5' in row 52"):
        read_table(read_grid(b"a;b\n" + b"1.5;1\n" * 50 + b"2,5;2\n" * 50))


@pytest.mark.parametrize("value", [127, 128, 2049, 0.1, 2**24 + 1, 1e300, np.nan, np.inf])
def test_narrowing_changes_no_number(value):
    np.testing.assert_array_equal(narrowed(np.array([1.0, value])).astype(float), [1, value])


@pytest.mark.parametrize("points", [b"[1,2]," * 1_100_000, b"1," * 4_100_000], ids=["2D", "flat"])
def test_an_experiment_of_too_many_points_is_refused_unparsed(points):
    content = b'{"data": {"points": [' + points + b"1]}}"
    tracemalloc.start()
    try:
        with pytest.raises(SettingError, match="more than 1,000,000 points"):
            read_experiment(content)
        assert tracemalloc.get_traced_memory()[1] < len(content) / 10
    finally:
        tracemalloc.stop()


def test_a_long_list_of_points_is_converted_whole():
    rows = DIGITS[:, :2].tolist()
    assert Points.of(rows) == Points.of(DIGITS[:, :2])
    with pytest.raises(SettingError, match="rows of equal length"):
        Points.of(rows[:20_000] + [[1]] * 5)


def test_a_long_experiment_reports_as_it_opens_and_so_takes_turns():
    content, reports = json.dumps({"data": {"points": list(range(120_000))}}).encode(), []
    with watching(reports.append):
        assert len(read_experiment(content).data.points.values) == 120_000
    assert sum(r.task == "Opening the experiment" for r in reports) == 3
