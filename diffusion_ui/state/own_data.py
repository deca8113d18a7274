"""A visitor's own data. “Your mixture” and “Your drawing” take turns in the same settings."""

from diffusion_core.experiment import Experiment
from diffusion_ui.state import links
from diffusion_ui.state.value import State


def holder(state: State) -> str | None:
    """Which of the two the mixture's settings hold now."""
    drawing, means = state.work.get("work.drawing"), state.settings.get("data.means")
    return means and ("drawing" if drawing and drawing.data.means == means else "mixture")


def with_drawing(state: State, drawing: Experiment) -> State:
    if holder(state) == "mixture":
        mixture, _ = links.build(state.values | {"data.kind": "mixture"}, "diffusion")
        state = state.put({"work.mixture": Experiment.from_dict({"data": mixture.section("data")})})
    return state.adopt_data(drawing).put({"work.drawing": drawing})


def chosen(state: State, name: str) -> State:
    """With a kind of data, or the drawing, in use."""
    if name == "drawing":
        return with_drawing(state, state.work["work.drawing"])
    if name == "mixture" != holder(state) and "work.mixture" in state.work:
        return state.adopt_data(state.work["work.mixture"])
    return state.put({"data.kind": name})
