// One chart: Plotly draws the axes and the still marks, and two canvases what moves.
(() => {
  const HOLD = 900; // milliseconds on the last frame, before a loop starts again
  const icon = (path) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${path}"/></svg>`;
  const ICONS = { Play: icon("M4 2l10 6-10 6z"), Pause: icon("M3 2h4v12H3zM9 2h4v12H9z") };
  const HTML = `
    <div class="lab-stage" role="img"><canvas></canvas><div></div><canvas></canvas></div>
    <div class="lab-tools"><button type="button" aria-label="Fullscreen" title="Fullscreen">
      ${icon("M1 1h5v1.6H2.6V6H1zM10 1h5v5h-1.6V2.6H10zM1 10h1.6v3.4H6V15H1zM13.4 10H15v5h-5v-1.6h3.4z")}</button></div>
    <div class="lab-bar" hidden>
      <button type="button" class="lab-play"></button>
      <input type="range" min="0" step="any" aria-label="Time"><output></output>
    </div>`;

  class Player {
    time = 0;
    playing = false;
    #marks = [];
    #sketch = [[], 0];
    #moved = false; // the visitor has chosen a place in time
    #drawing = Promise.resolve();

    constructor(options) {
      const root = (this.root = Object.assign(document.createElement("div"), { className: "lab-player", innerHTML: HTML }));
      this.options = options;
      [this.stage, this.tools, this.bar] = root.children;
      [this.under, this.plot, this.over] = this.stage.children;
      [this.button, this.slider, this.label] = this.bar.children;
      root.player = this;
      this.pause();
      this.button.onclick = () => (this.playing ? this.pause() : this.play());
      this.slider.oninput = () => (this.pause(), this.seek(this.slider.valueAsNumber));
      this.slider.onkeydown = (event) => this.#onKey(event);
      this.tools.firstElementChild.onclick = () => this.#fill(!root.classList.contains("lab-full"));
      root.onfullscreenchange = () => document.fullscreenElement || this.#fill(false);
      root.addEventListener("keydown", (event) => event.key === "Escape" && this.#fill(false));
      root.ontransitionend = () => this.#refit(); // the theme's colour has changed
      new ResizeObserver(() => this.#refit()).observe(root);
    }

    get frames() { return this.figure?.motion?.labels.length ?? 1; }
    get duration() { return Math.min(500 * this.frames, 5000); }

    // Drawings queue, and one that a later figure has overtaken is skipped.
    show(figure) {
      this.wanted = figure;
      return (this.#drawing = this.#drawing.catch(reportError).then(() => this.wanted === figure && this.#draw(figure)));
    }

    #room() {
      const { color: colour, fontFamily: family } = getComputedStyle(this.root);
      const full = this.root.classList.contains("lab-full");
      const height = full ? this.root.clientHeight - this.bar.offsetHeight - 24 : 0;
      return { width: this.stage.clientWidth, height, colour, family };
    }

    #refit() {
      if (this.wanted && JSON.stringify(this.#room()) !== this.fittedTo) this.show(this.wanted);
    }

    async #draw(figure) {
      const fresh = figure !== this.figure, { motion } = figure;
      const marks = fresh ? await Promise.all((motion?.marks ?? []).map(DenoiseLab.marks.prepare)) : this.#marks;
      this.bar.hidden = !motion;
      const room = this.#room();
      this.fittedTo = JSON.stringify(room);
      if (!room.width) return; // it is drawn once it has room
      const layout = DenoiseLab.fitted(figure, room), first = !this.figure;
      const share = this.time / Math.max(this.frames - 1, 1);
      this.stage.ariaLabel = this.options.description ?? "";
      this.stage.style.height = `${layout.height}px`;
      delete this.root.dataset.drawn;
      await Plotly.react(this.plot, figure.data, layout, DenoiseLab.config);
      if (first) this.plot.on("plotly_afterplot", () => this.#repaint());
      this.figure = figure;
      this.#marks = marks;
      this.slider.max = this.frames - 1;
      if (fresh) this.time = this.#moved || this.playing ? share * (this.frames - 1) : (motion?.shown ?? 0);
      for (const canvas of [this.under, this.over]) {
        canvas.width = room.width * devicePixelRatio;
        canvas.height = layout.height * devicePixelRatio;
      }
      this.root.dataset.drawn = "true";
      this.#repaint();
      if (!motion) this.pause();
      else if (this.options.autoplay && !DenoiseLab.played && !matchMedia("(prefers-reduced-motion)").matches) {
        DenoiseLab.played = true;
        this.play(false);
      }
    }

    paint(pen, time, layer) {
      DenoiseLab.marks.paint(pen, this.plot, this.#marks, time, layer);
    }

    // The gesture under way.
    sketch(points, width) {
      this.#sketch = [points, width];
      this.#repaint();
    }

    #repaint() {
      if (!this.root.dataset.drawn) return;
      for (const layer of ["under", "over"]) {
        const pen = this[layer].getContext("2d");
        pen.reset();
        pen.scale(devicePixelRatio, devicePixelRatio);
        this.paint(pen, this.time, layer);
      }
      const pen = this.over.getContext("2d"), [points, lineWidth] = this.#sketch;
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      Object.assign(pen, { lineWidth, lineCap: "round", lineJoin: "round", strokeStyle: "#a865d6aa" }).stroke();
      const text = this.figure.motion?.labels[Math.round(this.time)] ?? "";
      if (this.label.textContent !== text) this.slider.ariaValueText = this.label.textContent = text;
      this.slider.value = this.time;
    }

    seek(time) {
      this.#moved = true;
      this.time = Math.max(0, Math.min(time, this.frames - 1));
      this.#repaint();
    }

    play(loops = true) {
      const lap = (this.lap = {});
      let before, held = 0;
      if (this.time >= this.frames - 1) this.time = 0;
      this.#setPlaying(true);
      const tick = (now) => {
        if (this.lap !== lap) return;
        if (!this.root.isConnected && held > HOLD) return this.pause();
        const passed = Math.min(now - (before ?? now), 100), end = this.frames - 1;
        before = now;
        if (this.time < end) this.seek(this.time + (passed / this.duration) * end);
        else if (!loops) return this.pause();
        else if ((held += passed) > HOLD && this.root.isConnected) this.seek((held = 0));
        requestAnimationFrame(tick);
      };
      requestAnimationFrame(tick);
    }

    pause() {
      this.lap = null;
      this.#setPlaying(false);
    }

    #setPlaying(playing) {
      this.playing = playing;
      this.button.ariaLabel = this.button.title = playing ? "Pause" : "Play";
      this.button.innerHTML = ICONS[this.button.title];
    }

    #onKey(event) {
      const change = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (event.key === " ") this.button.click();
      else if (change) this.pause(), this.seek(Math.round(this.time) + change);
      else return;
      event.preventDefault();
    }

    // Where a browser has no fullscreen, as on an iPhone, the chart still fills the window.
    #fill(full) {
      let behind = this.root.parentElement;
      const colour = (element) => getComputedStyle(element).backgroundColor;
      while (behind && colour(behind) === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
      this.root.style.background = full ? (behind ? colour(behind) : "Canvas") : "";
      this.root.classList.toggle("lab-full", full);
      if (full) this.root.requestFullscreen?.().catch(() => {});
      else if (document.fullscreenElement === this.root) document.exitFullscreen();
    }
  }

  DenoiseLab.mount = (element, options = {}) => {
    const player = new Player(options);
    element.append(player.root);
    for (const plugin of DenoiseLab.plugins) plugin(player);
    return player;
  };
})();
