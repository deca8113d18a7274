"""Time to a good spiral, against the toy recipe in smalldiffusion's README.

The recipe's own Swiss roll is 100 points with no density to measure against, so it gets points
from our spiral instead, at the size that it is written for. Its network, schedule, sampler and
15,000 steps are unchanged. It runs twice: as written, on 100 points, and with its batch of 2,048
filled by fresh points from the 100,000 that our network trains on.
"""

import contextlib
import io
import sys
from itertools import pairwise
from unittest.mock import MagicMock

import numpy as np
import torch

from benchmarks.harness import cold, header, row, seconds
from diffusion_core import Experiment, run
from diffusion_core.metrics.distances import total_variation
from diffusion_core.models import trained_network
from diffusion_core.models.mlp import MLP, Adam
from diffusion_core.numerics.threads import single_threaded

SAMPLES = 20_000
SPIRAL = Experiment.from_dict(
    {"data": {"kind": "spiral"}, "model": {"kind": "network"}, "sampler": {"n_samples": SAMPLES}}
)
SHRINK = 2.0  # the Swiss roll has a radius near 1


class Batches:
    """One batch an epoch, without a DataLoader's overhead for each point."""

    def __init__(self, points, size):
        self.points, self.size = points, size

    def __iter__(self):
        yield self.points[torch.randint(len(self.points), (self.size,))]


def their_recipe(loader):
    sys.modules.setdefault("torchvision", MagicMock())  # imported for images only
    from smalldiffusion import ScheduleLogLinear, TimeInputMLP, samples, training_loop

    torch.manual_seed(0)
    model = TimeInputMLP(hidden_dims=(16, 128, 128, 128, 128, 16))
    schedule = ScheduleLogLinear(N=200, sigma_min=0.005, sigma_max=10)
    found = []

    def train_and_sample():
        for step in training_loop(loader, model, schedule, epochs=15_000):
            step.loss.item()
        found.extend(samples(model, schedule.sample_sigmas(20), gam=2, batchsize=SAMPLES))

    with contextlib.redirect_stderr(io.StringIO()):  # its progress bar
        time = seconds(train_and_sample)
    return time, total_variation(SPIRAL.dataset, SHRINK * found[-1].numpy())


def our_time_to(quality):
    """The shortest training, on a fixed ladder, whose median TV over three seeds is as good."""
    for iterations in (50, 100, 200, 300, 500, 700, 1000, 1500, 2000, 3000):
        e = SPIRAL.replace({"model.iterations": iterations})
        tv = np.median([run(e.replace({"model.seed": seed})).metrics["tv"] for seed in range(3)])
        if tv <= quality:
            break
    return iterations, cold(lambda: run(e).samples, 3), tv


def one_step():
    sizes, rng = (
        trained_network(SPIRAL.replace({"model.iterations": 1}).training).mlp.sizes,
        np.random.default_rng(0),
    )
    batch = [rng.random((512, n), np.float32) for n in (sizes[0], 2, 1)]
    mlp = MLP(sizes, rng)
    adam = Adam(mlp.parameters)
    with single_threaded():
        ours = seconds(
            lambda: [adam.step(mlp.loss_and_gradient(*batch)[1], 1e-3) for _ in range(2000)]
        )
    layers = [
        layer for m, n in pairwise(sizes) for layer in (torch.nn.Linear(m, n), torch.nn.ReLU())
    ]
    net = torch.nn.Sequential(*layers[:-1])
    optimiser, (inputs, target, weight) = (
        torch.optim.Adam(net.parameters()),
        map(torch.from_numpy, batch),
    )

    def step():
        optimiser.zero_grad()
        (weight * (net(inputs) - target) ** 2).mean().backward()
        optimiser.step()

    step()
    theirs = seconds(lambda: [step() for _ in range(2000)])
    row(
        "one training step of our network",
        f"NumPy {ours / 2:.2f} ms, PyTorch {theirs / 2:.2f} ms: {theirs / ours:.1f}×",
    )


def main():
    header("what", "measured (training and 20,000 samples)")
    points = torch.from_numpy(SPIRAL.training.points / SHRINK)
    loaders = {
        "100 points": torch.utils.data.DataLoader(points[:100], batch_size=2048),
        "full batches": Batches(points, 2048),
    }
    for name, loader in loaders.items():
        time, quality = their_recipe(loader)
        iterations, own, tv = our_time_to(quality)
        row(f"the recipe, {name}", f"{time:.1f} s for TV {quality:.3f}")
        row(
            f"ours, {iterations} iterations",
            f"{own:.2f} s for TV {tv:.3f}: {time / own:.0f}× sooner",
        )
    time, result = cold(lambda: run(SPIRAL), 1), run(SPIRAL)
    row(
        "ours, default",
        f"{time:.2f} s for TV {result.metrics['tv']:.3f}, floor {result.floors['tv']:.3f}",
    )
    one_step()
