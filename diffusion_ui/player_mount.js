// Puts a figure from Python into the player. A player outlives its place on the page, so a chart
// that Streamlit mounts anew neither flickers nor loses its time.
const KEPT = 12;

export default function ({ parentElement, data, setTriggerValue }) {
  const { address, name, digest, options, figure } = JSON.parse(new TextDecoder().decode(data));
  const lab = (window.labCharts ??= {
    players: new Map(),
    loaded: new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror }))),
  });
  if (!figure) return;
  const room = parentElement.querySelector(".lab-room");
  room.style.minHeight = room.firstChild || options.standsIn ? "" : `${figure.layout.height + (figure.motion ? 34 : 0)}px`;
  lab.loaded.then(async () => {
    const player = lab.players.get(name) ?? DenoiseLab.mount(room);
    lab.players.delete(name);
    lab.players.set(name, player);
    if (!(options.standsIn && player.root.isConnected && player.figure)) { // else it borrows the player where it is
      if (room.firstChild !== player.root) room.replaceChildren(player.root);
      player.options = { ...options, onGesture: options.listens && ((found) => setTriggerValue("gesture", found)) };
    }
    for (const [old, { root, plot }] of lab.players) {
      if (lab.players.size > KEPT && !root.isConnected) Plotly.purge(plot), lab.players.delete(old);
    }
    if (player.digest !== digest) {
      player.digest = digest;
      await player.show(figure);
    }
    room.style.minHeight = ""; // it was kept free until the chart came
  }, () => delete window.labCharts);
}
