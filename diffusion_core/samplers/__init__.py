"""The table of samplers. A sampler states its steps from the noisiest level to the clean data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.kinds import Fix, Kind, Values, two_digits
from diffusion_core.samplers import chains, multistep, one_step
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Sampler, gaussian_step, stepwise
from diffusion_core.schedules import Schedule

__all__ = ["EVERY_SAMPLER", "SAMPLERS", "SamplerKind", "gaussian_step", "stepwise"]


def _usual_schedule(dataset: Dataset) -> str:
    """Cosine suits only scales near 1."""
    return "cosine" if dataset.extent < 8 and dataset.finest > 0.04 else "quadratic"


def _more_steps(s: SamplerSettings) -> Fix:
    if s.steps is None and s.placement == "even":
        return "schedule.T", "take more, smaller steps (raise T)"
    return "sampler.steps", "take more sampler steps, or change their placement"


@dataclass(frozen=True, eq=False)
class SamplerKind(Kind):
    steps: Sampler | None  # None for a user's `loop`
    order: int | None = None  # as an ODE solver; a test measures it
    calls: int = 1  # of the model in a step, as it comes
    history: bool = False  # a step depends on earlier ones
    ancestral: bool = False  # its steps are the decoder of an ELBO
    process: str = "diffusion"  # where it is at home
    schedule: Callable[[Dataset], str] = _usual_schedule  # the kind that suits it
    # How far its noise must reach, in data radii, and how fine it must get, in finest widths.
    reach: tuple[float, float] = (25, 0.27)
    ladder: Callable[[Dataset], int] | None = None  # the levels that it needs, if it dwells on each
    adapt: Callable[[Values, Dataset, Schedule], Values] = lambda given, dataset, schedule: {}
    tunes: tuple[str, ...] = ()  # its own settings that tuning may move
    advice: Callable[[SamplerSettings], Fix] = _more_steps  # on the error that its steps add
    loop: Callable[..., Any] | None = None


def _ddpm_advice(s: SamplerSettings) -> Fix:
    if s.sigma_rule == "optimal":
        return _more_steps(s)
    if s.final_noise:
        return "sampler.final_noise", "turn off the noise on the last step"
    return "sampler.sigma_rule", "set the σₜ rule to Optimal"


def _chain_advice(s: SamplerSettings) -> Fix:
    if s.plain:
        return "sampler.plain", "turn off plain Langevin"
    return "sampler.step", "lower the step size, and take more steps a level"


def _scales(dataset: Dataset) -> float:
    """The log of the ratio between the ends of Langevin's ladder."""
    return math.log(10 * dataset.extent / dataset.finest)


def _ladder(dataset: Dataset) -> int:
    return max(10, int(dataset.space.rungs * _scales(dataset)))


def _langevin_defaults(given: Values, dataset: Dataset, schedule: Schedule) -> Values:
    """The more scales the data spans, the further each level's chain has to move."""
    own_ladder = schedule.process == "score"
    levels = schedule.T if own_ladder else _ladder(dataset)
    return {
        "steps_per_level": min(100, max(10, 1500 // levels)) if dataset.dim <= 2 else 8,
        "step": two_digits(dataset.space.stride * _scales(dataset)),
        **({} if own_ladder else _in_log_snr(levels)),
    }


def _in_log_snr(steps: int) -> Values:
    """Each sampler takes as many steps as it needs to come near the floor of 50,000 samples."""
    return {"placement": "log_snr", "steps": steps}


EVERY_SAMPLER = ("placement", "steps", "first_sigma", "last_sigma", "levels", "n_samples", "seed")
_CHAIN = ("steps_per_level", "step")
_ODE = (100, 0.1)  # a reach: an ODE solver never forgets its start

# fmt: off
SAMPLERS = {
    "ddpm": SamplerKind(
        "DDPM", ("sigma_rule", "sigma_t", "final_noise", *EVERY_SAMPLER), stepwise(one_step.ddpm),
        ancestral=True, tunes=("sigma_rule",), advice=_ddpm_advice,
        schedule=lambda dataset: dataset.schedule or "quadratic",  # which can follow the data
        adapt=lambda given, *_: {"final_noise": given.get("sigma_rule") == "optimal"}),
    "ddim": SamplerKind(
        "DDIM", ("eta", *EVERY_SAMPLER), stepwise(one_step.ddim),
        order=1, reach=_ODE, defaults=_in_log_snr(200)),
    "euler": SamplerKind(
        "Euler", EVERY_SAMPLER, stepwise(one_step.ddim),
        order=1, reach=_ODE, defaults=_in_log_snr(200)),
    "euler_ancestral": SamplerKind(
        "Euler ancestral", EVERY_SAMPLER, stepwise(one_step.euler_ancestral),
        defaults=_in_log_snr(400), elsewhere=("euler_a",)),
    "euler_maruyama": SamplerKind(
        "Euler–Maruyama", ("diffusion", *EVERY_SAMPLER), stepwise(one_step.euler_maruyama),
        reach=_ODE, defaults=_in_log_snr(400)),
    "heun": SamplerKind(
        "Heun", EVERY_SAMPLER, stepwise(one_step.heun),
        order=2, calls=2, reach=_ODE, defaults=_in_log_snr(50)),
    "dpmpp_2m": SamplerKind(
        "DPM-Solver++(2M)", EVERY_SAMPLER, stepwise(multistep.dpmpp_2m),
        order=2, history=True, reach=_ODE, defaults=_in_log_snr(70), elsewhere=("dpmsolver++",)),
    "dpmpp_2m_sde": SamplerKind(
        "DPM-Solver++(2M) SDE", EVERY_SAMPLER, stepwise(multistep.dpmpp_2m_sde),
        history=True, defaults=_in_log_snr(70), elsewhere=("sde-dpmsolver++",)),
    "unipc": SamplerKind(
        "UniPC", EVERY_SAMPLER, stepwise(multistep.unipc),
        order=3, history=True, reach=_ODE, defaults=_in_log_snr(50), elsewhere=("uni_pc",)),
    "pc": SamplerKind(
        "Predictor-corrector", (*_CHAIN, *EVERY_SAMPLER), chains.predictor_corrector,
        defaults={**_in_log_snr(100), "steps_per_level": 1, "step": 0.4},
        calls=2, tunes=("step",), advice=_chain_advice),
    "langevin": SamplerKind(
        "Langevin", (*_CHAIN, "start", "final_denoise", "plain", *EVERY_SAMPLER), chains.langevin,
        process="score", schedule=lambda dataset: "geometric", reach=(2.75, 0.27), ladder=_ladder,
        adapt=_langevin_defaults, tunes=_CHAIN, advice=_chain_advice),
}
# fmt: on
