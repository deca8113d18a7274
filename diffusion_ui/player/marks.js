// The moving marks of figures/motion.py, painted between two frames.
window.DenoiseLab = { plugins: [] };
(() => {
  const GAP = 65535;

  // { frames, size, values }: a row of `size` numbers for each frame, or one row for all.
  function unpack({ u2, frames, low, step }) {
    const bytes = atob(u2), values = new Float64Array(bytes.length / 2);
    for (let n = 0; n < values.length; n++) { // many times quicker than Float64Array.from
      const steps = bytes.charCodeAt(2 * n) + 256 * bytes.charCodeAt(2 * n + 1);
      values[n] = steps === GAP ? NaN : low + step * steps;
    }
    return { frames, size: values.length / frames, values };
  }

  async function prepare(mark) {
    const ready = { ...mark, x: unpack(mark.x), y: unpack(mark.y) };
    if (mark.sheet) await Object.assign((ready.image = new Image()), { src: mark.sheet }).decode();
    return ready;
  }

  // Plotly's own record of an axis: the one use of its private names.
  function axis(plot, name) {
    const own = plot._fullLayout[name], start = own._offset;
    const [first, last] = own.range, zero = own.l2p(first), slope = own._m;
    return {
      start, length: own._length,
      pixel: (value) => start + zero + slope * (value - first),
      value: (pixel) => first + (pixel - start - zero) / slope,
    };
  }

  function pixels({ frames, size, values }, time, along) {
    const before = Math.min(Math.floor(time), frames - 1), after = Math.min(before + 1, frames - 1);
    const share = time - Math.floor(time), out = new Float64Array(size);
    for (let n = 0; n < size; n++) {
      const from = values[before * size + n];
      out[n] = along.pixel(share ? from + share * (values[after * size + n] - from) : from);
    }
    return out;
  }

  function trace(pen, x, y, stepped) {
    for (let n = 0, down = false; n < x.length; n++) {
      if (Number.isNaN(x[n] + y[n])) down = false;
      else if (!down) pen.moveTo(x[n], y[n]), (down = true);
      else {
        if (stepped) for (const up of [y[n - 1], y[n]]) pen.lineTo((x[n - 1] + x[n]) / 2, up);
        pen.lineTo(x[n], y[n]);
      }
    }
  }

  const painters = {
    dots(pen, mark, x, y) {
      // Short paths are far quicker to fill than one long one, and their overlaps add up.
      for (let n = 0; n < x.length; n++) {
        if (Number.isNaN(x[n] + y[n])) continue;
        pen.beginPath();
        pen.arc(x[n], y[n], mark.size / 2, 0, 2 * Math.PI);
        pen.fill();
      }
    },
    line(pen, mark, x, y, { up }) {
      pen.setLineDash(mark.dash ? [2, 4] : []);
      pen.beginPath();
      trace(pen, x, y, mark.stepped);
      pen.stroke();
      if (!mark.fill) return;
      for (const end of [x.at(-1), x[0]]) pen.lineTo(end, up.pixel(0));
      pen.globalAlpha = 0.4;
      pen.fill();
    },
    trails(pen, mark, x, y, { across, up, time }) {
      const first = mark.length ? Math.max(0, time - mark.length) : 0, times = [first];
      for (let frame = Math.floor(first) + 1; frame < time; frame++) times.push(frame);
      const xs = [...times.map((t) => pixels(mark.x, t, across)), x];
      const ys = [...times.map((t) => pixels(mark.y, t, up)), y];
      for (let n = 0; n < x.length; n++) {
        pen.beginPath();
        trace(pen, xs.map((row) => row[n]), ys.map((row) => row[n]));
        pen.stroke();
      }
    },
    shade(pen, { image, frames, smooth }, [left, right], [bottom, top], { time }) {
      const height = image.height / frames, before = Math.floor(time), share = time - before;
      pen.imageSmoothingEnabled = smooth;
      // Clear shades fade into each other; an opaque picture is faded over the one before.
      for (const [frame, opacity] of [[before, smooth ? 1 - share : 1], [before + 1, share]]) {
        pen.globalAlpha = opacity;
        if (opacity) pen.drawImage(image, 0, frame * height, image.width, height, left, top, right - left, bottom - top);
      }
    },
  };

  function paint(pen, plot, marks, time, layer) {
    const hidden = plot.data.filter((own) => own.visible === "legendonly").map((own) => own.name);
    for (const mark of marks) {
      if ((mark.kind === "shade") !== (layer === "under") || (mark.name && hidden.includes(mark.name))) continue;
      const across = axis(plot, `xaxis${mark.panel}`), up = axis(plot, `yaxis${mark.panel}`);
      pen.save();
      pen.beginPath();
      pen.rect(across.start, up.start, across.length, up.length);
      pen.clip();
      Object.assign(pen, { fillStyle: mark.colour, strokeStyle: mark.colour, lineWidth: mark.width ?? 1, lineJoin: "round" });
      painters[mark.kind](pen, mark, pixels(mark.x, time, across), pixels(mark.y, time, up), { across, up, time });
      pen.restore();
    }
  }

  DenoiseLab.marks = { prepare, paint, axis };
})();
