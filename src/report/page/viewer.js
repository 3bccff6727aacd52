// Showing one check's pictures, and the controls of that.

import { button, element, make } from "./dom.js";
import { FIRST_VIEW } from "./links.js";
import { cornerIn, divided, inARow, named, paintHandle, paintPane, zoomToFit } from "./panes.js";
import { loadPicture } from "./pictures.js";

/** Each mode's label, and the pictures that it needs. @type {Record<string, [string, PictureKind[]]>} */
export const MODES = {
  beside: ["Side by side", ["expected", "actual"]],
  slider: ["Slider", ["expected", "actual"]],
  flicker: ["Flicker", ["expected", "actual"]],
  difference: ["Difference", ["difference"]],
  heat: ["Heat map", ["heat_map"]],
  truth: ["Truth", ["expected", "truth", "actual"]],
};
/** @type {Record<PictureKind, string>} */
const LABELS = { expected: "golden", actual: "actual", difference: "difference", heat_map: "FLIP", truth: "truth" };
const ZOOMS = { least: 0.01, most: 128, ofWorst: 72 };

/** What was asked for. A check that lacks that mode's pictures is shown in another. @type {View} */
export const view = { ...FIRST_VIEW };
const stage = {
  /** @type {Partial<Record<PictureKind, Picture>>} */
  pictures: {},
  labels: LABELS,
  /** @type {Point | null} */
  worst: null,
  isFlickered: false,
  /** Counts requests, so that one which is overtaken shows nothing. */
  request: 0,
};

/** @param {string} mode */
const isAvailable = (mode) => Object.hasOwn(MODES, mode) && MODES[mode][1].every((kind) => stage.pictures[kind]);
/** There is none for a lone picture. */
export const shownMode = () => [view.mode, ...Object.keys(MODES)].find(isAvailable);
/** @returns {Point} */
const canvasSize = () => [element("canvas").clientWidth, element("canvas").clientHeight];

/** @returns {Point} */
function extent() {
  const bitmaps = Object.values(stage.pictures).map(({ bitmap }) => bitmap);
  return [Math.max(1, ...bitmaps.map(({ width }) => width)), Math.max(1, ...bitmaps.map(({ height }) => height))];
}

function panes() {
  const mode = shownMode();
  if (mode === "slider") return divided(canvasSize(), element("slider").valueAsNumber);
  /** @type {PictureKind[]} */
  const lone = [stage.pictures.actual && !(mode && stage.isFlickered) ? "actual" : "expected"];
  return inARow(mode && mode !== "flicker" ? MODES[mode][1] : lone, canvasSize(), extent());
}

function currentZoom() {
  const [{ frame }] = panes();
  return Math.min(view.zoom ?? zoomToFit([frame.width, frame.height], extent()), ZOOMS.most);
}

/** @returns {Point} */
const currentCentre = () => (view.zoom === null ? [extent()[0] / 2, extent()[1] / 2] : view.centre);

/** @param {PictureKind} kind */
function labelOf(kind) {
  const picture = stage.pictures[kind];
  return picture ? `${stage.labels[kind]} ${picture.bitmap.width}×${picture.bitmap.height}${picture.isHdr ? ", HDR (PQ)" : ""}` : "";
}

export function paint() {
  const canvas = element("canvas");
  const [width, height] = canvasSize();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const shown = panes().filter(({ kind }) => stage.pictures[kind]);
  const shared = { centre: currentCentre(), zoom: currentZoom(), marked: stage.worst };
  shown.forEach((pane) => paintPane(pen, pane, { picture: stage.pictures[pane.kind], label: labelOf(pane.kind), ...shared }));
  if (shownMode() === "slider") paintHandle(pen, shown[1].clip.x, height);
  canvas.setAttribute("aria-label", shown.map(({ kind }) => labelOf(kind)).join("; ") || "No picture");
}

/** A control that would do nothing is disabled. */
function refreshControls() {
  const mode = shownMode();
  modeButtons.forEach((control, name) => {
    control.disabled = !isAvailable(name);
    control.hidden = name === "truth" && control.disabled;
    control.setAttribute("aria-pressed", String(name === mode));
  });
  const isEmpty = Object.keys(stage.pictures).length === 0;
  element("worst").disabled = isEmpty || !stage.worst;
  element("fit").disabled = isEmpty || view.zoom === null;
  element("zoom-in").disabled = element("zoom-out").disabled = isEmpty;
  element("slider").hidden = mode !== "slider";
  const entries = (mode && report.legends[MODES[mode][1][0]]) || [];
  element("legend").replaceChildren(
    ...entries.map(([label, color]) => {
      const swatch = make("i", {});
      swatch.style.background = `rgb(${color.slice(0, 3)})`;
      return make("span", {}, swatch, label);
    }),
  );
}

