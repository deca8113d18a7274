"""A user's model and sampler, as table entries that last for one call."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.framing import framed_dataset
from diffusion_core.data.kinds import load_dataset
from diffusion_core.data.settings import DataSettings
from diffusion_core.kinds import Values
from diffusion_core.models import ModelKind
from diffusion_core.models.own import AdaptedNetwork, Denoise, OwnModel, name_of
from diffusion_core.numerics.cache import Cache
from diffusion_core.samplers import EVERY_SAMPLER, SamplerKind

Loop = Callable[..., Any]  # (denoise, y, sigmas, rng, **options) → samples

NO_WEAKER_GUIDE = (
    'cannot be "weaker" with your own model, as no weaker copy of it can be trained here. Set it '
    'to "all", and answer the call without a label from your own weaker model'
)
_MODEL_ADVICE = "train your model further; check_model shows at which σ it errs"
_LOOP_ADVICE = "take more steps; check_sampler shows whether your sampler converges"


@dataclass(frozen=True, eq=False)
class OwnCode:
    """Code can change between calls, as a network does while it trains. So its results go into a
    cache of their own, which no later call sees."""

    cache: Cache
    denoise: Denoise | None = None  # it decides the working units, also once `model` is replaced
    model: ModelKind | None = None
    sampler: SamplerKind | None = None

    @classmethod
    def of(cls, denoise: Denoise | None, loop: Loop | None, uses_model: bool = True) -> "OwnCode":
        for name, code in (("model", denoise), ("sampler", loop)):
            if code is not None and not callable(code):
                raise TypeError(f"{name} must be a function; a built-in kind is set in {name}.kind")
        model = _model_kind(denoise) if denoise is not None and uses_model else None
        return cls(Cache(300_000_000), denoise, model, None if loop is None else _loop_kind(loop))

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnCode.of, (self.denoise, self.sampler and self.sampler.loop, bool(self.model))

    def changed(self, changes: Values) -> tuple["OwnCode", Values]:
        """This code after an experiment's changes, and those of them that are not its options."""
        sampler = None if "sampler.kind" in changes else self.sampler
        keys = sampler.keys if sampler else ()
        names = {f"sampler.{name}": name for name in keys if name not in EVERY_SAMPLER}
        options = {name: changes[key] for key, name in names.items() if key in changes}
        if sampler and sampler.loop and options:
            sampler = _loop_kind(partial(sampler.loop, **options))
        model = None if "model.kind" in changes else self.model
        rest = {key: value for key, value in changes.items() if key not in names}
        return replace(self, model=model, sampler=sampler), rest

    @property
    def has_schedule(self) -> bool:
        """An adapted network knows only the schedule it was trained on, in the data's own units."""
        return isinstance(self.denoise, AdaptedNetwork)

    def load(self, data: DataSettings) -> Dataset:
        """The data in working units that suit the model."""
        if self.denoise is None:
            return load_dataset(data)
        return framed_dataset(data, own_units=self.has_schedule)


def _model_kind(denoise: Denoise) -> ModelKind:
    return ModelKind(
        name_of(denoise),
        (),
        lambda training: OwnModel(denoise, training.dataset.units, training.label),
        uses_points=False,
        own=True,
        effort=lambda settings: 8,
        advice=lambda training, poor: ("model", _MODEL_ADVICE),
    )


def _loop_kind(loop: Loop) -> SamplerKind:
    parameters = list(inspect.signature(loop).parameters.values())[4:]
    named = (p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
    options = tuple(name for name in named if name not in EVERY_SAMPLER)
    return SamplerKind(
        name_of(loop),
        (*options, *EVERY_SAMPLER),
        None,
        loop=loop,
        advice=lambda settings: ("sampler.steps", _LOOP_ADVICE),
    )
