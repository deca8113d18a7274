// A figure's layout for the room and the colours that it is shown in.
(() => {
  const NARROW = 520; // pixels

  // One panel above another, where a swipe scrolls the page.
  function stack(layout, names) {
    const panels = Object.keys(layout).filter((key) => key.startsWith("xaxis")).map((key) => key.slice(5));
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
    const tools = 26; // pixels above the legend
    const title = layout.legend?.title; // it takes a row of its own
    if (title) title.side = "top";
    layout.margin.t = tools + 34 + 24 * (Math.ceil(names / 2) + !!title);
    layout.height = inner + layout.margin.t + layout.margin.b;
    layout.legend = { ...layout.legend, x: 0, xref: "container", y: 1 - tools / layout.height };
  }

  DenoiseLab.fitted = (figure, { width, height, colour, family }) => {
    const layout = { ...structuredClone(figure.layout), width, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
    layout.font = { ...layout.font, color: colour, family };
    const narrow = width < NARROW;
    if (narrow) stack(layout, figure.data.filter((trace) => trace.showlegend).length);
    else if (height) layout.height = height;
    if (narrow || figure.gestures || matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    return layout;
  };
})();
