"""A seeded walk over every control of every page, extremes included."""

import os
import random

import pytest
from app_helpers import TABS, assert_sound, open_page
from helpers import quickly

MOVES = int(os.environ.get("WALK_MOVES", 20))
LISTS = ["", "abc", "1", "0.0001, 100000", "3 1 0.2", "0, 0", "-1", "5,5,5", "0.3"]


def move(at, rng):
    kinds = ["select_slider", "slider", "selectbox", "segmented_control", "pills", "toggle"]
    kinds += ["number_input", "text_input", "text_area", "radio", "button"]
    controls = [
        (kind, control) for kind in kinds for control in getattr(at, kind) if not control.disabled
    ]
    kind, control = rng.choice(controls)
    if kind == "button":
        control.click()
    elif kind == "toggle":
        control.set_value(not control.value)
    elif kind in ("text_input", "text_area"):
        control.set_value(rng.choice(LISTS).replace(" ", "\n" if kind == "text_area" else " "))
    elif kind in ("slider", "number_input"):
        cast = type(control.value)
        control.set_value(
            cast(rng.choice([control.min, control.max, rng.uniform(control.min, control.max)]))
        )
    elif kind == "select_slider" and isinstance(control.value, tuple):
        ends = sorted(float(label) for label in rng.sample(control.options[:-1], 2))
        control.set_range(*ends)
    elif kind == "select_slider":
        label = rng.choice(
            [control.options[0], control.options[-1], *rng.choices(control.options, k=2)]
        )
        control.set_value(type(control.value)(label.replace(",", "")))
    elif kind == "pills" and isinstance(control.value, list):
        control.set_value(rng.sample(control.options, rng.randint(0, 3)))
    else:
        control.set_value(rng.choice(control.options))
    return control.label


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALK_SEEDS", 1))))
@pytest.mark.parametrize("page", quickly(TABS, "ddpm", "data"))
def test_random_walk(page, seed, monkeypatch):
    monkeypatch.setenv("DENOISE_LAB_LIMIT_SCALE", "0.07")  # costly extremes meet the limit sooner
    rng, at, trail = random.Random(f"{page}{seed}"), open_page(page), []
    at.session_state["more"] = True
    at.run()
    for _ in range(MOVES):
        trail.append(move(at, rng))
        at.session_state["more"] = True
        print(trail[-1], at.run().query_params)
        assert_sound(at)
