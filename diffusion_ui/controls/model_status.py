"""The line that says where the model came from, and training on demand."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from diffusion_core.analysis.learning import preview
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import MAX_SEED
from diffusion_core.models import make_model, needs_training, trained_network
from diffusion_core.models.table import Table
from diffusion_core.numerics.cache import is_cached
from diffusion_core.progress import Listener, Progress, also_watching
from diffusion_core.sampling.runs import particles
from diffusion_ui.display import draw, literal
from diffusion_ui.figures.style import Figure
from diffusion_ui.figures.views import training_so_far
from diffusion_ui.serving.progress_bar import every, stoppable
from diffusion_ui.state.visitor import toolbar, visitor


def shown_model(
    scope: str, e: Experiment, set_value: Callable[[str, Any], None], status: bool
) -> Experiment:
    """`e`, or while its network is untrained, `e` with the last network or the exact model."""
    me = visitor()
    trains = scope in me.train and needs_training(e.training)
    with st.container():
        if trains:
            train_in_view(scope, e)
    me.train.discard(scope)  # not reached if another control interrupts, so training starts again

    def retrain() -> None:
        set_value("model.seed", (e.model.seed + 1) % MAX_SEED)
        me.train.add(scope)

    if not (status or e.model_kind.trains or e.dataset.estimated):
        return e
    with toolbar():
        if needs_training(e.training):
            st.button("Train", type="primary", on_click=lambda: visitor().train.add(scope))
            earlier = e.replace(me.kept(f"trained.{scope}", {}))
            if needs_training(earlier.training):
                st.badge("No network trained yet: showing the exact model", color="orange")
                return e.replace({"model.kind": "exact"})
            st.badge("Out of date: this network was trained with other settings", color="orange")
            return earlier
        if e.model_kind.targets:
            st.button("Retrain", on_click=retrain, help="Train again with a new training seed.")
        st.caption(_origin(e, trains) + _estimate_note(e))
    if e.model_kind.trains:
        own = {f"model.{name}": value for name, value in e.section("model").items()}
        own.pop("model.coupling", None)  # another coupling's network cannot stand in
        me.keep(f"trained.{scope}", own | {"data.n_train": e.data.n_train, "seed": e.seed})
    return e


def live_training(e: Experiment, show: Callable[[Figure], None]) -> Listener:
    """Shows the loss and the samples so far, less often for a network that is slow to sample."""

    def update(progress: Progress) -> None:
        if progress.losses and progress.denoise:
            samples = preview(e.dataset, progress.denoise)
            show(training_so_far(e, progress.losses, progress.fraction, samples))

    return every(0.06 * e.model_kind.effort(e.model), update)


def train_in_view(scope: str, e: Experiment) -> None:
    def give_up() -> None:
        visitor().train.discard(scope)

    def show(figure: Figure) -> None:
        with slot:
            draw(figure, "Live training loss and samples")

    with stoppable(f"training {e.model.coupling}", give_up), also_watching(live_training(e, show)):
        slot = st.empty()
        try:
            trained_network(e.training)
        except SettingError:
            give_up()
            raise
        finally:
            slot.empty()


def _origin(e: Experiment, trained_now: bool) -> str:
    if not e.model_kind.uses_points:
        return f"Exact model{' of the estimate' * e.dataset.estimated}: it needs no training."
    points = f"{len(e.training.points):,} {_items(e)}"
    if e.model.kind == "gaussian":
        return f"Gaussian model: the mean and covariance of {points}."
    if not e.model_kind.targets:
        return f"Ideal model: a perfect fit to {points}."
    model = make_model(e.training)
    if isinstance(model, Table):
        fitted = all(model.is_fitted(level.sigma) for level in e.levels[:-1])
        trained_now = not (fitted or is_cached(particles, e))
    origin = "trained just now" if trained_now else "from the cache, trained earlier"
    return f"{e.model_kind.label} {origin} on {points}."


def _estimate_note(e: Experiment) -> str:
    held_out = e.dataset.held_out
    if held_out is None:
        return ""
    notes = "".join(f" {literal(note)}" for note in e.dataset.notes(e.columns))
    users = "densities, KL and ELBO use" if e.dataset.space.binned else "the exact model uses"
    return (
        f" The truth of your {_items(e)} is unknown: errors are against {len(held_out):,} held-out "
        f"{_items(e)}, and {users} an estimate (a fitted mixture).{notes}"
    )


def _items(e: Experiment) -> str:
    return "pictures" if e.dataset.shape else "points"
