// What is shown: a case, a group, or that a link leads nowhere. The address decides, so Back and a reload work.

import { decide, decisions, isOpen, keepInHistory, statusOf } from "./decisions.js";
import { showDetails } from "./details.js";
import { button, element, make, setStatus } from "./dom.js";
import { refreshFooter } from "./footer.js";
import { FIRST_VIEW, linkToCase, linkToGroup, linkedPlace } from "./links.js";
import { markCurrent, matching, refreshList } from "./list.js";
import { showSheet } from "./sheet.js";
import { showCheck, view } from "./viewer.js";

/** @typedef {{ group: number, index: number | null }} Stop A case in its group, or without an index that group itself. */

/** A double click or a bouncing key must not decide what the first press has brought up. */
const GLANCE_MILLISECONDS = 300;

/** @type {{ stop: Stop | null, check: number, isSeen: boolean, visits: number }} */
const shown = { stop: null, check: 0, isSeen: false, visits: 0 };
/** What has been decided here, in order. @type {{ stop: Stop, cases: number[] }[]} */
const decided = [];
/** Each group and then its cases, in the order of the list. @type {Stop[]} */
const stops = report.groups.flatMap(({ cause, cases }, group) => [
  ...(cause === null ? [] : [{ group, index: null }]),
  ...cases.map((index) => ({ group, index })),
]);

/** @param {Stop} stop */
const linkTo = ({ group, index }, own = FIRST_VIEW) => (index === null ? linkToGroup(group) : linkToCase(report.cases[index].title, own));
/** A group stands for those of its cases that the filter lets through. @param {Stop | null} stop */
const casesAt = (stop) => (!stop ? [] : stop.index === null ? matching(report.groups[stop.group].cases) : [stop.index]);
/** @param {Stop} stop */
const isListed = ({ group, index }) => matching(index === null ? report.groups[group].cases : [index]).length > 0;

/** The mode goes along, and the zoom does not. @param {Stop | undefined} stop */
function goTo(stop) {
  if (stop) location.hash = linkTo(stop, { ...FIRST_VIEW, mode: view.mode });
}

/** @param {1 | -1} direction */
function stopsOnward(direction) {
  const at = shown.stop ? stops.indexOf(shown.stop) : -1;
  return direction > 0 ? stops.slice(at + 1) : stops.slice(0, Math.max(at, 0)).reverse();
}

/** @param {1 | -1} direction */
export const step = (direction) => goTo(stopsOnward(direction).find(isListed));
export const showOwnGroup = () => goTo(stops.find(({ group, index }) => group === shown.stop?.group && index === null));

/** What is shown, if any of that has been decided, or else the last decision that stands. */
function toUndo() {
  const here = shown.stop && { stop: shown.stop, cases: casesAt(shown.stop) };
  return [...decided, here].findLast((entry) => !report.served && entry?.cases.some((index) => decisions[index]));
}

/** A group's decision leaves alone those of its cases that have their own. */
const toDecide = () => (shown.isSeen ? casesAt(shown.stop).filter(isOpen) : []);

function refreshHeading() {
  const { stop } = shown;
  const cases = casesAt(stop);
  const isGroup = stop?.index === null;
  const count = isGroup ? ` ${cases.filter(isOpen).length}` : "";
  setStatus(element("status"), isGroup ? "group" : (cases.map(statusOf)[0] ?? ""));
  element("accept").textContent = `Accept${count}`;
  element("reject").textContent = `Reject${count}`;
  element("accept").disabled = element("reject").disabled = toDecide().length === 0;
  element("undo").disabled = !toUndo();
  element("undo").hidden = Boolean(report.served);
  element("previous").disabled = !stopsOnward(-1).some(isListed);
  element("next").disabled = !stopsOnward(1).some(isListed);
}

