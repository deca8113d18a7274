"""A visitor's state: one immutable value. Every change makes a new one (see docs/state.md)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diffusion_core.experiment import Experiment
from diffusion_core.schedules import PROCESSES
from diffusion_ui.state import links


@dataclass(frozen=True)
class State:
    """`work` holds what never enters a link: points under their settings' keys, and under a key
    such as "work.strokes" any Experiment or JSON-like data, which nobody changes in place."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    work: Mapping[str, Any] = field(default_factory=dict)

    @property
    def values(self) -> links.Values:
        return {**self.settings, **self.work}

    def put(self, changes: Mapping[str, Any], without: Iterable[str] = ()) -> "State":
        """Drop the keys `without`, then store `changes`, each on its side of the link."""
        dropped = set(without)
        values = {k: v for k, v in self.values.items() if k not in dropped} | dict(changes)
        work = {key: value for key, value in values.items() if links.is_private(key)}
        return State({key: value for key, value in values.items() if key not in work}, work)

    def forget(self, *prefixes: str) -> "State":
        """Without the keys that start so, and without the way back that `moved` keeps for them."""
        prefixes += tuple(f"work.origin.{prefix}" for prefix in prefixes)
        return self.put({}, [key for key in self.values if key.startswith(prefixes)])

    def moved(self, flat: str, value: Any, showing: Callable[["State"], Any]) -> "State":
        """A control has moved to `value`. `showing` tells what it would show in any state.

        A control often shows a value that is derived, not stored. Moving back to that value
        restores what was stored, so that a default goes on following what it followed.
        """
        origin, shown = f"work.origin.{flat}", showing(self)
        overruled = links.overruled(flat, self.values)
        if origin in self.work and self.work[origin]["shown"] == value:
            back = self.put(self.work[origin]["stored"], [flat, origin])
            if showing(back) == value:
                return back
            self = self.put({}, [origin])
        changes = {flat: value}
        if overruled or self.values.get(flat) != shown:
            stored = {key: v for key, v in self.values.items() if key in (flat, *overruled)}
            changes[origin] = {"shown": shown, "stored": stored}
        return self.put(changes, overruled)

    def reset(self) -> "State":
        """Back to the defaults, keeping the chosen data, the pinned runs and the view."""
        return self.forget("seed", *links.N_TRAIN, *(f"{process}." for process in PROCESSES))

    def adopt(self, e: Experiment, spelled_out: bool = False) -> "State":
        """Make `e` the experiment of its process. Its defaults stay free unless spelled out."""
        scope = e.process
        parts = ("schedule.", "model.", "guidance.", "sampler", e.sampler.kind + ".")
        own = (f"{scope}.{part}" for part in parts)
        data = (*_data_values(e), "data.n_train")
        values = links.flatten(e, scope, spelled_out) | {"view.process": scope}
        if "data.n_train" in values:  # it was chosen for this data, and reaches no other
            values[f"data.{e.data.kind}.n_train"] = values.pop("data.n_train")
        return self.forget(*own, *data, "seed", f"data.{e.data.kind}.").put(values)

    def adopt_data(self, e: Experiment) -> "State":
        own = _data_values(e)
        return self.forget(*own, f"data.{e.data.kind}.").put(own)

    def apply(self, before: Experiment, after: Experiment) -> "State":
        """Store what a study changed on its way from `before` to `after`, and nothing else."""
        scope = before.process
        old, new = (links.flatten(e, scope, spelled_out=True) for e in (before, after))
        was_given, given = (links.flatten(e, scope, spelled_out=False) for e in (before, after))
        keys = [k for k in new if new[k] != old.get(k) or (k in given and k not in was_given)]
        changes = {links.stored_key(key, self.values): new[key] for key in keys}
        return self.forget(*(f"work.origin.{key}" for key in changes)).put(changes)

    @property
    def pins(self) -> list[str]:
        return [pin for pin in links.PINS if f"{pin}.sampler" in self.settings]

    def pin(self, *runs: Experiment) -> "State":
        """Pin whole experiments in the free places, and if those run out, over the last pins."""
        pinned = {links.build(self.values, pin)[0]: pin for pin in self.pins}
        places = [pin for pin in links.PINS if pin not in self.pins]
        places += [pin for e, pin in reversed(pinned.items()) if e not in runs]
        for pin, e in zip(places, (e for e in runs if e not in pinned), strict=False):
            self = self.forget(f"{pin}.").put(links.flatten(e, pin, spelled_out=True))
        return self

    def reverted(self, before: "State", after: "State") -> "State":
        """Take back the step from `before` to `after`. Other work done since then stays."""
        old, new = before.values, after.values
        touched = [key for key in old | new if old.get(key, ...) != new.get(key, ...)]
        return self.forget(*(f"work.origin.{key}" for key in touched)).put(
            {key: old[key] for key in touched if key in old}, touched
        )


def _data_values(e: Experiment) -> links.Values:
    """Under the keys of `flatten`, which keeps the points' labels out of the link."""
    values = links.flatten(e, e.process, spelled_out=True)
    return {k: v for k, v in values.items() if k.startswith("data.") and k != "data.n_train"}
