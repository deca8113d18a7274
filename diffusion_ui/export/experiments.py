"""An experiment as a saved file, and as a script."""

import json
import pprint
from functools import partial
from itertools import count

from diffusion_core.data.points import MAX_ROWS
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import chosen_distance
from diffusion_core.progress import Progress, report

MAX_EXPERIMENT_BYTES = 64 * 2**20  # a million 2D points, written out
_MOST_LISTS = MAX_ROWS + 10_000  # one for each point, and the settings
_MOST_VALUES = 4 * MAX_ROWS  # a 2D point and its label are three


def experiment_json(e: Experiment) -> str:
    settings = e.to_dict()
    if e.data.private:
        return json.dumps(settings, separators=(",", ":"))
    return json.dumps(settings, indent=2) + "\n"


def check_experiment_size(size: int) -> None:
    if size > MAX_EXPERIMENT_BYTES:
        raise SettingError("The file", "is larger than 64 MB, the limit for an experiment")


def too_large_to_save(e: Experiment) -> str | None:
    """Why a saved experiment could not be opened again. Base 64 writes 3 bytes as 4."""
    if not e.data.pictures:
        return None
    x, room = e.data.pictures.values, (MAX_EXPERIMENT_BYTES - 500_000) * 3 // 4  # less the labels
    if x.nbytes <= room:
        return None
    return (
        f"These pictures are too large for an experiment file, which holds {room // x[0].nbytes:,} "
        "of them. Keep your own file, or upload fewer."
    )


def read_experiment(content: bytes) -> Experiment:
    check_experiment_size(len(content))
    lists = content.count(b"[") + content.count(b"{")  # parsed, each takes some 100 bytes
    values = content.count(b",") + 1
    if lists > _MOST_LISTS or values > _MOST_VALUES:
        limit = f"{MAX_ROWS:,} points, or {_MOST_VALUES:,} values in all"
        raise SettingError("The file", f"holds more than {limit}, the limit for an experiment")
    done = count()

    def number(kind: type, text: str) -> object:
        """Other threads get their turn only while Python code runs."""
        if not (read := next(done)) % 50_000:
            report(Progress("Opening the experiment", min(read / values, 1)))
        return kind(text)

    try:
        settings = json.loads(
            content, parse_float=partial(number, float), parse_int=partial(number, int)
        )
    except (ValueError, RecursionError) as error:
        raise SettingError("The file", f"is not a JSON experiment: {error}") from None
    return Experiment.from_dict(settings)


def script(e: Experiment) -> str:
    """Python that reproduces the run. Text enters it only through repr."""
    settings = e.to_dict()
    long = (e.data.kind, "labels") if e.data.private else ()
    apart = {key: values for key in long if (values := settings["data"].pop(key, None))}
    lines = ["import json"] * bool(apart) + ["from diffusion_core import Experiment, run", ""]
    lines.append(f"settings = {pprint.pformat(settings, sort_dicts=False, width=88, compact=True)}")
    for key, values in apart.items():
        lines.append(f'settings["data"]["{key}"] = json.loads({json.dumps(values)!r})')
    metric = chosen_distance(e.dataset, None)
    lines += [
        "",
        "result = run(Experiment.from_dict(settings))",
        "samples = result.samples",
        f'print(len(samples), "samples, {METRICS[metric].label}", result.metrics["{metric}"])',
    ]
    return "\n".join(lines) + "\n"
