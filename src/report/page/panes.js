// Laying pictures out on the canvas, and painting them. Every pane shares one centre and one zoom.

/** From this many screen pixels for each of the picture's, its values are written in it. */
const VALUES_ZOOM = 56;
const CHANNELS = ["R", "G", "B", "A"];
/** Room around a fitted picture, which its label takes at the top. */
const INSET = 26;

/**
 * @typedef {object} Pane
 * @property {PictureKind} kind
 * @property {DOMRect} frame The picture's centre lies in the middle of this.
 * @property {DOMRect} clip
 */

/** @param {number[]} values */
export const named = (values) => values.map((value, at) => `${CHANNELS[at]} ${value}`);

/** @param {Point} room @param {Point} extent */
export const zoomToFit = (room, extent) => Math.max(0.01, Math.min((room[0] - 8) / extent[0], (room[1] - 2 * INSET) / extent[1]));

/**
 * Side by side, or one above the other if they are then larger.
 * @param {PictureKind[]} kinds @param {Point} size @param {Point} extent @returns {Pane[]}
 */
export function inARow(kinds, [width, height], extent) {
  const count = kinds.length;
  const isStacked = zoomToFit([width, height / count], extent) > zoomToFit([width / count, height], extent);
  return kinds.map((kind, at) => {
    const frame = isStacked
      ? new DOMRect(0, (at * height) / count, width, height / count - 1)
      : new DOMRect((at * width) / count, 0, width / count - 1, height);
    return { kind, frame, clip: frame };
  });
}

/** @param {Point} size @param {number} share @returns {Pane[]} */
export function divided([width, height], share) {
  const frame = new DOMRect(0, 0, width, height);
  return [
    { kind: "expected", frame, clip: new DOMRect(0, 0, share * width, height) },
    { kind: "actual", frame, clip: new DOMRect(share * width, 0, (1 - share) * width, height) },
  ];
}

/** Where a pane has the picture's top left corner. @param {Pane} pane @param {Point} centre @param {number} zoom @returns {Point} */
export function cornerIn({ frame }, centre, zoom) {
  return [frame.x + frame.width / 2 - centre[0] * zoom, frame.y + frame.height / 2 - centre[1] * zoom];
}

/** White on black, which shows on any colour. @param {CanvasRenderingContext2D} pen @param {Path2D} path */
function strokeVisibly(pen, path) {
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 4 }).stroke(path);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).stroke(path);
}

const checkerboard = (() => {
  const cell = Object.assign(document.createElement("canvas"), { width: 16, height: 16 });
  const pen = /** @type {CanvasRenderingContext2D} */ (cell.getContext("2d"));
  Object.assign(pen, { fillStyle: "#26282c" }).fillRect(0, 0, 16, 16);
  [0, 8].forEach((at) => Object.assign(pen, { fillStyle: "#3a3d43" }).fillRect(at, at, 8, 8));
  return pen.createPattern(cell, "repeat");
})();

/** @param {CanvasRenderingContext2D} pen @param {Picture} picture @param {DOMRect} clip @param {Point} corner @param {number} zoom */
function paintValues(pen, picture, clip, [left, top], zoom) {
  pen.font = `${Math.min(zoom / 5.5, 16)}px ui-monospace, monospace`;
  for (let y = Math.floor((clip.top - top) / zoom); top + y * zoom < clip.bottom; y++) {
    for (let x = Math.floor((clip.left - left) / zoom); left + x * zoom < clip.right; x++) {
      const values = picture.pixel([x, y]);
      if (!values) continue;
      const [red, green, blue, alpha] = values.map((value) => value / picture.white);
      pen.fillStyle = (0.3 * red + 0.6 * green + 0.1 * blue) * alpha > 0.45 ? "#000" : "#fff";
      named(values).forEach((text, line) => pen.fillText(text, left + (x + 0.12) * zoom, top + (y + 0.27 + 0.2 * line) * zoom));
    }
  }
}

/** @param {CanvasRenderingContext2D} pen @param {Picture} picture @param {Point} corner @param {number} zoom */
function paintPicture(pen, { bitmap }, [left, top], zoom) {
  const width = bitmap.width * zoom;
  const height = bitmap.height * zoom;
  Object.assign(pen, { fillStyle: checkerboard, imageSmoothingEnabled: zoom < 1 }).fillRect(left, top, width, height);
  pen.drawImage(bitmap, left, top, width, height);
  Object.assign(pen, { strokeStyle: "#9aa0aa", lineWidth: 1 }).strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Pane} pane
 * @param {{ picture: Picture | undefined, label: string, centre: Point, zoom: number, marked: Point | null }} content
 */
export function paintPane(pen, pane, { picture, label, centre, zoom, marked }) {
  const { clip, kind } = pane;
  const corner = cornerIn(pane, centre, zoom);
  pen.save();
  pen.beginPath();
  pen.rect(clip.x, clip.y, clip.width, clip.height);
  pen.clip();
  if (picture) paintPicture(pen, picture, corner, zoom);
  if (picture && zoom >= VALUES_ZOOM && kind !== "difference" && kind !== "heat_map") paintValues(pen, picture, clip, corner, zoom);
  if (picture && marked && zoom >= 8) {
    const marker = new Path2D();
    marker.rect(corner[0] + marked[0] * zoom, corner[1] + marked[1] * zoom, zoom, zoom);
    strokeVisibly(pen, marker);
  }
  Object.assign(pen, { font: "13px system-ui, sans-serif", fillStyle: "#000c" });
  pen.fillRect(clip.x + 4, clip.y + 2, pen.measureText(label).width + 12, 21);
  Object.assign(pen, { fillStyle: "#fff" }).fillText(label, clip.x + 10, clip.y + 17);
  pen.restore();
}

/** The slider's divider and its handle. @param {CanvasRenderingContext2D} pen @param {number} x @param {number} height */
export function paintHandle(pen, x, height) {
  strokeVisibly(pen, new Path2D(`M${x} 0V${height}`));
  const knob = new Path2D();
  knob.arc(x, height / 2, 15, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: "#17181b" }).fill(knob);
  strokeVisibly(pen, knob);
  strokeVisibly(pen, new Path2D(`M${x - 4} ${height / 2 - 5}l-5 5l5 5M${x + 4} ${height / 2 - 5}l5 5l-5 5`));
}
