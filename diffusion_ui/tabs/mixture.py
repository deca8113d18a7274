"""The mixture editor."""

import numpy as np
import streamlit as st

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.presets import PRESETS
from diffusion_ui.tabs.data_preview import offer


def _columns(mixture: Mixture) -> dict[str, list[float]]:
    suffixes = [""] if mixture.dim == 1 else [" x", " y"]
    columns = {"weight": mixture.weights}
    for name, values in (("mean", mixture.means), ("std", mixture.stds)):
        columns |= {
            name + suffix: column for suffix, column in zip(suffixes, values.T, strict=True)
        }
    return {name: values.round(6).tolist() for name, values in columns.items()}


def mixture_tab(current: Experiment) -> None:
    editor, preview = st.columns([2, 3])
    with editor:
        start = "2D" if current.dataset.dim == 2 else "1D"
        dim = int(st.segmented_control("Dimensions", ["1D", "2D"], default=start, required=True)[0])
        key = f"mixture editor {dim} {current.dataset.key}"
        if key not in st.session_state:  # the editor holds changes to rows that must not move
            own = dim == current.dataset.dim and not current.dataset.estimated
            mixture = (
                current.dataset.truth if own else PRESETS["book" if dim == 1 else "ring"].mixture
            )
            st.session_state["mixture rows"] = _columns(mixture)
        edited = st.data_editor(st.session_state["mixture rows"], key=key, num_rows="dynamic")
        st.caption("A row for each Gaussian. Weights are scaled to sum to 1.")
    rows = np.array(list(edited.values()), float).T
    complete = rows[~np.isnan(rows).any(1) & (rows[:, 0] != 0)]
    with preview:
        if len(complete) < len(rows):
            st.caption("A row with an empty cell or a weight of 0 is left out.")
        if not len(complete):
            raise SettingError("The mixture", "needs at least one complete row")
        means, stds = (
            part[:, 0] if dim == 1 else part for part in np.split(complete[:, 1:], 2, axis=1)
        )
        data = {"kind": "mixture", "weights": complete[:, 0], "means": means, "stds": stds}
        offer(data, "Use this mixture", current)
