// Starting the page: its buttons, its keys and its address.

import { recall } from "./decisions.js";
import { element } from "./dom.js";
import "./gestures.js";
import { decideShown, followLink, keepView, refreshShown, showAMatch, showNextPath, showOwnGroup, step, undo } from "./place.js";
import { MODES, changeView, chooseMode, pan, showWorst, view, zoomBy } from "./viewer.js";

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY = 150;

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => decideShown("accepted"),
  r: () => decideShown("rejected"),
  u: undo,
  g: showOwnGroup,
  p: showNextPath,
  w: showWorst,
  0: () => changeView({ zoom: null }),
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  "/": () => element("filter").focus(),
  ArrowLeft: () => pan([-64, 0]),
  ArrowRight: () => pan([64, 0]),
  ArrowUp: () => (view.zoom === null ? step(-1) : pan([0, -64])),
  ArrowDown: () => (view.zoom === null ? step(1) : pan([0, 64])),
  ...Object.fromEntries(Object.keys(MODES).map((mode, at) => [at + 1, () => chooseMode(mode)])),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (key === "Escape" || (key === "Enter" && target === element("filter"))) {
    if (key === "Escape") element("filter").value = "";
    else showAMatch();
    element("filter").blur();
    return refreshShown();
  }
  const isTyped = target instanceof HTMLInputElement && target.type !== "range";
  const scrolls = key.startsWith("Arrow") && (target === element("slider") || target === element("details") || target === element("notes"));
  // A key that is held down must not decide one case after another.
  const isHeld = event.repeat && ["a", "r", "u"].includes(key);
  if (event.repeat && key === "Enter") event.preventDefault();
  if (!Object.hasOwn(KEYS, key) || isTyped || scrolls || isHeld || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key]();
}

/** On a phone, the list folds away. @param {boolean} isListing */
function setListing(isListing) {
  element("app").classList.toggle("listing", isListing);
  element("menu").setAttribute("aria-expanded", String(isListing));
}

let addressTimer = 0;
element("viewer").addEventListener("viewchange", () => {
  const { hash } = location;
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => location.hash === hash && keepView(), ADDRESS_DELAY);
});
addEventListener("hashchange", followLink);
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  recall();
  refreshShown();
});
element("filter").oninput = refreshShown;
element("accept").onclick = ({ detail }) => detail < 2 && KEYS.a();
element("reject").onclick = ({ detail }) => detail < 2 && KEYS.r();
element("undo").onclick = KEYS.u;
element("previous").onclick = KEYS.k;
element("next").onclick = KEYS.j;
element("skip").onclick = () => element("main").focus();
element("menu").onclick = () => setListing(!element("app").classList.contains("listing"));
element("cases").onclick = () => setListing(false);

document.title = `Diptych: ${report.totals}`;
element("totals").textContent = report.totals;
element("notes").textContent = report.notes.join("\n");
element("app").hidden = false;
followLink();
