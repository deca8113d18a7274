"""The loss that each model really minimises, written out."""

from diffusion_core.models import MODELS, ModelKind
from diffusion_core.models.settings import ModelSettings

# For each target: the error that is squared, and what its symbols mean.
_ERRORS = {
    "x": (r"x - \hat x", ""),
    "noise": (r"\epsilon - \hat\epsilon", ""),
    "previous": (r"z_{t-1} - f_t[z_t]", ""),
    "v": (r"v - \hat v", r"v = \sqrt{\alpha_t}\,\epsilon - \sqrt{1 - \alpha_t}\,x"),
    "score": (r"\hat s + \epsilon / \sigma", r"\sigma^2 = (1 - \alpha_t) / \alpha_t"),
    "velocity": (r"u - \hat u", r"u = \epsilon - x"),
}


def method(kind: ModelKind) -> str:
    """How this kind of model comes to minimise its loss."""
    name = kind.label.lower()
    if kind is MODELS["gaussian"]:
        return f"The {name} model is this loss's minimum among linear maps, on the training points."
    if not kind.targets:
        where = "on the training points" if kind.uses_points else "under the true density"
        return f"Nothing is trained: the {name} model is this loss's minimum {where}."
    if kind.trains:
        return (
            f"The {name} minimises this loss for each standardised coordinate that it sees, over "
            "its own range of noise levels, whatever the schedule."
        )
    return (
        f"The {name} minimises this loss at each t, by a mean in each bin of zₜ. Where zₜ is "
        "almost pure noise, its target is always x."
    )


def training_loss(model: ModelSettings) -> str:
    """As LaTeX. A model without targets is the posterior mean, which minimises the error in x."""
    trained = bool(MODELS[model.kind].targets)
    target = model.target if trained else "x"
    error, symbols = _ERRORS[target]
    weight = r"\sigma^2" if (target, model.weighting) == ("score", "sigma2") else ""
    loss = (
        rf"\text{{{'training loss' if trained else 'loss'}}} = E\,{weight}\lVert {error} \rVert^2"
    )
    return rf"{loss}, \qquad {symbols}" if symbols else loss
