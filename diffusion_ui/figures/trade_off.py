"""Purity against spread, as the guidance scale grows."""

from diffusion_core.analysis.guided import trade_off
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import SAMPLES, SERIES, Figure, Trace, series

_SAMPLERS = {"ddim": ("ODE (DDIM)", 0, "bottom left"), "ddpm": ("Ancestral (DDPM)", 2, "top right")}


def trade_off_alone(e: Experiment) -> Figure:
    chart = Chart(340)
    draw_trade_off(chart, e, (0, 1))
    return chart.figure()


def draw_trade_off(chart: Chart, e: Experiment, cell: tuple[int, int]) -> None:
    across, up = Axis("spread, over the class's own"), Axis("purity")
    panel = chart.panel("Purity against spread, by scale", across, up, cell)
    for sampler, (name, number, side) in _SAMPLERS.items():
        points = trade_off(e, sampler)
        line = panel.xy([p.spread for p in points], [p.purity for p in points]) | series(number)
        # Points that crowd together are numbered on hover alone.
        texts = [f"{p.scale:g}" * (p.scale in (0, 1, 3, 8)) for p in points]
        words: Trace = {"mode": "lines+markers+text", "text": texts, "textposition": side}
        words |= {"textfont": {"color": SERIES[number]}}
        hover = {"hovertext": [f"scale {p.scale:g}" for p in points], "hoverinfo": "x+y+text"}
        panel.add(line | words | hover | {"cliponaxis": False}, name)
    purity, spread = (Metrics(e)[name] for name in ("purity", "spread"))
    if purity is not None and spread is not None:
        panel.dots([spread], [purity], SAMPLES, "Your run", 14, symbol="star")
