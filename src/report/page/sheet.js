// A group's contact sheet.

import { statusOf } from "./decisions.js";
import { button, element, make, setStatus } from "./dom.js";
import { linkToCase } from "./links.js";
import { loadBitmap } from "./pictures.js";

const THUMBNAIL_SIDE = 320;
/** @type {[PictureKind, string][]} */
const KINDS = [["actual", "Actual"], ["expected", "Golden"], ["difference", "Difference"]];

/** @type {{ kind: PictureKind, cases: number[] }} */
const sheet = { kind: "actual", cases: [] };

/** @param {HTMLCanvasElement} canvas */
async function paintThumbnail(canvas) {
  try {
    const bitmap = await loadBitmap(canvas.dataset.file ?? "");
    const scale = Math.min(1, THUMBNAIL_SIDE / Math.max(bitmap.width, bitmap.height));
    canvas.width = Math.ceil(bitmap.width * scale);
    canvas.height = Math.ceil(bitmap.height * scale);
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    bitmap.close();
    canvas.dataset.ready = "true";
  } catch (error) {
    element("remark").textContent = /** @type {Error} */ (error).message;
  }
}

/** Only the pictures that are scrolled to are loaded. */
const scrolledTo = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    scrolledTo.unobserve(target);
    paintThumbnail(/** @type {HTMLCanvasElement} */ (target));
  }
});

/** @param {number} index */
function tile(index) {
  const { title, amount, checks } = report.cases[index];
  const file = checks[0]?.[sheet.kind];
  const canvas = make("canvas", { width: "4", height: "3", "data-file": file ?? "" });
  if (file) scrolledTo.observe(canvas);
  const status = setStatus(make("span", { class: "status" }), statusOf(index));
  const caption = make("figcaption", {}, title, make("small", {}, status, ` ${amount}`));
  return make("li", {}, make("a", { href: linkToCase(title) }, make("figure", {}, canvas, caption)));
}

/** @param {number[]} cases */
export function showSheet(cases, kind = sheet.kind) {
  const has = (/** @type {PictureKind} */ own) => cases.some((index) => report.cases[index].checks[0]?.[own]);
  Object.assign(sheet, { cases, kind: has(kind) ? kind : "actual" });
  scrolledTo.disconnect();
  element("sheet").replaceChildren(...cases.map(tile));
  kindButtons.forEach((control, at) => {
    control.disabled = !has(KINDS[at][0]);
    control.setAttribute("aria-pressed", String(KINDS[at][0] === sheet.kind));
  });
}

const kindButtons = KINDS.map(([kind, label]) => button(label, () => showSheet(sheet.cases, kind)));
element("kinds").append(...kindButtons);
