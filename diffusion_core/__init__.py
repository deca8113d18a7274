"""The mathematics of Denoise Lab, on NumPy and SciPy."""

from diffusion_core.analysis.budget import error_budget
from diffusion_core.analysis.model_check import check_model
from diffusion_core.analysis.round_trip import ode_log_likelihood, round_trip, sdedit
from diffusion_core.analysis.sampler_check import check_sampler
from diffusion_core.analysis.sweeps import sweep
from diffusion_core.analysis.tuning import tune
from diffusion_core.data.reading import read_points
from diffusion_core.diffusers_bridge.export import export_schedule
from diffusion_core.diffusers_bridge.scheduler import from_diffusers
from diffusion_core.experiment import BOOK_SETTINGS, Experiment, as_denoiser
from diffusion_core.numerics.cache import clear_caches
from diffusion_core.result import Result, evaluate, run
from diffusion_core.score import denoising_score_matching_loss, langevin_sampling

__all__ = [
    "BOOK_SETTINGS",
    "Experiment",
    "Result",
    "as_denoiser",
    "check_model",
    "check_sampler",
    "clear_caches",
    "denoising_score_matching_loss",
    "error_budget",
    "evaluate",
    "export_schedule",
    "from_diffusers",
    "langevin_sampling",
    "ode_log_likelihood",
    "read_points",
    "round_trip",
    "run",
    "sdedit",
    "sweep",
    "tune",
]
