"""The sampling figure, with its options and the particle that a click drops."""

from diffusion_core.experiment import Experiment
from diffusion_ui.display import chart
from diffusion_ui.figures.views import sampling


def sampling_stage(e: Experiment, autoplay: bool = False) -> None:
    chart(sampling(e), "The samples on their way from noise to data, beside the truth")
