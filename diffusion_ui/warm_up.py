"""Work for the first page, done while the browser is still starting."""

import gc


def warm_up() -> None:
    """Load the code, and leave the default experiment's figure in the cache."""
    from diffusion_ui import player

    player.version()  # the first thing that a visitor's browser is told
    gc.disable()  # modules stay for good, so no collection need pause to search them
    # As in app.py: a visitor who comes meanwhile then waits for this one import.
    import diffusion_ui.shell  # noqa: F401
    from diffusion_core.numerics.threads import single_threaded
    from diffusion_ui.figures.views import sampling
    from diffusion_ui.state import links

    gc.freeze()
    gc.enable()
    with single_threaded():
        sampling(links.build({}, "diffusion", "ddpm", guided=True)[0], False, ())
