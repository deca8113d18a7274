// Strokes are lists of [x, y] in the unit square, each with a class. Python hears of each when it ends.
const MAX_STROKES = 100;
const MAX_POINTS = 1000;

export default function ({ parentElement, data, setStateValue }) {
  const canvas = parentElement.querySelector("canvas");
  if (canvas.onpointerdown) return; // a rerun must not disturb a stroke in progress
  const pen = canvas.getContext("2d");
  const { strokes, classes } = data;
  const choice = parentElement.querySelector("select");
  choice.value = classes.at(-1) ?? choice.value;
  let stroke = null;

  function paint() {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(pen, { lineWidth: 28, lineCap: "round", lineJoin: "round" });
    const used = [...new Set(classes)].sort(); // coloured as in the preview
    for (const [n, points] of strokes.entries()) {
      pen.strokeStyle = used.length > 1 ? data.colours[used.indexOf(classes[n])] : data.colour;
      pen.beginPath();
      for (const [x, y] of [points[0], ...points]) pen.lineTo(x * canvas.width + 0.01, y * canvas.height);
      pen.lineTo(points.at(-1)[0] * canvas.width, points.at(-1)[1] * canvas.height);
      pen.stroke();
    }
  }

  function extend(event) {
    if (!stroke || stroke.length >= MAX_POINTS) return;
    const box = canvas.getBoundingClientRect();
    const point = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    stroke.push(point.map((value) => Math.round(value * 1000) / 1000));
    paint();
  }

  function send() {
    stroke = null;
    classes.length = strokes.length;
    paint();
    setStateValue("drawing", structuredClone({ strokes, classes }));
  }

  canvas.onpointerdown = (event) => {
    if (strokes.length >= MAX_STROKES) return;
    canvas.setPointerCapture(event.pointerId);
    strokes.push((stroke = []));
    classes.push(choice.value);
    extend(event);
  };
  canvas.onpointermove = extend;
  canvas.onpointerup = canvas.onpointercancel = send;
  parentElement.querySelector("#undo").onclick = () => { strokes.pop(); send(); };
  parentElement.querySelector("#clear").onclick = () => { strokes.length = 0; send(); };
  paint();
}
