"""The table of metrics, and the mapping that computes each when it is first asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from diffusion_core.data.dataset import training_set
from diffusion_core.experiment import Experiment
from diffusion_core.guidance import class_share
from diffusion_core.metrics import distances, elbo, likelihood
from diffusion_core.metrics.novelty import novelty
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.model_trial import why_not_pointwise
from diffusion_core.sampling.runs import densities, particles, record, resamples, why_no_density


def _always(e: Experiment) -> str | None:
    return None


def _needs_bins(e: Experiment) -> str | None:
    return None if e.dataset.space.binned else "It is computed in 1D and 2D only."


def _needs_many_dimensions(e: Experiment) -> str | None:
    return "It takes the place of TV above two dimensions." if e.dataset.space.binned else None


def _needs_density(e: Experiment) -> str | None:
    s = e.sampler
    silent_steps = s.sigma_rule == "posterior" or (s.sigma_rule, s.sigma_t) == ("fixed", 0)
    ends_in_noise = (s.final_noise and not silent_steps) or not s.final_denoise
    if e.model_kind.rough and (e.sampler_kind.loop or not ends_in_noise):
        return why_no_density(e) or (
            f"The last step adds no noise, and the {e.model.kind} model maps whole intervals to "
            "single points, so the output has no density."
        )
    return why_no_density(e)


def _needs_ddpm(e: Experiment) -> str | None:
    if not e.sampler_kind.ancestral or resamples(e):
        return "The ELBO belongs to ancestral sampling (DDPM)."
    if e.sampler.sigma_rule == "fixed" and e.sampler.sigma_t < 1e-9:
        return "With σₜ = 0 the bound is infinite."
    return _needs_bins(e) or why_not_pointwise(e)


def _needs_training_set(e: Experiment) -> str | None:
    unknown = e.model_kind.own and not e.dataset.estimated
    return "The model's training points are not known." if unknown else None


def _needs_class(e: Experiment) -> str | None:
    return None if e.guidance_kind.labelled else "It belongs to guidance by class."


def _needs_gaussian_start(e: Experiment) -> str | None:
    return "It is infinite for a uniform start." if e.sampler.start == "uniform" else _needs_bins(e)


def _novelty(e: Experiment) -> float | None:
    dataset, samples = e.dataset.judged(particles(e).final)
    training = training_set(e.source.judge or e.source, e.data.n_train, e.seed)
    return novelty(dataset, training, samples)


def _purity(e: Experiment) -> float:
    source, samples = e.source.judged(particles(e).final)
    return class_share(source.truth, e.guidance.label, samples)


def _spread(e: Experiment) -> float:
    dataset, samples = e.dataset.judged(particles(e).final)
    return float(samples.var(0, float).sum() / dataset.truth.variance.sum()) ** 0.5


@dataclass(frozen=True)
class Metric:
    label: str
    help: str
    compute: Callable[[Experiment], float | None]
    unavailable: Callable[[Experiment], str | None] = _always  # the reason, if it is


METRICS = {
    "tv": Metric(
        "Total variation",
        "The share of the samples that lie in the wrong histogram bin.",
        lambda e: distances.total_variation(e.dataset, particles(e).final),
        _needs_bins,
    ),
    "w1": Metric(
        "Wasserstein-1",
        "How far the average sample must move to match the truth. Above 1D it is sliced: the mean "
        "over 16 directions in 2D and up to 32 beyond, in standard units for your own data. A "
        "log-like column is measured on that scale.",
        lambda e: distances.wasserstein(e.dataset, particles(e).final),
    ),
    "mismatch": Metric(
        "Mode mismatch",
        "How far each mode's share, centre and width are from the truth's: 0 if they agree, 1 if "
        "nothing overlaps. A curve, or a set of points, counts as many small modes.",
        lambda e: distances.mode_mismatch(e.dataset, particles(e).final),
        _needs_bins,
    ),
    "frechet": Metric(
        "Fréchet distance",
        "How far the samples' mean and covariance are from the truth's. It is blind to all else: "
        "one Gaussian with the right moments scores as well as perfect samples.",
        lambda e: distances.frechet_distance(e.dataset, particles(e).final),
        _needs_many_dimensions,
    ),
    "mode_error": Metric(
        "Mass in the wrong mode",
        "The share of the samples that would have to change mode; for labelled pictures, class.",
        lambda e: distances.mode_error(e.dataset, particles(e).final),
    ),
    "tv_noise_free": Metric(
        "Noise-free TV",
        "The total variation that unlimited samples would show.",
        lambda e: distances.total_variation(e.dataset, densities(e)[-1]),
        why_no_density,
    ),
    "w1_noise_free": Metric(
        "Noise-free W1",
        "The Wasserstein distance that unlimited samples would show.",
        lambda e: distances.wasserstein(e.dataset, densities(e)[-1]),
        why_no_density,
    ),
    "kl": Metric(
        "KL",
        "KL[data ‖ sampler's output] in nats, from the output's density, without sampling noise.",
        lambda e: distances.kl_divergence(e.dataset.truth, densities(e)[-1]),
        _needs_density,
    ),
    "ode_kl": Metric(
        "KL of the ODE",
        "KL[data ‖ the model's continuous ODE] in nats, from its log-likelihood. It judges the "
        "model and the start, not the sampler: steps do not change it.",
        lambda e: likelihood.likelihoods(e).kl,
        likelihood.why_no_likelihood,
    ),
    "neg_elbo": Metric(
        "−ELBO",
        "An upper bound on the negative log-likelihood, in nats. It cannot go below the entropy.",
        lambda e: elbo.negative_elbo(e).total,
        _needs_ddpm,
    ),
    "entropy": Metric(
        "Entropy", "The data's entropy, in nats.", lambda e: elbo.entropy(e.dataset), _needs_bins
    ),
    "prior_kl": Metric(
        "Prior KL",
        "KL[q(z_T) ‖ start] in nats: how far the forward process ends from where sampling starts.",
        elbo.prior_kl,
        _needs_gaussian_start,
    ),
    "novelty": Metric(
        "Novelty",
        "The samples' distance to the training points, over that of unseen data. Near 0 the model "
        "has memorised; near 1 it has not.",
        _novelty,
        _needs_training_set,
    ),
    "purity": Metric(
        "Purity",
        "The chance that a perfect classifier gives the class, on average over the samples.",
        _purity,
        _needs_class,
    ),
    "spread": Metric(
        "Spread",
        "The samples' root-mean-square distance from their mean, over that of the class.",
        _spread,
        _needs_class,
    ),
    "ess": Metric(
        "Effective sample size",
        "The share of the particles that carried the weight, at its lowest along the way.",
        lambda e: None if (shares := particles(e).ess) is None else float(shares.min()),
        lambda e: None if resamples(e) else "Only SMC weighs its particles.",
    ),
    "model_calls": Metric(
        "Model calls",
        "Evaluations of the model for each sample.",
        lambda e: record(e).calls.total(),
    ),
}


@cached
def _measure(e: Experiment, name: str) -> float | None:
    metric = METRICS[name]
    return None if metric.unavailable(e) else metric.compute(e)


def summary(values: Mapping[str, float | None], floors: Mapping[str, float]) -> str:
    """A line for each metric that exists, beside its floor if it has one."""
    return "\n".join(
        f"{name:14}{value:.4g}" + (f"  (floor {floors[name]:.2g})" if name in floors else "")
        for name, value in values.items()
        if value is not None
    )


class Metrics(Mapping[str, float | None]):
    """A metric that does not exist for this experiment is None; `why_unavailable` explains."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def __getitem__(self, name: str) -> float | None:
        return _measure(self._experiment, name)

    def __iter__(self) -> Iterator[str]:
        return iter(METRICS)

    def __len__(self) -> int:
        return len(METRICS)

    def __contains__(self, name: object) -> bool:
        return name in METRICS

    def __repr__(self) -> str:
        floors = distances.floors(self._experiment.dataset, self._experiment.sampler.n_samples)
        return summary(self, floors)

    def why_unavailable(self, name: str) -> str | None:
        return METRICS[name].unavailable(self._experiment)
