// Dragging, pinching and the wheel, on the canvas.

import { element } from "./dom.js";
import { paint, pan, placeAt, readOut, shownMode, view, zoomBy } from "./viewer.js";

/** How near the slider's divider a drag must start to move it, once the picture is zoomed. */
const GRIP = 24;

/** @type {Map<number, Point>} Where each pointer that is down was last. */
const pointers = new Map();
let isSliding = false;

/** @param {MouseEvent} event @returns {Point} */
const pointOf = (event) => [event.offsetX, event.offsetY];

/** @param {Point} point */
function readAt(point) {
  const [x, y] = placeAt(point);
  readOut([Math.floor(x), Math.floor(y)]);
}

/** @param {Point} from @param {Point} to @param {Point} other The finger that has not moved. */
function pinch(from, to, other) {
  const [before, after] = [from, to].map(([x, y]) => Math.hypot(x - other[0], y - other[1]));
  if (before > 0) zoomBy(after / before, placeAt(other));
}

element("canvas").onpointerdown = (event) => {
  const canvas = element("canvas");
  const isOnDivider = Math.abs(event.offsetX - element("slider").valueAsNumber * canvas.clientWidth) < GRIP;
  isSliding = shownMode() === "slider" && (view.zoom === null || isOnDivider);
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  readAt(pointOf(event));
};

element("canvas").onpointermove = (event) => {
  const from = pointers.get(event.pointerId);
  const to = pointOf(event);
  if (!from) return readAt(to);
  pointers.set(event.pointerId, to);
  const other = [...pointers].find(([id]) => id !== event.pointerId);
  if (other) {
    pinch(from, to, other[1]);
  } else if (isSliding) {
    element("slider").valueAsNumber = to[0] / element("canvas").clientWidth;
    paint();
  } else {
    pan([from[0] - to[0], from[1] - to[1]]);
  }
};

element("canvas").onpointerup = element("canvas").onpointercancel = (event) => pointers.delete(event.pointerId);

element("canvas").onwheel = (event) => {
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.25 : 0.8, placeAt(pointOf(event)));
};