/** @param {Partial<View>} changes */
export function changeView(changes) {
  Object.assign(view, changes);
  refreshControls();
  paint();
  element("viewer").dispatchEvent(new Event("viewchange"));
}

/** @param {string} mode */
export function chooseMode(mode) {
  if (isAvailable(mode)) changeView({ mode });
}

/** Returns whether no file is missing. @param {PageCheck | undefined} check @param {boolean} showsTruth @param {View} wanted */
export async function showCheck(check, showsTruth, wanted) {
  const request = ++stage.request;
  Object.values(stage.pictures).forEach(({ bitmap }) => bitmap.close());
  stage.pictures = {};
  stage.worst = check?.comparison?.worst ?? null;
  stage.labels = showsTruth ? { ...LABELS, expected: "truth", actual: "rasterizer" } : LABELS;
  element("viewer").hidden = !check;
  element("viewer").dataset.ready = String(!check);
  element("absence").textContent = element("readout").textContent = "";
  Object.assign(view, wanted);
  refreshControls();
  paint();
  if (!check) return true;
  const kinds = /** @type {PictureKind[]} */ (Object.keys(LABELS)).filter((kind) => check[kind]);
  const loaded = await Promise.allSettled(kinds.map((kind) => loadPicture(check[kind] ?? "")));
  if (request !== stage.request) return false;
  loaded.forEach((result, at) => result.status === "fulfilled" && (stage.pictures[kinds[at]] = result.value));
  element("absence").textContent = loaded.find((result) => result.status === "rejected")?.reason.message ?? "";
  changeView({});
  element("viewer").dataset.ready = "true";
  return kinds.every((kind) => stage.pictures[kind] || check[kind]?.endsWith(".exr"));
}

/** Writes a pixel's values under the pictures. @param {Point} pixel */
export function readOut(pixel) {
  const [before, after, truth] = [stage.pictures.expected, stage.pictures.actual, stage.pictures.truth].map((picture) => picture?.pixel(pixel));
  const change = before && after?.map((value, at) => value - before[at]);
  /** @type {[string, number[] | null | undefined][]} */
  const parts = [[stage.labels.expected, before], [stage.labels.actual, after], ["change", change], ["truth", truth]];
  const texts = parts.flatMap(([label, values]) => (values ? [`${label}: ${named(values).join(" ")}`] : []));
  element("readout").replaceChildren(...(texts.length ? [String(pixel), ...texts] : []).map((text) => make("span", {}, text)));
}

/** The place in the picture under a point of the canvas. @param {Point} point @returns {Point} */
export function placeAt([x, y]) {
  const all = panes();
  const pane = all.find(({ clip }) => x <= clip.right && y <= clip.bottom) ?? all[all.length - 1];
  const [left, top] = cornerIn(pane, currentCentre(), currentZoom());
  return [(x - left) / currentZoom(), (y - top) / currentZoom()];
}

/** @param {number} factor @param {Point} fixed The place in the picture that stays where it is. */
export function zoomBy(factor, fixed = currentCentre()) {
  const zoom = Math.min(Math.max(currentZoom() * factor, ZOOMS.least), ZOOMS.most);
  const [x, y] = currentCentre().map((at, axis) => fixed[axis] + ((at - fixed[axis]) * currentZoom()) / zoom);
  changeView({ centre: [x, y], zoom });
}

/** @param {Point} screenPixels */
export function pan([across, down]) {
  const [x, y] = currentCentre();
  const zoom = currentZoom();
  changeView({ centre: [x + across / zoom, y + down / zoom], zoom });
}

export function showWorst() {
  if (!stage.worst) return;
  changeView({ zoom: ZOOMS.ofWorst, centre: [stage.worst[0] + 0.5, stage.worst[1] + 0.5] });
  readOut(stage.worst);
}

const modeButtons = new Map(Object.entries(MODES).map(([mode, [label]]) => [mode, button(label, () => chooseMode(mode))]));
element("modes").append(...modeButtons.values());
element("worst").onclick = showWorst;
element("fit").onclick = () => changeView({ zoom: null });
element("zoom-in").onclick = () => zoomBy(2);
element("zoom-out").onclick = () => zoomBy(0.5);
element("slider").oninput = paint;
new ResizeObserver(paint).observe(element("stage"));
setInterval(() => {
  stage.isFlickered = !stage.isFlickered;
  if (shownMode() === "flicker") paint();
}, 400);
