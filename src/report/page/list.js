// The list of cases and groups, and its filter.

import { decisions, statusOf } from "./decisions.js";
import { isCommand } from "./details.js";
import { element, make, setStatus } from "./dom.js";
import { linkToCase, linkToGroup } from "./links.js";

/** @type {Map<string, HTMLAnchorElement>} Each row's link, by its address. */
const rows = new Map();
/** @type {HTMLElement[]} By the index of their case. */
const rowStatuses = [];
/** @type {number | null} */
let openGroup = null;

/** @param {string} title */
const folderOf = (title) => title.slice(0, title.lastIndexOf("/") + 1);

/** @param {string} href @param {HTMLElement} status @param {string} name */
function row(href, status, name) {
  const link = make("a", { href }, status, make("span", {}, name));
  rows.set(href, link);
  return link;
}

/** @param {number} index */
function caseItem(index) {
  const { title } = report.cases[index];
  const folder = folderOf(title);
  rowStatuses[index] = make("span", { class: "status" });
  const link = row(linkToCase(title), rowStatuses[index], title.slice(folder.length));
  link.title = title;
  return make("li", {}, make("span", { class: "folder" }, folder || "./"), link);
}

const caseItems = report.cases.map((_, index) => caseItem(index));
const groupStatuses = report.groups.map(() => make("span", { class: "status" }));
const groupItems = report.groups.map(({ cause, cases }, group) => {
  if (cause === null) return caseItems[cases[0]];
  const link = row(linkToGroup(group), groupStatuses[group], `${cases.length} cases: ${cause}`);
  return make("li", {}, link, make("ul", {}, ...cases.map((index) => caseItems[index])));
});

/** A name's words are found in CamelCase too. */
const searchTexts = report.cases.map(({ title, facts }) =>
  [title, title.replace(/(?<=\p{Ll})\p{Lu}/gu, " $&"), ...facts.filter((fact) => !isCommand(fact)).map(({ text }) => text)].join(" ").normalize(),
);

/** A word must start one of the case's. @param {string} word @returns {(index: number) => boolean} */
function matcher(word) {
  if (/^failed$/i.test(word)) return (index) => report.cases[index].status !== "passed";
  const start = /^[\p{L}\p{N}]/u.test(word) ? "(?<![\\p{L}\\p{N}])" : "";
  const pattern = new RegExp(start + word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu");
  return (index) => pattern.test(`${report.cases[index].status} ${statusOf(index)} ${searchTexts[index]}`);
}

/** The test of the filter as it stands. */
function filterTest() {
  const matchers = element("filter").value.normalize().split(/\s+/).filter(Boolean).map(matcher);
  return (/** @type {number} */ index) => matchers.every((matches) => matches(index));
}

/** Those of some cases that the filter lets through. @param {number[]} cases */
export const matching = (cases) => cases.filter(filterTest());

/** Hides what the filter leaves out, and the cases of closed groups. A folder is named once over a run of its cases. */
export function refreshList() {
  const isFiltered = element("filter").value.trim() !== "";
  const passes = filterTest();
  let lastFolder = "";
  report.groups.forEach(({ cause, cases }, group) => {
    const isUnfolded = cause === null || isFiltered || group === openGroup;
    if (cause !== null) lastFolder = "";
    for (const index of cases) {
      const folder = folderOf(report.cases[index].title);
      caseItems[index].hidden = !isUnfolded || !passes(index);
      caseItems[index].firstElementChild?.toggleAttribute("hidden", folder === lastFolder);
      if (!caseItems[index].hidden) lastFolder = folder;
      setStatus(rowStatuses[index], statusOf(index));
    }
    /** @type {Set<string>} */
    const statuses = new Set(cases.map((index) => decisions[index] ?? ""));
    if (cause !== null) setStatus(groupStatuses[group], statuses.has("") ? "group" : statuses.size > 1 ? "decided" : statusOf(cases[0]));
    groupItems[group].hidden = !cases.some(passes);
  });
  element("no-match").textContent = groupItems.every((item) => item.hidden) && isFiltered ? "No case matches." : "";
}

/** @param {string | null} href That of the row. @param {number | null} group */
export function markCurrent(href, group) {
  openGroup = group;
  refreshList();
  rows.forEach((link, own) => link.setAttribute("aria-current", String(own === href)));
  rows.get(href ?? "")?.scrollIntoView({ block: "nearest" });
}

element("cases").append(...groupItems);
