// Hands dropped files and the sliders to the worker, one request at a time, and shows what it draws.

/** @import { Reply, Request } from "./worker.js" */

const ANGLES = ["azimuth", "elevation"];

/** @type {(id: string) => HTMLInputElement} */
const input = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const worker = new Worker("worker.js", { type: "module" });

/** @type {Request | undefined} */
let waiting;
let isBusy = false;

/** @param {Request} [change] */
function ask(change) {
  if (change) waiting = { ...waiting, ...change };
  if (isBusy || !waiting) return;
  if (waiting.files) status.textContent = "Loading…";
  worker.postMessage(waiting);
  waiting = undefined;
  isBusy = true;
}

/** @param {FileList | null | undefined} files */
function open(files) {
  if (!files?.length) return;
  for (const angle of ANGLES) input(angle).value = input(angle).defaultValue;
  ask({ files: [...files], settings: { "image.size": [canvas.width, canvas.height] } });
}

worker.onmessage = (/** @type {MessageEvent<Reply>} */ { data: { picture, text } }) => {
  if (picture) context.putImageData(new ImageData(picture.data, picture.width, picture.height), 0, 0);
  else context.clearRect(0, 0, canvas.width, canvas.height);
  status.textContent = text;
  isBusy = false;
  ask();
};
worker.onerror = () => (status.textContent = "The renderer could not start. Serve this page over HTTP.");

input("files").onchange = () => open(input("files").files);
for (const angle of ANGLES) {
  input(angle).oninput = () => ask({ settings: { ...waiting?.settings, [`camera.${angle}`]: input(angle).valueAsNumber } });
}
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer?.files);
};
