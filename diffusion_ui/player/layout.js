// A figure's layout for the room and the colours that it is shown in.
(() => {
  const NARROW = 520; // pixels
  const TOOLS = 26; // pixels above a narrow chart's legend
  const panelsOf = (layout) => Object.keys(layout).filter((key) => key.startsWith("xaxis")).map((key) => key.slice(5));
  const size = ([from, to]) => Math.abs(to - from);

  // One panel above another, where a swipe scrolls the page.
  function stack(layout, names) {
    const panels = panelsOf(layout);
    const gap = 76, heights = panels.map((panel) => (layout[`yaxis${panel}`].scaleanchor ? 260 : 170));
    const inner = heights.reduce((sum, height) => sum + height + gap, -gap);
    let top = inner;
    panels.forEach((panel, number) => {
      const across = layout[`xaxis${panel}`], up = layout[`yaxis${panel}`];
      across.domain = [0, 1];
      up.domain = [Math.max(top - heights[number], 0) / inner, top / inner];
      up.showticklabels = up.showline !== false; // pictures have no axes
      top -= heights[number] + gap;
      if (across.type === "category") across.tickfont = { size: 9 };
    });
    const title = layout.legend?.title; // it takes a row of its own
    if (title) title.side = "top";
    layout.margin.t = TOOLS + 34 + 24 * (Math.ceil(names / 2) + !!title);
    layout.height = inner + layout.margin.t + layout.margin.b;
  }

  // A panel of fixed shape may be too narrow to fill its row. The chart gives up that height.
  function tighten(layout) {
    const { l, r, t, b } = layout.margin, inner = layout.height - t - b;
    const panels = panelsOf(layout).map((panel) => {
      const across = layout[`xaxis${panel}`], up = layout[`yaxis${panel}`];
      const [low, high] = up.domain.map((share) => share * inner), width = size(across.domain) * (layout.width - l - r);
      const needed = up.scaleanchor ? (width * up.scaleratio * size(up.range)) / size(across.range) : Infinity;
      return { up, low, high, spare: Math.max(high - low - needed, 0) };
    });
    const beside = (own) => panels.filter(({ low, high }) => low < own.high && own.low < high);
    const cuts = new Map(panels.map((own) => [own.low, Math.min(...beside(own).map(({ spare }) => spare))]));
    const lowered = (at) => [...cuts].reduce((left, [low, cut]) => left - (low < at ? cut : 0), at);
    for (const { up, low, high } of panels) up.domain = [low, high].map((at) => lowered(at) / lowered(inner));
    layout.height = Math.round(lowered(inner)) + t + b;
  }

  DenoiseLab.fitted = (figure, { width, height, colour, family }) => {
    const layout = { ...structuredClone(figure.layout), width, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
    layout.font = { ...layout.font, color: colour, family };
    const narrow = width < NARROW;
    if (narrow) stack(layout, figure.data.filter((trace) => trace.showlegend).length);
    else if (height) layout.height = height;
    tighten(layout);
    if (narrow) layout.legend = { ...layout.legend, x: 0, xref: "container", y: 1 - TOOLS / layout.height };
    if (narrow || figure.gestures || matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    return layout;
  };
})();
