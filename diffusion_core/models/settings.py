"""The settings of a model."""

from dataclasses import dataclass

from diffusion_core.kinds import MAX_SEED, Section, setting

COUPLINGS = {"independent": "Independent", "ot": "Minibatch OT", "reflow": "Reflow"}


# fmt: off
@dataclass(frozen=True)
class ModelSettings(Section):
    kind: str = setting(
        "table", "Model",
        "Exact: from the true density. Ideal: a perfect fit to the training points. "
        "Gaussian: the best linear denoiser, which knows only their mean and covariance. "
        "Table: the book's lookup table. Network: a small MLP.")
    seed: int = setting(0, "Training seed", "Retraining changes only this.", 0, MAX_SEED)
    target: str = setting(
        "x", "Target", "The quantity whose squared error training minimises.",
        choices={"x": "Data x", "noise": "Noise ε", "previous": "Sampled zₜ₋₁ (the book's)",
                 "v": "v", "score": "Score", "velocity": "Flow velocity"})
    bin_width: float = setting(
        0.01, "Bin width", "Narrow bins are noisy; wide bins blur.", 0.001, 1, log=True)
    weighting: str = setting(
        "sigma2", "Loss weighting", "Without σ², the lowest noise levels dominate the loss.",
        choices={"sigma2": "σ²", "none": "None"}, when=("target", "score"),
        selects=("target", "score"))
    iterations: int = setting(
        3000, "Iterations", "Adam steps; the rate decays to zero over them.",
        1, 200_000, log=True)
    width: int = setting(64, "Width", "Units in each hidden layer.", 2, 512, log=True)
    depth: int = setting(3, "Depth", "Hidden layers.", 1, 8)
    batch: int = setting(512, "Batch", "Points in each Adam step.", 1, 8192, log=True)
    learning_rate: float = setting(
        0.01, "Learning rate", "Adam's largest step size.", 1e-6, 1000, log=True)
    coupling: str = setting(
        "independent", "Coupling", "How training pairs each point with a noise: at random, by "
        "optimal transport in each minibatch, or by a first network's flow. The last two "
        "straighten the paths, but give no score, so only ODE solvers can sample them.",
        choices=COUPLINGS)

    @property
    def paired(self) -> bool:
        """Whether ε depends on x in training, so that D gives the velocity but not the score."""
        return self.coupling != "independent"
# fmt: on