/** Decides what is shown, and goes on to the next that is undecided. @param {Decision} decision */
export async function decideShown(decision) {
  const { stop } = shown;
  const cases = toDecide();
  if (!stop || cases.length === 0) return;
  try {
    await decide(cases, decision);
    decided.push({ stop, cases });
    if (stop === shown.stop) goTo(stopsOnward(1).find((next) => isListed(next) && casesAt(next).some(isOpen)));
  } catch (error) {
    element("remark").textContent = /** @type {Error} */ (error).message;
  }
  refreshShown();
}

export async function undo() {
  const entry = toUndo();
  if (!entry) return;
  await decide(entry.cases, null);
  if (entry.stop !== shown.stop) goTo(entry.stop);
  refreshShown();
}

/** Goes to the first that the filter lets through, unless that holds for what is shown. */
export function showAMatch() {
  if (!shown.stop || !isListed(shown.stop)) goTo(stops.find(isListed));
}

export function refreshShown() {
  refreshHeading();
  refreshList();
  refreshFooter();
  showSheet(shown.stop?.index === null ? casesAt(shown.stop) : []);
}

/** Writes the view into the address, in place of what is there. */
export function keepView() {
  const index = shown.stop?.index ?? null;
  if (index === null) return;
  const { title, checks } = report.cases[index];
  history.replaceState(history.state, "", linkToCase(title, view, shown.check > 0 ? checks[shown.check].path : null));
}

/** @param {PageCase | null} own @param {number} check @param {View} wanted */
function showPath(own, check, wanted) {
  const checks = own?.checks ?? [];
  shown.check = check;
  const controls = checks.map(({ path }, other) => button(path.toUpperCase(), () => showPath(own, other, view)));
  controls.forEach((control, at) => control.setAttribute("aria-pressed", String(at === check)));
  element("paths").replaceChildren(...controls);
  element("paths").hidden = checks.length < 2;
  return showCheck(checks[check], own?.shows_truth ?? false, wanted);
}

export function showNextPath() {
  const controls = element("paths").querySelectorAll("button");
  if (controls.length > 1) controls[(shown.check + 1) % controls.length].click();
}

/** @param {Stop} stop @param {PageCase | null} own @returns {(Node | string)[]} */
function remarksOn({ group }, own) {
  const { cause, cases } = report.groups[group];
  if (!own) return ["The case that changed most comes first."];
  const refusal = own.refusal ? [`It cannot be accepted: ${own.refusal}. `] : [];
  return [...refusal, ...(cause === null ? [] : [make("a", { href: linkToGroup(group) }, `One of ${cases.length} with this cause`)])];
}

/** Shows what the address says. */
export async function followLink() {
  const visit = ++shown.visits;
  shown.isSeen = false;
  const place = linkedPlace();
  const wanted = place && "title" in place ? place : null;
  const isLinked = (/** @type {Stop} */ { group, index }) =>
    index === null ? place && "group" in place && place.group === group : report.cases[index].title.normalize() === wanted?.title.normalize();
  const stop = (shown.stop = (place ? stops.find(isLinked) : stops[0]) ?? null);
  const own = stop && stop.index !== null ? report.cases[stop.index] : null;
  const absent = place ? `No such case: ${wanted?.title ?? location.hash}` : "This run has no case";
  element("title").textContent = own?.title ?? (stop ? `${report.groups[stop.group].cases.length} cases: ${report.groups[stop.group].cause}` : absent);
  element("remark").replaceChildren(...(stop ? remarksOn(stop, own) : []));
  element("group").hidden = stop?.index !== null;
  showDetails(own);
  const loading = showPath(own, Math.max(own?.checks.findIndex(({ path }) => path === wanted?.path) ?? 0, 0), wanted?.view ?? { ...FIRST_VIEW, mode: view.mode });
  keepInHistory();
  markCurrent(stop && linkTo(stop), stop?.group ?? null);
  refreshShown();
  const [isWhole] = await Promise.all([loading, new Promise((later) => setTimeout(later, GLANCE_MILLISECONDS))]);
  if (visit !== shown.visits) return;
  shown.isSeen = isWhole;
  refreshHeading();
}
