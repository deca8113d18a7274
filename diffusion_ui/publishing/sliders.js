// Shows the run at the sliders' stops. While one is being drawn, only the latest move waits.
{
  const byId = (id) => document.getElementById(id);
  const { runs, pool } = JSON.parse(byId("runs").textContent);
  const sliders = [...document.querySelectorAll(".desk input")];
  const description = "Sampling at the sliders' settings";
  const player = DenoiseLab.mount(byId("chart"), { description });
  const unpooled = (run) => JSON.parse(JSON.stringify(run), (_, v) => pool[v?.pooled] ?? v);
  const chosen = () => sliders.reduce((n, s) => n * (+s.max + 1) + s.valueAsNumber, 0);
  let shown, busy;

  async function update() {
    for (const slider of sliders) {
      const label = JSON.parse(slider.dataset.labels)[slider.value];
      slider.previousElementSibling.value = label;
      slider.setAttribute("aria-valuetext", label);
    }
    if (busy) return;
    busy = true;
    try {
      while (shown !== chosen()) {
        const run = unpooled(runs[(shown = chosen())]);
        byId("problem").textContent = run.problem ?? "";
        byId("chart").inert = !run.figure;
        if (run.figure) await player.show(run.figure);
        byId("errors").innerHTML = run.errors ?? "";
        byId("settings").textContent = run.settings ?? "";
        document.body.dataset.run = shown;
        await new Promise(requestAnimationFrame);
      }
    } finally {
      busy = false;
    }
  }

  for (const slider of sliders) slider.addEventListener("input", update);
  update();
}
