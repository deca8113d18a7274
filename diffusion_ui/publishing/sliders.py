"""One page whose sliders move through runs that were computed beforehand."""

from html import escape
from pathlib import Path
from typing import Any

from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.progress import part_of
from diffusion_core.result import run
from diffusion_core.settings.catalog import SECTIONS, spec_of
from diffusion_ui.export import report
from diffusion_ui.export.document import document
from diffusion_ui.figures.views import sampling
from diffusion_ui.player import as_json
from diffusion_ui.publishing.grid import Grid, value_of
from diffusion_ui.state.links import explain

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_LONG = 200  # characters, from which an array that several runs share is stored once


def slider_page(grid: Grid) -> str:
    runs, pool = [], dict[str, int]()
    for number, point in enumerate(grid.points):
        with part_of("Computing each run", number, len(grid.points)):
            runs.append(_pooled(_outcome(point), pool))
    if not any("figure" in outcome for outcome in runs):
        raise SettingError("No run", f"gives samples. The first: {runs[0]['problem']}")
    titles = {report.run_title(e) for e in grid.runs}
    title = titles.pop() if len(titles) == 1 else "From noise to samples"
    sliders = "".join(_slider(grid, key) for key in grid.stops)
    data = as_json({"runs": runs, "pool": [*pool]}).decode()
    body = f"""<style>{_STYLE}</style>
<h1>{escape(title)}</h1>
<div class="desk"><form autocomplete="off">{sliders}</form><div id="errors"></div></div>
<div class="stage"><div id="chart"></div><p id="problem" class="notice" role="status"></p></div>
<p class="quiet">Each stop is a real run, computed beforehand. {report.FLOORS}
{report.OWN_POINTS * bool(grid.base.data.private)}</p>
<details><summary>This run's settings</summary><pre id="settings"></pre></details>
<script type="application/json" id="runs">{data}</script>
<script>{_SCRIPT}</script>"""
    return document(title, body)


def _outcome(e: Experiment | ValueError) -> dict[str, Any]:
    if isinstance(e, ValueError):
        return {"problem": f"These settings do not go together. {explain(e)}"}
    settings = {"settings": report.settings_listing(e)}
    try:
        return settings | {"errors": report.errors_beside_floors(run(e)), "figure": sampling(e)}
    except SettingError as error:
        what = "diverges" if isinstance(error, DivergenceError) else "fails"
        return settings | {"problem": f"This run {what}. {explain(error)}"}


def _pooled(value: Any, pool: dict[str, int]) -> Any:
    """`value`, with each long string replaced by its number in the pool."""
    if isinstance(value, dict):
        return {key: _pooled(entry, pool) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_pooled(entry, pool) for entry in value]
    if isinstance(value, str) and len(value) >= _LONG:
        return {"pooled": pool.setdefault(value, len(pool))}
    return value


def _slider(grid: Grid, key: str) -> str:
    """It starts at the stop nearest to the experiment's own value."""
    values, own = grid.stops[key], value_of(grid.base, key)
    numeric = type(own) in (int, float)
    gaps = [abs(value - own) if numeric else value != own for value in values]
    labels = [_stop_label(key, value) for value in values]
    name = key.partition(".")[0].capitalize() if key.endswith(".kind") else spec_of(key).label
    return (
        f'<label><span>{escape(name)}</span><output></output><input type="range" min="0" '
        f'max="{len(values) - 1}" value="{gaps.index(min(gaps))}" aria-label="{escape(name)}" '
        f'data-labels="{escape(as_json(labels).decode())}">'
        f"<small>{escape(labels[0])}</small><small>{escape(labels[-1])}</small></label>"
    )


def _stop_label(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if not isinstance(value, str):
        return f"{value:,.10g}"
    section, _, name = key.partition(".")
    choices = SECTIONS[section][1] if name == "kind" else spec_of(key).choices or {}
    choice = choices.get(value, value)
    return str(getattr(choice, "label", choice))
