"""The settings of guidance and its table: what each kind aims at, and how it wraps a model."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from diffusion_core import damage, guidance
from diffusion_core.data.dataset import Dataset
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Kind, Section, Values, setting, two_digits
from diffusion_core.models import exact_model
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.schedules import MAX_SIGMA, MIN_SIGMA

Rows = tuple[float | tuple[float, ...], ...]

MAX_OBSERVED = 1024  # rows and columns of a matrix
_CANDIDATES = 16  # for the default picture


@dataclass(frozen=True)
class MethodKind:
    label: str
    correct: guidance.Method | None  # None for the exact correction, which needs the truth
    resamples: bool = False  # its samples are weighted and drawn again


METHODS = {
    "exact": MethodKind("Exact", None),
    "replace": MethodKind("Replacement", guidance.replaced),
    "dps": MethodKind("DPS", guidance.dps),
    "pigdm": MethodKind("ΠGDM", guidance.pigdm),
    "smc": MethodKind("SMC", guidance.pigdm, resamples=True),
}


def _label(name: object) -> str:
    if isinstance(name, str | int | np.integer) and not isinstance(name, bool):
        return str(name)
    raise SettingError("guidance.label", f"must be the name of a class, not {name!r:.60}")


# fmt: off
@dataclass(frozen=True)
class GuidanceSettings(Section):
    kind: str = setting("none", "Guidance", "Steer the samples to a class or an observation.")
    label: str = setting("", "Class", "The class to sample.", convert=_label)
    scale: float = setting(
        2.0, "Guidance scale", "0 ignores the class, 1 samples it, and more exaggerates it.", 0, 20)
    sigma_range: tuple[float, ...] = setting(
        (MIN_SIGMA, MAX_SIGMA), "Range of σ", "Outside these two noise levels the scale is 1.",
        MIN_SIGMA, MAX_SIGMA, longest=2)
    guide: str = setting(
        "all", "Guide", "What the class's model is pushed away from. A weaker network with the "
        "class is autoguidance.", choices={"all": "No class", "weaker": "Weaker network"})
    matrix: tuple[float | tuple[float, ...], ...] = setting(
        ((1.0,),), "Matrix", "A, with a row for each number that is observed: o = A·x + noise·ε.",
        -1e100, 1e100, longest=MAX_OBSERVED)
    value: tuple[float, ...] = setting(
        (0.0,), "Observed value", "o, a number for each row.", -1e100, 1e100, longest=MAX_OBSERVED)
    noise: float = setting(
        0.1, "Observation noise", "The std of the noise on each observed number.",
        1e-100, 1e100, log=True)
    picture: int = setting(
        0, "Picture", "Which of the pictures that no model has seen is observed.", 0, 99)
    mask: str = setting(
        "top", "Hidden part", "The pixels that are not observed.", convert=damage.checked_mask)
    blur: float = setting(
        0.0, "Blur", "Its std in pixels. Above 0, it takes the place of the mask.", 0, 8)
    pixel_noise: float = setting(
        0.2, "Pixel noise", "The std of the noise on each observed pixel, where white to black is "
        "2.", 0.02, 2, log=True)
    method: str = setting(
        "exact", "Method", "How the observation steers the sampler.", choices=METHODS)
# fmt: on


class Models(Protocol):
    def __call__(self, label: str | None = None, weaker: bool = False) -> Model: ...


@dataclass(frozen=True, eq=False)
class GuidanceKind(Kind):
    target: Callable[[Dataset, GuidanceSettings], Dataset]  # that samples are judged against
    wrap: Callable[[Models, Dataset, GuidanceSettings], Model]
    adapt: Callable[[Values, Dataset], Values] = lambda given, source: {}
    labelled: bool = False  # the model must know the classes
    faithful: Values = field(default_factory=dict)  # the settings under which it adds no error
    advice: tuple[str, str] = ("guidance.kind", "nothing to do")


def _class_target(source: Dataset, s: GuidanceSettings) -> Dataset:
    if not source.classes:
        raise SettingError("guidance.kind", "class needs data with classes: give it data.labels")
    if s.label not in source.classes:
        known = ", ".join(map(repr, source.classes[:12])) + ", …" * (len(source.classes) > 12)
        raise SettingError("guidance.label", f"must be one of {known}, not {s.label!r:.60}")
    if len(s.sigma_range) != 2:
        raise SettingError("guidance.sigma_range", "must be two numbers: the least and the most σ")
    return source.of_class(s.label)


def _class_model(models: Models, source: Dataset, s: GuidanceSettings) -> Model:
    guide = models(s.label, weaker=True) if s.guide == "weaker" else models()
    return guidance.Guided(models(s.label), guide, s.scale, s.sigma_range)


def _matrix(rows: Rows, dim: int) -> Array:
    """A flat list is one row, or in 1D a column."""
    matrix = np.array(rows, float, ndmin=2) if dim > 1 else np.reshape(rows, (len(rows), -1))
    if matrix.shape[1] != dim:
        problem = f"must have a column for each of the data's {dim} dimensions"
        raise SettingError("guidance.matrix", f"{problem}, not {matrix.shape[1]}")
    if not matrix.any():
        raise SettingError("guidance.matrix", "is all zeros, so it observes nothing")
    return matrix


def _observation_defaults(given: Values, source: Dataset) -> Values:
    """The first coordinate, a little beside its mean."""
    first = (tuple(np.eye(1, source.dim)[0].tolist()),)
    matrix = _matrix(given.get("matrix", first), source.dim)
    spreads = np.sqrt(matrix**2 @ (source.truth.variance * source.scale**2))
    values = matrix @ (source.centre + source.scale * source.truth.mean) + spreads / 2
    noise = two_digits(spreads.max() / 12)
    digits = 1 - int(np.floor(np.log10(noise)))
    return {"matrix": first, "value": tuple(values.round(digits).tolist()), "noise": noise}


@cached
def observation(source: Dataset, rows: Rows, value: Rows, noise: float) -> guidance.Observation:
    """In working units."""
    if any(source.units.logs) or source.units.slope:
        problem = "observation needs points on a linear scale that are not decorrelated"
        raise SettingError("guidance.kind", f"{problem}. Switch both off for these points")
    if source.dim > MAX_OBSERVED:
        raise SettingError("guidance.kind", f"observation takes up to {MAX_OBSERVED} dimensions")
    matrix = _matrix(rows, source.dim)
    if len(value) != len(matrix):
        problem = f"must have a number for each of the matrix's {len(matrix)} rows"
        raise SettingError("guidance.value", f"{problem}, not {len(value)}")
    unit = np.linalg.norm(matrix * source.scale, axis=1).max()
    if noise < 1e-4 * unit * source.radius:
        least = f"{1.05e-4 * unit * source.radius:.2g}"
        raise SettingError("guidance.noise", f"must be at least {least} for this data, not {noise}")
    seen = (np.array(value) - matrix @ source.centre) / unit
    variance = float(source.truth.variance.mean())
    return guidance.Observation(matrix * source.scale / unit, seen, noise / unit, variance)


@cached
def _posterior(source: Dataset, rows: Rows, value: Rows, noise: float) -> Dataset:
    return _given(source, observation(source, rows, value, noise))


def _given(source: Dataset, seen: guidance.Observation) -> Dataset:
    with single_threaded():
        truth = guidance.posterior(source.truth, seen)
    digest = hashlib.sha256(seen.matrix.tobytes() + seen.value.tobytes()).hexdigest()
    key = f"{source.key} given {digest} {seen.noise}"
    return replace(source.without_points(key), truth=truth)


def _observation_target(source: Dataset, s: GuidanceSettings) -> Dataset:
    return _posterior(source, s.matrix, s.value, s.noise)


def _observation_model(models: Models, source: Dataset, s: GuidanceSettings) -> Model:
    seen = observation(source, s.matrix, s.value, s.noise)
    return _observed(models(), source, _observation_target(source, s), seen, s.method)


def _observed(
    model: Model, source: Dataset, target: Dataset, seen: guidance.Observation, method: str
) -> Model:
    given, plain = exact_model(target), exact_model(source)

    def exact(d: guidance.Estimate, seen: guidance.Observation) -> Array:
        """σ²·∇ log p(o | y) is the posterior's denoiser less the data's."""
        return d.x + (given(d.y, d.sigma) - plain(d.y, d.sigma))

    return guidance.Observed(model, seen, METHODS[method].correct or exact)


def seen_picture(source: Dataset, s: GuidanceSettings) -> guidance.Observation:
    return damage.damaged(source, s.picture, s.mask, s.blur, s.pixel_noise)


@cached
def _restored(source: Dataset, number: int, mask: str, blur: float, noise: float) -> Dataset:
    seen = damage.damaged(source, number, mask, blur, noise)
    try:
        return _given(source, seen)
    except SettingError:
        problem = "is too low for this picture, which is unlike the others"
        raise SettingError("guidance.pixel_noise", problem) from None


@cached
def _telling_picture(source: Dataset) -> int:
    """Of the first few, the one whose class the usual mask leaves most in doubt."""
    s = GuidanceSettings()

    def certainty(number: int) -> float:
        try:
            seen = damage.damaged(source, number, s.mask, s.blur, s.pixel_noise)
            law = guidance.posterior(source.truth, seen)
        except SettingError:
            return 2
        return float(sum(law.weights[law.labels == name].sum() ** 2 for name in source.classes))

    with single_threaded():
        return min(range(_CANDIDATES), key=certainty) if source.shape else 0


def _picture_target(source: Dataset, s: GuidanceSettings) -> Dataset:
    return _restored(source, s.picture, s.mask, s.blur, s.pixel_noise)


def _picture_model(models: Models, source: Dataset, s: GuidanceSettings) -> Model:
    seen = seen_picture(source, s)
    return _observed(models(), source, _picture_target(source, s), seen, s.method)


GUIDANCE = {
    "none": GuidanceKind("None", (), lambda source, s: source, lambda models, source, s: models()),
    "class": GuidanceKind(
        "Class",
        ("label", "scale", "sigma_range", "guide"),
        _class_target,
        _class_model,
        lambda given, source: {"label": next(iter(source.classes), "")},
        labelled=True,
        faithful={"guidance.scale": 1},
        advice=("guidance.scale", "set the scale to 1, or guide over a narrower range of σ"),
    ),
    "observation": GuidanceKind(
        "Observation",
        ("matrix", "value", "noise", "method"),
        _observation_target,
        _observation_model,
        _observation_defaults,
        faithful={"guidance.method": "exact"},
        advice=("guidance.method", "use SMC, with many samples"),
    ),
    "picture": GuidanceKind(
        "Observed picture",
        ("picture", "mask", "blur", "pixel_noise", "method"),
        _picture_target,
        _picture_model,
        lambda given, source: {"picture": _telling_picture(source)},
        faithful={"guidance.method": "exact"},
        advice=("guidance.method", "try another method, or more steps"),
    ),
}
