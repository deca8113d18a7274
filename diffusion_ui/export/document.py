"""The frame and the look of every HTML page that leaves the app. It asks nothing of any host."""

from html import escape
from pathlib import Path

from diffusion_ui import player

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_SETUP = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def document(title: str, body: str, scripts: str | None = None, nav: str = "") -> str:
    """All but the title are HTML. Without `scripts`, the page carries the player itself."""
    scripts = f"<script>{player.script()}</script>" if scripts is None else scripts
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · Denoise Lab</title>
<link rel="icon" href="data:,">
<style>{_STYLE}</style>
<script>{_SETUP}</script>
{scripts}
<header><b>Denoise Lab</b><span>Diffusion models, beside the exact answer</span>{nav}</header>
<main>
<noscript><p class="notice">The figures need JavaScript.</p></noscript>
{body}
</main>
</html>
"""
