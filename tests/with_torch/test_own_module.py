"""A user's PyTorch model."""

import numpy as np
import pytest
import torch
from torch import nn

from diffusion_core import Experiment, as_denoiser, evaluate, run

E = Experiment.from_dict(
    {
        "data": {"means": [-1, 1], "stds": [0.3]},
        "schedule": {"kind": "linear", "T": 50},
        "sampler": {"n_samples": 5000},
    }
)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.time, self.first = nn.Embedding(51, 64), nn.Linear(1, 64)
        layers = [nn.SiLU(), nn.Dropout(0.01), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, 1)]
        self.rest = nn.Sequential(*layers)

    def forward(self, z, t):
        return self.rest(self.first(z) + self.time(t))


def test_a_module_scores_better_once_it_is_trained():
    torch.manual_seed(0)
    net = Net()
    model = as_denoiser(net, E, predicts="noise")
    before = run(E, model=model)
    a, s = torch.tensor([(v.signal, v.noise) for v in E.noise_schedule.levels]).T[..., None]
    adam = torch.optim.Adam(net.parameters(), 0.01)
    for step in range(600):
        x, t = torch.tensor(E.truth.sample(512, step)).float(), torch.randint(1, 51, (512,))
        noise = torch.randn_like(x)
        adam.param_groups[0]["lr"] = 0.01 * (1 - step / 600)
        adam.zero_grad()
        (net(a[t] * x + s[t] * noise, t) - noise).square().mean().backward()
        adam.step()
    after = run(E, model=model)
    assert after.metrics["tv"] < 0.12 < 0.3 < before.metrics["tv"]
    assert after.metrics["kl"] < 0.05  # so dropout was off
    assert net.training and net.rest[1].training


def test_tensors_serve_as_samples_and_inside_a_loop():
    x = torch.tensor(E.truth.sample(500), requires_grad=True)
    assert evaluate(E, x).metrics == evaluate(E, x.detach().numpy()).metrics

    def one_step(denoise, y, sigmas, rng):
        return torch.from_numpy(denoise(torch.from_numpy(y), torch.tensor(sigmas[0])))

    samples = run(E, model=E.truth.denoise, sampler=one_step).samples
    assert np.abs(samples).max() < 0.02  # from pure noise, the best guess is the mean


def test_a_module_of_the_wrong_shape_is_explained():
    with pytest.raises(ValueError, match=r"raised TypeError.*net\(z, t\)"):
        run(E, model=as_denoiser(nn.Linear(1, 1), E))
