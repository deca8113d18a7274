"""Settings of the pages rather than of an experiment. Links carry them as `view.<name>`."""

from dataclasses import dataclass, replace
from typing import Any

from diffusion_core.kinds import setting, specs
from diffusion_core.samplers import SAMPLERS
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import PROCESSES

_ERRORS = {"tv": "Total variation", "w1": "Wasserstein-1", "mismatch": "Mode mismatch"}
_ERRORS |= {"frechet": "Fréchet distance"}
_FAR = 1e5


def _borrowed(name: str, default: Any) -> Any:
    """A sampler setting that the race applies to all its samplers at once."""
    spec = replace(specs(SamplerSettings)[name], when=())
    return setting(default, **vars(spec))


# fmt: off
@dataclass(frozen=True)
class View:
    projector: bool = setting(False, "Projector", "Large type, thick lines, main controls only.")
    process: str = setting(
        "diffusion", "Process", "Each process keeps its own schedule, model and sampler.",
        choices=PROCESSES)
    metric: str = setting("tv", "Error", "The distance from the truth.", choices=_ERRORS)
    hold_ends: bool = setting(
        False, "Hold the ends", "Auto-tune keeps the first and last noise level, as a trained "
        "model's range requires, and moves those between.")

    forward_tab: str = setting("noise", "View", "", choices={
        "noise": "Data to noise", "back": "One step back", "schedule": "Schedule"})
    training_tab: str = setting("step", "View", "", choices={
        "replay": "Training", "nearest": "Copied or new", "step": "Learned step",
        "loss": "Loss and ELBO"})
    score_tab: str = setting("annealing", "View", "", choices={
        "annealing": "Annealing", "plain": "Annealed or plain", "score": "Score", "loss": "Loss",
        "steps": "Step size"})
    samplers_tab: str = setting("paths", "View", "", choices={
        "paths": "Side by side", "calls": "Error against calls", "models": "Each model"})
    flow_tab: str = setting("paths", "View", "", choices={
        "paths": "Paths",
        "sde": "ODE to SDE",
        "straight": "Straightening",
        "back": "There and back",
    })
    guidance_tab: str = setting("class", "View", "", choices={
        "class": "Classes", "observation": "Observation"})
    tune_tab: str = setting("budget", "View", "", choices={
        "budget": "Error budget", "sweep": "Sweep", "compare": "Compare",
        "samples": "Your samples"})
    data_tab: str = setting("presets", "View", "", choices={
        "presets": "Presets", "mixture": "Mixture", "draw": "Draw", "upload": "Upload or paste"})

    t: int = setting(20, "Time t", "The step to look at.", 1, 1000)
    x1: float = setting(1.5, "Data point x", "Where the forward paths begin.", -_FAR, _FAR)
    x2: float = setting(0.0, "Data point x, second axis", "Where they begin.", -_FAR, _FAR)
    z1: float = setting(-1.0, "Noisy point zₜ", "Where the step back begins.", -_FAR, _FAR)
    z2: float = setting(0.0, "Noisy point zₜ, second axis", "Where it begins.", -_FAR, _FAR)
    sigma: float = setting(0.15, "Noise level σ", "The level to look at.", 0.005, 50, log=True)
    u: float = setting(0.6, "The point's time u", "1 is noise, and 0 is data.", 0.01, 0.99)
    through: tuple[float, ...] = setting(
        (), "Chosen point", "The point z whose velocities are shown.", -_FAR, _FAR, longest=2)
    calls: int = setting(1, "Model calls", "Euler steps from noise to data.", 1, 32, log=True)
    difference: bool = setting(False, "Model − truth", "Where there is too much or too little.")
    drop: tuple[float, ...] = setting(
        (), "Dropped particle", "Its place on the time axis, from 0 to 1, then its coordinates.",
        -_FAR, _FAR, longest=3)

    samplers: tuple[str, ...] = setting(
        ("ddpm", "ddim", "heun", "dpmpp_2m"), "Samplers", "They all start from the same noise.",
        choices=SAMPLERS, longest=20)
    equal: str = setting(
        "calls", "Equal", "A step of Heun costs two model calls, so equal steps flatter it.",
        choices={"calls": "Model calls", "steps": "Steps"})
    steps: int = setting(10, "Steps", "Levels that each sampler visits.", 1, 1000, log=True)
    placement: str = _borrowed("placement", "karras")
    levels: tuple[float, ...] = _borrowed("levels", SamplerSettings.levels)

    trip_steps: int = setting(16, "Steps each way", "To noise, and as many back.", 1, 64, log=True)
    trip_solver: str = setting(
        "euler", "Sampler", "A step of Heun costs two model calls.",
        choices={"euler": "Euler", "heun": "Heun"})
    edit_u: float = setting(
        0.4, "SDEdit: how far, u", "The share of fresh noise that is mixed in.", 0.02, 1)

    sweep_x: str = setting("", "Sweep", "The setting along the horizontal axis.")
    sweep_y: str = setting("", "Against", "A second setting makes a heatmap.")
    sweep_x_range: tuple[float, ...] = setting(
        (), "From, to", "The lowest and the highest value.", 0, 1e7, longest=2)
    sweep_y_range: tuple[float, ...] = setting(
        (), "From, to", "The lowest and the highest value.", 0, 1e7, longest=2)
    sweep_points: int = setting(9, "Points along each", "Values of each setting.", 2, 100)
    sweep_metric: str = setting("tv", "Error", "What the chart shows.", choices={
        **_ERRORS, "kl": "KL", "ode_kl": "KL of the ODE", "neg_elbo": "−ELBO",
        "prior_kl": "Prior KL"})

    lesson: str = setting("", "Lesson", "")
    revealed: bool = setting(False, "Revealed", "")
# fmt: on
