// What only the browser can do for every page.

// Plotly's player answers to the mouse alone. Give its buttons and slider to the keyboard too.
function labelPlayers() {
  for (const part of document.querySelectorAll(":is(.updatemenu-button, .slider-group):not([tabindex])")) {
    const isSlider = part.matches(".slider-group");
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", isSlider ? "group" : "button");
    if (isSlider) part.setAttribute("aria-label", "Time: use the left and right arrow keys");
  }
}

function stepPlayer(slider, change) {
  const { active, steps } = slider.closest(".js-plotly-plot")._fullLayout.sliders[0];
  const rail = slider.querySelector(".slider-rail-touch-rect");
  const box = rail.getBoundingClientRect();
  const inset = 10; // half of the slider's grip
  const clientX = box.left + inset + ((active + change) / (steps.length - 1)) * (box.width - 2 * inset);
  for (const type of ["mousedown", "mouseup"]) {
    rail.dispatchEvent(new MouseEvent(type, { clientX, clientY: box.top, bubbles: true }));
  }
}

function onKey(event) {
  const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.target.matches(".updatemenu-button") && ["Enter", " "].includes(event.key)) {
    event.target.dispatchEvent(new MouseEvent("click"));
  } else if (event.target.matches(".slider-group") && change) {
    stepPlayer(event.target, change);
  } else if (event.key === "Tab") {
    return labelPlayers();
  } else {
    return;
  }
  event.preventDefault();
}

function setUp() {
  document.addEventListener("keydown", onKey, true);
  // A changed setting rewrites the address, so that Back goes to the previous page. So does
  // /ddpm, which only leads to the first page.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location).pathname === location.pathname || /\/ddpm\/?$/.test(location.pathname)
      ? history.replaceState(state, title, url)
      : push(state, title, url);
  return true;
}

// `data` is whether Python takes the window to be narrow. It reruns only when that is wrong.
export default function ({ data, setStateValue }) {
  window.denoiseLab ??= setUp();
  const query = matchMedia("(max-width: 640px)");
  query.onchange = () => query.matches !== data && setStateValue("narrow", query.matches);
  query.onchange();
  return () => { query.onchange = null; };
}
