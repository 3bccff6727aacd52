// Showing one check's pictures. Every pane shares one centre and one zoom.

/** @type {<Id extends string>(id: Id) => PageElement<Id>} */
const element = (id) => /** @type {never} */ (document.getElementById(id));
const MODES = ["Side by side", "Slider", "Flicker", "Difference", "Heat map", "Truth"];
const LABELS = { expected: "golden", actual: "actual", difference: "difference", heat_map: "FLIP", truth: "truth" };
// From this many screen pixels for each of the picture's, its values are written in it.
const VALUES_ZOOM = 48;

const viewer = { pictures: {}, mode: 0, zoom: null, centre: [0, 0], flicker: false, marked: null };

// Each pane's picture, the span that it is clipped to, and the x of the centre, as shares of the canvas's width.
function panes() {
  const whole = (name) => [{ name, from: 0, to: 1, middle: 0.5 }];
  const pair = (split, left, right) => [
    { name: "expected", from: 0, to: split, middle: left },
    { name: "actual", from: split, to: 1, middle: right },
  ];
  if (!viewer.pictures.expected) return whole(viewer.pictures.actual ? "actual" : "heat_map");
  const flickering = whole(viewer.flicker ? "actual" : "expected");
  const thirds = ["expected", "truth", "actual"].map((name, at) => ({ name, from: at / 3, to: (at + 1) / 3, middle: (at + 0.5) / 3 }));
  const beside = pair(0.5, 0.25, 0.75);
  const slid = pair(+element("slider").value, 0.5, 0.5);
  return [beside, slid, flickering, whole("difference"), whole("heat_map"), viewer.pictures.truth ? thirds : beside][viewer.mode];
}

function extent() {
  const loaded = Object.values(viewer.pictures).filter(Boolean);
  return ["width", "height"].map((side) => Math.max(1, ...loaded.map((picture) => picture[side])));
}

function zoom() {
  const [{ clientWidth, clientHeight }, [width, height]] = [element("canvas"), extent()];
  return viewer.zoom ?? Math.min((2 * panes()[0].middle * clientWidth - 8) / width, (clientHeight - 8) / height);
}

// Where a pane has the picture's top left corner.
function cornerIn(pane) {
  const { clientWidth, clientHeight } = element("canvas");
  return [pane.middle * clientWidth, clientHeight / 2].map((middle, axis) => middle - viewer.centre[axis] * zoom());
}

function drawValues(pen, picture, [left, top], [from, to], height) {
  const size = zoom();
  pen.font = `${Math.min(size / 5, 16)}px ui-monospace, monospace`;
  pen.textAlign = "center";
  for (let y = Math.floor(-top / size); top + y * size < height; y++) {
    for (let x = Math.floor((from - left) / size); left + x * size < to; x++) {
      const values = picture.pixel(x, y) ?? [];
      pen.fillStyle = (values[0] + 2 * values[1] + values[2]) * values[3] > 500 * 255 ? "#000" : "#fff";
      values.forEach((value, line) => pen.fillText(value, left + (x + 0.5) * size, top + (y + 0.27 + 0.2 * line) * size));
    }
  }
}

function drawPane(pen, pane, width, height) {
  const picture = viewer.pictures[pane.name];
  const [left, top] = cornerIn(pane);
  /** @type {[number, number]} */
  const span = [pane.from * width, pane.to * width];
  const size = zoom();
  pen.save();
  pen.beginPath();
  pen.rect(span[0] + (pane.from ? 1 : 0), 0, span[1] - span[0] - 1, height);
  pen.clip();
  if (picture) {
    pen.imageSmoothingEnabled = size < 1;
    pen.drawImage(picture.bitmap, left, top, picture.width * size, picture.height * size);
    if (size >= VALUES_ZOOM && ["expected", "actual", "truth"].includes(pane.name)) drawValues(pen, picture, [left, top], span, height);
    pen.strokeStyle = "#0ff";
    if (viewer.marked && size >= 8) pen.strokeRect(left + viewer.marked[0] * size, top + viewer.marked[1] * size, size, size);
  }
  const label = LABELS[pane.name] + (picture ? "" : ": no picture");
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "left", fillStyle: "#000b" });
  pen.fillRect(span[0] + 6, 6, pen.measureText(label).width + 12, 22);
  pen.fillStyle = "#fff";
  pen.fillText(label, span[0] + 12, 22);
  pen.restore();
}

function draw() {
  const canvas = element("canvas");
  const { clientWidth: width, clientHeight: height } = canvas;
  if (viewer.zoom === null) viewer.centre = extent().map((side) => side / 2);
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  panes().forEach((pane) => drawPane(pen, pane, width, height));
  element("slider").hidden = MODES[viewer.mode] !== "Slider";
  element("modes").lastElementChild.toggleAttribute("hidden", !viewer.pictures.truth);
  [...element("modes").children].forEach((button, mode) => button.setAttribute("aria-pressed", String(mode === viewer.mode)));
}

function view(changes) {
  Object.assign(viewer, changes);
  draw();
}

/** @param {number[]} pixel */
function readOut([x, y]) {
  const [before, after] = ["expected", "actual"].map((name) => viewer.pictures[name]?.pixel(x, y));
  const change = before && after && after.map((value, at) => (value > before[at] ? "+" : "") + (value - before[at]));
  const parts = [[LABELS.expected, before], [LABELS.actual, after], ["change", change], ["truth", viewer.pictures.truth?.pixel(x, y)]].filter(([, values]) => values);
  element("readout").textContent = parts.length ? [`${x},${y}`, ...parts.map(([label, values]) => `${label} ${values.join(" ")}`)].join("    ") : "";
}

function pointAt({ offsetX, offsetY }) {
  const pane = panes().find(({ to }) => offsetX <= to * element("canvas").clientWidth) ?? panes()[0];
  return cornerIn(pane).map((start, axis) => ([offsetX, offsetY][axis] - start) / zoom());
}

function zoomBy(factor, fixed = viewer.centre) {
  const next = Math.min(Math.max(zoom() * factor, 0.02), 128);
  view({ centre: fixed.map((at, axis) => at + ((viewer.centre[axis] - at) * zoom()) / next), zoom: next });
}

function pan(screenPixels) {
  view({ centre: viewer.centre.map((at, axis) => at + screenPixels[axis] / zoom()), zoom: zoom() });
}

function showWorst() {
  if (!viewer.marked) return;
  view({ zoom: 64, centre: viewer.marked.map((at) => at + 0.5) });
  readOut(viewer.marked);
}

function button(label, onclick) {
  return Object.assign(document.createElement("button"), { textContent: label, onclick });
}

element("modes").append(...MODES.map((label, mode) => button(label, () => view({ mode }))));
element("worst").onclick = showWorst;
element("fit").onclick = () => view({ zoom: null });
element("slider").oninput = draw;
element("canvas").onwheel = (event) => (event.preventDefault(), zoomBy(event.deltaY < 0 ? 1.25 : 0.8, pointAt(event)));
element("canvas").onpointermove = (event) => {
  if (event.buttons && MODES[viewer.mode] === "Slider" && viewer.zoom === null) {
    element("slider").valueAsNumber = event.offsetX / element("canvas").clientWidth;
    draw();
  } else if (event.buttons) pan([-event.movementX, -event.movementY]);
  readOut(pointAt(event).map(Math.floor));
};
new ResizeObserver(draw).observe(element("stage"));
setInterval(() => MODES[viewer.mode] === "Flicker" && view({ flicker: !viewer.flicker }), 400);
