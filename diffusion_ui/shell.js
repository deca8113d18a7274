// What only the browser can do for every page.

// A changed setting rewrites the address, so that Back goes to the previous page. So does
// /ddpm, which only leads to the first page.
function keepHistoryShort() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location).pathname === location.pathname || /\/ddpm\/?$/.test(location.pathname)
      ? history.replaceState(state, title, url)
      : push(state, title, url);
}

// Streamlit remembers light or dark for the path at which the tab was loaded, and for no other.
function shareTheme(paths) {
  const root = location.pathname.replace(/[^/]*$/, "");
  const store = Storage.prototype.setItem;
  Storage.prototype.setItem = function (key, value) {
    store.call(this, key, value);
    const version = /^stActiveTheme-.*(-v\d+)$/.exec(key)?.[1];
    if (!version) return;
    for (const path of paths) store.call(this, `stActiveTheme-${root}${path}${version}`, value);
  };
}

export default function ({ data: [paths, lesson] }) {
  if (!window.denoiseLab) {
    window.denoiseLab = { lesson };
    keepHistoryShort();
    shareTheme(paths);
  }
  // Another lesson is the same page to Streamlit, which would stay scrolled past its question.
  if (window.denoiseLab.lesson !== lesson) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  window.denoiseLab.lesson = lesson;
}
