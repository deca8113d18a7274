"""What it costs to watch a network train."""

from benchmarks.harness import cold, header, row
from diffusion_core import Experiment
from diffusion_core.models import trained_network
from diffusion_core.progress import watching
from diffusion_ui.controls.model_status import live_training


def main():
    header("data", "training alone, s", "with the live figure, s", "ratio")
    for data in ("book", "moons"):
        e = Experiment.from_dict({"data": {"kind": data}, "model": {"kind": "network"}})

        def watched(e=e):
            with watching(live_training(e, lambda figure: None)):
                trained_network(e.training)

        alone, live = cold(lambda e=e: trained_network(e.training), 3), cold(watched, 3)
        row(data, alone, live, live / alone)
