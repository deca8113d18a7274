"""What each coupling gains at one and two calls, and what its training costs."""

from benchmarks.harness import cold, header, row
from diffusion_core import Experiment
from diffusion_core.analysis.straightness import each_coupling, errors_by_calls, straightness
from diffusion_core.models import trained_network

# The couplings' constants were chosen on book and ring, so those are left out.
DATA = ("pair", "comb", "grid", "moons", "spiral", "smiley")


def main(datasets=DATA):
    gains = "W1 gain, 1 call (target 8)", "2 calls (target 5)"
    header("data", "coupling", "straightness", *gains, "training time ratio (target 3)")
    for data in datasets:
        settings = {"data": {"kind": data}, "schedule": {"kind": "flow"}}
        settings |= {"model": {"kind": "network"}, "sampler": {"kind": "euler"}}
        plain = None
        for name, e in each_coupling(Experiment.from_dict(settings)).items():
            seconds = cold(lambda e=e: trained_network(e.training), 1)  # reflow's two networks
            one, two, *_ = errors_by_calls(e, "w1")
            plain = plain or (one, two, seconds)
            row(data, name, straightness(e), plain[0] / one, plain[1] / two, seconds / plain[2])
