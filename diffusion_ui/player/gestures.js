// Clicks, lines and brush strokes on a panel, reported in its axes' units.
DenoiseLab.plugins.push((player) => {
  const { root, plot } = player;
  let gesture = null;

  function under(event) {
    const box = plot.getBoundingClientRect(), point = [event.clientX - box.left, event.clientY - box.top];
    for (const [panel, kind] of Object.entries(player.figure?.gestures ?? {})) {
      const axes = ["x", "y"].map((name) => DenoiseLab.marks.axis(plot, `${name}axis${panel}`));
      if (axes.every((own, n) => own.start <= point[n] && point[n] <= own.start + own.length)) {
        return { panel, kind, axes, points: [point], box };
      }
    }
  }

  const listens = (event) => root.dataset.drawn && player.options.onGesture && under(event);

  plot.addEventListener("pointerdown", (event) => {
    gesture = event.button === 0 && listens(event);
    if (gesture) plot.setPointerCapture(event.pointerId); // or Plotly's cover takes the release
  });
  plot.addEventListener("touchstart", (event) => gesture && gesture.kind !== "click" && event.preventDefault(), { capture: true, passive: false });
  plot.addEventListener("pointermove", (event) => {
    root.classList.toggle("lab-aiming", Boolean(gesture || listens(event)));
    if (!gesture) return;
    const point = [event.clientX - gesture.box.left, event.clientY - gesture.box.top];
    if (gesture.kind === "brush") gesture.points.length < 1000 && gesture.points.push(point);
    else gesture.points[1] = point;
    if (gesture.kind !== "click") player.sketch(gesture.points, gesture.kind === "brush" ? 18 : 2);
  });
  const end = (event) => {
    if (!gesture) return;
    const { panel, kind, axes, points } = gesture, [[x, y]] = points, last = points.at(-1);
    const moved = Math.hypot(last[0] - x, last[1] - y) > 8;
    gesture = null;
    player.sketch([]);
    if (event.type === "pointercancel" || (kind === "click" && moved)) return;
    const values = (moved ? points : [points[0]]).map((point) => point.map((pixel, n) => axes[n].value(pixel)));
    player.options.onGesture({ panel, points: values, frame: Math.round(player.time) });
  };
  for (const type of ["pointerup", "pointercancel"]) plot.addEventListener(type, end);
});
