// Runs before the first paint. ?theme=light or ?theme=dark matches the page that embeds this one.
{
  const root = document.documentElement;
  const theme = new URLSearchParams(location.search).get("theme");
  if (["light", "dark"].includes(theme)) root.dataset.theme = theme;
  root.classList.toggle("embedded", window.self !== window.top);
}
