"""The settings of a sampler."""

from dataclasses import dataclass

from diffusion_core.kinds import MAX_SEED, Section, setting
from diffusion_core.schedules import MAX_LEVELS, MAX_SIGMA, MIN_SIGMA


# fmt: off
@dataclass(frozen=True)
class SamplerSettings(Section):
    kind: str = setting("ddpm", "Sampler", "How noise is turned into samples.")
    n_samples: int = setting(
        100_000, "Samples", "More samples lower the floor of every metric.",
        1, 10_000_000, log=True)
    seed: int = setting(0, "Sampling seed", "Resampling changes only this.", 0, MAX_SEED)
    placement: str = setting(
        "even", "Step placement", "Which noise levels the sampler visits.",
        choices={"even": "Even in t", "log_snr": "Even in log-SNR", "karras": "Karras (ρ = 7)",
                 "list": "Typed list"})
    steps: int | None = setting(
        None, "Sampler steps", "How many levels the sampler visits; null means T.",
        1, MAX_LEVELS, log=True, when=("placement", "even", "log_snr", "karras"))
    first_sigma: float | None = setting(
        None, "First level σ", "Where sampling starts. It should drown the data.",
        MIN_SIGMA, MAX_SIGMA, log=True, when=("placement", "log_snr", "karras"))
    last_sigma: float | None = setting(
        None, "Last level σ", "The last noisy level. It should be well below the narrowest "
        "mode's width.", MIN_SIGMA, MAX_SIGMA, log=True, when=("placement", "log_snr", "karras"))
    levels: tuple[float, ...] = setting(
        (10.0, 3.0, 1.0, 0.5, 0.25, 0.1, 0.03), "Visited levels σ",
        "Noise-to-signal ratios, in any order.",
        MIN_SIGMA, MAX_SIGMA, longest=MAX_LEVELS, may_end_in_zero=True,
        when=("placement", "list"), selects=("placement", "list"))
    sigma_rule: str = setting(
        "beta", "σₜ rule", "How much noise each reverse step adds. √βₜ is as much as the "
        "forward step added. Posterior is the smaller √β̃ₜ, which would be right if x were known. "
        "Optimal is the true reverse step's variance at each z, from the model's slope.",
        choices={"beta": "√βₜ", "posterior": "Posterior", "fixed": "Fixed",
                 "optimal": "Optimal"})
    sigma_t: float = setting(
        0.12288, "σₜ", "One noise size for every reverse step. Setting it selects the rule Fixed.",
        0, 2, log=True, when=("sigma_rule", "fixed"), selects=("sigma_rule", "fixed"))
    final_noise: bool = setting(
        False, "Noise on the last step", "The book's notebook adds it; it blurs narrow modes.")
    eta: float = setting(0.0, "η", "0 is deterministic; 1 adds as much noise as DDPM.", 0, 1)
    diffusion: float = setting(
        1.0, "Noise λ", "0 is the probability-flow ODE, and 1 the usual reverse SDE. Every value "
        "has the same marginals.", 0, 10)
    steps_per_level: int = setting(
        100, "Steps a level", "Langevin steps at each noise level.", 1, 10_000, log=True)
    step: float = setting(
        0.2, "Step size", "The Langevin step at level σ is h = step·σ².", 1e-4, 100, log=True)
    start: str = setting(
        "gaussian", "Start", "Gaussian noise of size σ max, or uniform over the data's range.",
        choices={"gaussian": "Gaussian", "uniform": "Uniform"})
    final_denoise: bool = setting(
        True, "Final denoising step", "End with x = y + σ²·score, which removes the last noise.")
    plain: bool = setting(
        False, "Plain Langevin", "Spend every step at the smallest σ, without annealing.")
# fmt: on
