// A menu that saves a figure, or one panel, as SVG, PNG or GIF. Each is drawn afresh by a hidden
// player, dark on white and at one size, so a file is the same from any theme and screen.
(() => {
  const [PAPER, INK] = ["#ffffff", "#262730"];
  const FONT = "Helvetica, Arial, sans-serif"; // a file cannot use the page's web fonts
  const WIDTH = { figure: 1000, panel: 600 }; // CSS pixels
  const [PADDING, LABEL_HEIGHT] = [10, 26];
  const [PNG_SCALE, GIF_SCALE] = [3, 1];
  const GIF_MS = { first: 400, frame: 70, last: 1600 };
  const GIF_STEPS = 60; // at most, as each adds to the size

  const html = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const plain = (markup) => new DOMParser().parseFromString(markup, "text/html").body.textContent;

  function svg(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  // Each panel's axes are named by its suffix: x2 and y2, or xaxis2 and yaxis2.
  function panelsOf({ layout }) {
    const axes = Object.keys(layout).filter((name) => name.startsWith("xaxis"));
    return axes.map((name, number) => {
      const suffix = name.slice("xaxis".length);
      const heading = layout.annotations?.find(({ xref }) => xref === `x${suffix} domain`);
      return { suffix, title: plain(heading?.text ?? "") || `Panel ${number + 1}` };
    });
  }

  // A copy of the player's figure, zoomed and with traces hidden as on the screen.
  function onShow({ figure, plot }) {
    const copy = structuredClone(figure);
    copy.data.forEach((trace, number) => (trace.visible = plot.data[number].visible ?? true));
    for (const [name, axis] of Object.entries(plot.layout)) {
      if (/^[xy]axis/.test(name) && axis.range && !axis.autorange) copy.layout[name].range = [...axis.range];
    }
    copy.layout.font = { ...copy.layout.font, family: FONT };
    return copy;
  }

  function onePanel(figure, suffix) {
    const here = (axis = "x") => axis.split(" ")[0] === `x${suffix}`;
    const named = new Set([""]);
    const data = figure.data
      .filter((trace) => here(trace.xaxis))
      .map((trace) => {
        const showlegend = !named.has(trace.name ?? "");
        named.add(trace.name);
        return { ...trace, showlegend };
      });
    const layout = Object.fromEntries(Object.entries(figure.layout).filter(([name]) => !/^[xy]axis/.test(name)));
    for (const name of [`xaxis${suffix}`, `yaxis${suffix}`]) {
      layout[name] = { ...figure.layout[name], domain: [0, 1] };
    }
    // A panel without numbers up its side shares the axis of the last one before it with them.
    const ups = panelsOf(figure).map((panel) => figure.layout[`yaxis${panel.suffix}`]);
    const upToHere = ups.slice(0, ups.indexOf(figure.layout[`yaxis${suffix}`]) + 1);
    const up = layout[`yaxis${suffix}`];
    const numbered = upToHere.findLast((axis) => axis.showticklabels);
    if (numbered && up.showline !== false) Object.assign(up, { showticklabels: true, title: up.title?.text ? up.title : numbered.title });
    for (const list of ["annotations", "images", "shapes"]) {
      layout[list] = layout[list]?.filter(({ xref }) => here(xref)) ?? [];
    }
    const { l, r, t, b } = layout.margin;
    layout.height = t + b + (WIDTH.panel - l - r) * (up.scaleanchor ? 1 : 0.6);
    layout.showlegend = true; // even for one entry
    const marks = figure.motion?.marks.filter((mark) => mark.panel === suffix);
    return { data, layout, motion: marks?.length ? { ...figure.motion, marks } : undefined };
  }

  // Stands in for a canvas's context, and writes what is painted as SVG.
  class Recorder {
    root = svg("g", {});
    style = { parent: this.root, dash: [], globalAlpha: 1, lineWidth: 1, lineJoin: "miter" };
    saved = [];
    path = "";

    constructor(name) {
      this.name = name;
      for (const key of ["fillStyle", "strokeStyle", "lineWidth", "lineJoin", "globalAlpha", "imageSmoothingEnabled"]) {
        Object.defineProperty(this, key, { get: () => this.style[key], set: (value) => (this.style[key] = value) });
      }
    }

    save() {
      this.saved.push({ ...this.style });
    }
    restore() {
      this.style = this.saved.pop();
    }
    setLineDash(dash) {
      this.style.dash = dash;
    }
    beginPath() {
      this.path = "";
    }
    // As on a canvas, a point that is not finite is ignored, and a path may start with a line.
    extend(command, ...numbers) {
      if (numbers.every(Number.isFinite)) this.path += command + numbers.map((n) => +n.toFixed(2)).join(" ");
    }
    moveTo(x, y) {
      this.extend("M", x, y);
    }
    lineTo(x, y) {
      this.extend(this.path ? "L" : "M", x, y);
    }
    rect(x, y, width, height) {
      this.extend("M", x, y, x + width, y, x + width, y + height, x, y + height);
      this.path += "Z";
    }
    arc(x, y, radius) {
      if (!Number.isFinite(x + y)) return;
      this.moveTo(x + radius, y);
      for (const side of [-1, 1]) this.extend("a", radius, radius, 0, 0, 1, 2 * side * radius, 0);
    }
    clip() {
      const id = `${this.name}-${this.root.querySelectorAll("clipPath").length}`;
      const inside = svg("g", { "clip-path": `url(#${id})` });
      this.style.parent.append(svg("clipPath", { id }, svg("path", { d: this.path })), inside);
      this.style.parent = inside;
    }
    // Slide programs read a colour and an opacity, but not rgba().
    draw(part, colour, attributes) {
      const [red, green, blue, alpha = 1] = html("i", { style: `color: ${colour}` }).style.color.match(/[\d.]+/g);
      const paint = { [part]: `rgb(${red},${green},${blue})`, [`${part}-opacity`]: alpha * this.globalAlpha };
      if (this.path) this.style.parent.append(svg("path", { d: this.path, ...paint, ...attributes }));
    }
    fill() {
      this.draw("fill", this.fillStyle);
    }
    stroke() {
      this.draw("stroke", this.strokeStyle, {
        fill: "none",
        "stroke-width": this.lineWidth,
        "stroke-linejoin": this.lineJoin,
        "stroke-dasharray": this.style.dash.join(" ") || "none",
      });
    }
    drawImage(source, left, top, across, down, x, y, width, height) {
      const part = html("canvas", { width: across, height: down });
      part.getContext("2d").drawImage(source, -left, -top);
      const transform = `matrix(${width / across} 0 0 ${height / down} ${x} ${y})`;
      const image = svg("image", { width: across, height: down, transform, opacity: this.globalAlpha });
      image.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", part.toDataURL());
      if (this.imageSmoothingEnabled === false) image.setAttribute("image-rendering", "optimizeSpeed");
      this.style.parent.append(image);
    }
  }

  // What the files are made from: a hidden player, and its axes and still marks as SVG.
  async function sceneOf(player) {
    const { layout } = player.plot;
    const options = { format: "svg", width: layout.width, height: layout.height, imageDataOnly: true };
    const markup = await Plotly.toImage(player.plot, options);
    const still = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
    still.setAttribute("color", INK);
    const labels = player.figure.motion?.labels;
    const width = Math.round(layout.width) + 2 * PADDING;
    // Square panels may leave room below them, which is cut off.
    const ups = panelsOf(player.figure).map(({ suffix }) => DenoiseLab.marks.axis(player.plot, `yaxis${suffix}`));
    const bottom = Math.max(...ups.map(({ start, length }) => start + length)) + layout.margin.b;
    const height = Math.round(bottom) + 2 * PADDING + (labels ? LABEL_HEIGHT : 0);
    const label = (time) => ({ text: plain(labels?.[Math.round(time)] ?? ""), x: width / 2, y: height - PADDING - 4 });
    return { player, still, width, height, label };
  }

  const svgBlob = (node) => new Blob([new XMLSerializer().serializeToString(node)], { type: "image/svg+xml" });

  function toSvg({ player, still, width, height, label }, time) {
    const [under, over] = ["under", "over"].map((layer) => {
      const recorder = new Recorder(layer);
      player.paint(recorder, time, layer);
      return recorder.root;
    });
    const { text, x, y } = label(time);
    const type = { "font-family": FONT, "font-size": 17, "text-anchor": "middle", fill: INK };
    const parts = [
      svg("rect", { width, height, fill: PAPER }),
      svg("g", { transform: `translate(${PADDING} ${PADDING})` }, under, ...still.children, over),
      svg("text", { x, y, ...type }, text),
    ];
    return svgBlob(svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, color: INK }, ...parts));
  }

  // A function that paints a moment on a canvas, and returns its context.
  async function painter({ player, still, width, height, label }, scale) {
    const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(await svgBlob(still).text())}` });
    await image.decode();
    const [context, stillLayer] = [0, 1].map(() => {
      const canvas = html("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
      const layer = canvas.getContext("2d", { willReadFrequently: true });
      layer.scale(scale, scale);
      return layer;
    });
    stillLayer.drawImage(image, PADDING, PADDING); // once, as a busy SVG is slow to draw
    return (time) => {
      const moving = (layer) => {
        context.save();
        context.translate(PADDING, PADDING);
        player.paint(context, time, layer);
        context.restore();
      };
      context.fillStyle = PAPER;
      context.fillRect(0, 0, width + 1, height + 1);
      moving("under");
      context.drawImage(stillLayer.canvas, 0, 0, context.canvas.width / scale, context.canvas.height / scale);
      moving("over");
      const { text, x, y } = label(time);
      Object.assign(context, { fillStyle: INK, font: `17px ${FONT}`, textAlign: "center" });
      context.fillText(text, x, y);
      return context;
    };
  }

  async function toPng(scene, time) {
    const { canvas } = (await painter(scene, PNG_SCALE))(time);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  async function toGif(scene, _, report) {
    const paint = await painter(scene, GIF_SCALE);
    const { width, height } = paint(0).canvas;
    const pixels = (share) => paint(share * (scene.player.frames - 1)).getImageData(0, 0, width, height).data;
    const gif = new DenoiseLab.Gif(width, height, [0, 0.25, 0.5, 0.75, 1].map(pixels));
    const last = Math.min(Math.ceil(scene.player.duration / GIF_MS.frame), GIF_STEPS);
    for (let frame = 0; frame <= last; frame++) {
      gif.add(pixels(frame / last), { 0: GIF_MS.first, [last]: GIF_MS.last }[frame] ?? GIF_MS.frame);
      report(`Making the GIF: ${Math.round((100 * frame) / last)}%`);
      await new Promise((resolve) => setTimeout(resolve)); // the page stays alive
    }
    return gif.blob();
  }

  const FORMATS = { SVG: toSvg, PNG: toPng, GIF: toGif };

  // The figure with a top margin that fits its legend, as drawn, and the panels' titles.
  function belowLegend(figure, plot) {
    const legend = plot.querySelector(".legend .bg")?.getBoundingClientRect().height ?? 0;
    const { height, margin } = figure.layout;
    const t = Math.ceil(legend + 2 * (figure.layout.font.size ?? 13));
    return { ...figure, layout: { ...figure.layout, height: height + t - margin.t, margin: { ...margin, t } } };
  }

  async function render(figure, width, write) {
    const stage = html("div", { inert: true, style: `width: ${width}px; color: ${INK}` });
    Object.assign(stage.style, { position: "fixed", top: 0, left: "-200vw", opacity: 0, fontFamily: FONT });
    const player = DenoiseLab.mount(document.body.appendChild(stage), { description: "" });
    try {
      await player.show(figure);
      await player.show(belowLegend(figure, player.plot));
      return await write(await sceneOf(player));
    } finally {
      Plotly.purge(player.plot);
      stage.remove();
    }
  }

  function save(blob, title, format) {
    const name = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 8).join("-") ?? "figure";
    const link = html("a", { href: URL.createObjectURL(blob), download: `${name}.${format.toLowerCase()}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  DenoiseLab.plugins.push((player) => {
    const arrow = svg("path", { d: "M8 2v8M4.5 6.5 8 10l3.5-3.5M2.5 13.5h11" });
    const opener = html("button", { type: "button", title: "Download", ariaLabel: "Download", ariaExpanded: "false" });
    const menu = html("div", { className: "lab-downloads", popover: "auto", role: "group", ariaLabel: "Downloads" });
    const status = html("p", { role: "status" });
    let busy = false;

    async function download(panel, format) {
      if (busy) return;
      busy = true;
      const report = (text) => (status.textContent = text);
      report(`Making the ${format}…`);
      try {
        const [whole, time] = [onShow(player), player.time];
        const title = panel?.title ?? player.options.description ?? "";
        const [figure, width] = panel ? [onePanel(whole, panel.suffix), WIDTH.panel] : [whole, WIDTH.figure];
        save(await render(figure, width, (scene) => FORMATS[format](scene, time, report)), title, format);
        report("");
        menu.togglePopover(false);
      } catch (error) {
        report(`The ${format} could not be made: ${error.message}`);
      } finally {
        busy = false;
      }
    }

    function row(panel) {
      const title = panel?.title ?? "Whole figure";
      const moves = (panel ? onePanel(player.figure, panel.suffix) : player.figure).motion;
      const buttons = Object.keys(FORMATS).map((format) => {
        if (format === "GIF" && !moves) return html("span");
        const names = { textContent: format, ariaLabel: `${title} as ${format}` };
        return html("button", { type: "button", ...names, onclick: () => download(panel, format) });
      });
      return [html("span", { textContent: title }), ...buttons];
    }

    // A popover lies above the page's clipping, and closes on Escape or a click elsewhere.
    menu.addEventListener("beforetoggle", ({ newState }) => {
      opener.ariaExpanded = String(newState === "open");
      if (newState !== "open" || !player.figure) return;
      const panels = panelsOf(player.figure);
      menu.replaceChildren(...[null, ...(panels.length > 1 ? panels : [])].flatMap(row), status);
      const { right, bottom } = opener.getBoundingClientRect();
      const top = Math.max(8, Math.min(bottom + 4, innerHeight - 44 * (panels.length + 2)));
      Object.assign(menu.style, { top: `${top}px`, right: `${Math.max(8, innerWidth - right)}px` });
      menu.style.maxHeight = `${innerHeight - top - 8}px`;
    });
    // These keys are the menu's, not the player's. Escape leaves fullscreen only once it is shut.
    const keep = (event) => (event.key !== "Escape" || menu.matches(":popover-open")) && event.stopPropagation();
    for (const part of [opener, menu]) part.addEventListener("keydown", keep);
    opener.className = "lab-download";
    opener.popoverTargetElement = menu;
    opener.append(svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, arrow));
    player.tools.append(opener, menu);
  });
})();
