// Pictures on their way into WebAssembly, and out of it.

/** @import { Comparison, Picture, Tolerance } from "diptych" */
/** @import * as wasm from "#wasm" */
/** @import { Instance } from "./instance.js" */

const TOLERANCES = ["exact", "parity", "marched", "driver"];
const ARRAYS = { 1: Uint8ClampedArray, 2: Uint16Array, 4: Float32Array };
const ARRAY_NAMES = ["Uint8Array", ...Object.values(ARRAYS).map(({ name }) => name)];

/**
 * @param {unknown} value
 * @returns {value is Picture}
 */
export const isPicture = (value) => "data" in Object(value);

/** @type {(view: ArrayBufferView) => Uint8Array} */
export const bytesOfView = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** @type {(instance: Instance, picture: Picture) => wasm.Picture} */
export function toWasm(instance, picture) {
  // By its tag, since Jest runs tests in a realm whose classes are not ours.
  const isTyped = isPicture(picture) && ARRAY_NAMES.includes(picture.data?.[Symbol.toStringTag]);
  if (!isTyped || ![picture.width, picture.height].every((side) => side === side >>> 0)) {
    throw new TypeError("a picture is { width, height, data }, whose data is a typed array of RGBA");
  }
  const { width, height, data } = picture;
  return new instance.wasm.Picture(width, height, data.BYTES_PER_ELEMENT, bytesOfView(data));
}

/** @type {(picture: wasm.Picture) => Picture} */
export function fromWasm(picture) {
  const [width, height, channelBytes] = picture.shape();
  return { width, height, data: new ARRAYS[/** @type {1 | 2 | 4} */ (channelBytes)](picture.data().buffer) };
}

/** @type {(tolerance: Tolerance) => void} */
export function checkTolerance(tolerance) {
  if (!TOLERANCES.includes(tolerance)) throw new TypeError(`a tolerance is one of ${TOLERANCES.join(", ")}`);
}

/** @type {(expected: wasm.Picture, actual: wasm.Picture, tolerance: Tolerance) => Comparison} */
export function comparison(expected, actual, tolerance) {
  const { pass, pixels, differing, over_one, max, worst, reasons } = JSON.parse(expected.compare(actual, tolerance));
  // JSON has no infinity.
  return { pass, pixels, differing, overOne: over_one, max: max ?? Infinity, worst, reasons };
}
