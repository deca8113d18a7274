"""A multilayer perceptron with its gradient, and the Adam optimiser."""

import math
from itertools import pairwise

import numpy as np

from diffusion_core.numerics.arrays import Array


class MLP:
    """ReLU layers. All parameters share one flat vector, so Adam takes a few array calls."""

    def __init__(self, sizes: list[int], rng: np.random.Generator, dtype: type = np.float32):
        self.sizes = sizes
        self.parameters: Array = np.zeros(sum((m + 1) * n for m, n in pairwise(sizes)), dtype)
        for weights, _ in self.layers(self.parameters)[:-1]:  # the last starts at zero
            weights[:] = rng.standard_normal(weights.shape) / math.sqrt(len(weights))

    def layers(self, flat: Array) -> list[tuple[Array, Array]]:
        """(weights, bias) of each layer, as views of a vector laid out like the parameters."""
        views, first = [], 0
        for inputs, outputs in pairwise(self.sizes):
            block = flat[first : first + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            views.append((block[:-1], block[-1]))
            first += block.size
        return views

    def forward(self, inputs: Array) -> list[Array]:
        """Every layer's activations, from the inputs to the output."""
        activations = [inputs]
        for number, (weights, bias) in enumerate(self.layers(self.parameters), 2):
            out = activations[-1] @ weights
            out += bias
            if number < len(self.sizes):
                out.clip(0, np.inf, out=out)
            activations.append(out)
        return activations

    def loss_and_gradient(self, inputs: Array, target: Array, weight: Array) -> tuple[float, Array]:
        """Of mean(weight·(output − target)²), by backpropagation."""
        *activations, output = self.forward(inputs)
        error = output - target
        upstream = error * weight
        upstream *= 2 / error.size
        loss = float(np.vdot(upstream, error)) / 2
        gradient = np.empty_like(self.parameters)
        ones = np.ones(len(inputs), gradient.dtype)
        stack = zip(activations, self.layers(self.parameters), self.layers(gradient), strict=True)
        for below, (weights, _), (by_weights, by_bias) in reversed(list(stack)):
            np.matmul(below.T, upstream, out=by_weights)
            np.matmul(ones, upstream, out=by_bias)
            if below is not inputs:
                upstream = upstream @ weights.T
                upstream *= below > 0
        return loss, gradient


class Adam:
    """Kingma and Ba, 2015, with decay rates 0.9 and 0.99."""

    def __init__(self, parameters: Array) -> None:
        self.parameters = parameters
        self.mean = np.zeros_like(parameters)
        self.square = np.zeros_like(parameters)
        self.count = 0

    def step(self, gradient: Array, rate: float) -> None:
        self.count += 1
        gradient += 1e-15  # a dead unit's moments would decay into denormals, which are slow
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient * gradient - self.square)
        unbias = math.sqrt(1 - 0.99**self.count) / (1 - 0.9**self.count)
        self.parameters -= rate * unbias * self.mean / (np.sqrt(self.square) + 1e-8)
