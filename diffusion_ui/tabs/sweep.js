// Plotly selects what the pointer hovers over, and a finger never hovers. Hover as it lands.
export default function () {
  const hover = ({ target, touches: [{ clientX, clientY }] }) =>
    target.closest("[class*=st-key-sweep-chart]") &&
    target.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true }));
  document.addEventListener("touchstart", hover, true);
  return () => document.removeEventListener("touchstart", hover, true);
}
