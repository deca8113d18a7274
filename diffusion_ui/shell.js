// What only the browser can do for every page.

function setUp() {
  // A changed setting rewrites the address, so that Back goes to the previous page. So does
  // /ddpm, which only leads to the first page.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location).pathname === location.pathname || /\/ddpm\/?$/.test(location.pathname)
      ? history.replaceState(state, title, url)
      : push(state, title, url);
  return true;
}

export default function () {
  window.denoiseLab ??= setUp();
}
