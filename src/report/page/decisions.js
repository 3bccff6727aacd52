// What the reviewer has decided. A page that `review --open` serves carries that out; any other makes a command of it.

const STORAGE_KEY = `diptych ${report.id}`;

/** @returns {Record<number, Decision>} */
function remembered() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
  } catch {
    // A sandboxed page has no storage, but Firefox keeps its state in the history, and Chromium its window's name.
    const kept = [window.name, history.state].find((text) => text?.startsWith(STORAGE_KEY));
    return kept ? JSON.parse(kept.slice(STORAGE_KEY.length)) : {};
  }
}

/** Each entry of the history has its own state. */
export function keepInHistory() {
  if (window.name.startsWith(STORAGE_KEY)) history.replaceState(window.name, "");
}

function remember() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(decisions));
  } catch {
    window.name = STORAGE_KEY + JSON.stringify(decisions);
    keepInHistory();
  }
}

/** By the index of the case. */
export let decisions = report.served ?? remembered();

/** Another tab may have decided something. */
export function recall() {
  decisions = report.served ?? remembered();
}

/** @param {number} index */
export const statusOf = (index) => decisions[index] ?? report.cases[index].status;

/** @param {number} index */
export const isOpen = (index) => report.cases[index].is_acceptable && !decisions[index];

/** @param {string} route @param {unknown} request */
export async function askServer(route, request) {
  const response = await fetch(route, { method: "POST", body: JSON.stringify(request) }).catch(() => null);
  if (!response) throw new Error("`diptych review --open` has ended.");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Fails with the reasons of any cases that the server refuses.
 * @param {number[]} cases
 * @param {Decision | null} decision Null takes one back.
 */
export async function decide(cases, decision) {
  if (!report.served) {
    recall();
    cases.forEach((index) => (decision ? (decisions[index] = decision) : delete decisions[index]));
    return remember();
  }
  /** @type {{ decided: Record<number, Decision>, refusals: string[] }} */
  const { decided, refusals } = await askServer("decide", { cases, decision });
  Object.assign(decisions, decided);
  if (refusals.length) throw new Error(refusals.join("\n"));
}

/** @param {Decision} decision */
export const casesWith = (decision) => Object.keys(decisions).map(Number).filter((index) => decisions[index] === decision);

/** As in `0-3,7`. @param {number[]} rising */
function ranges(rising) {
  const firsts = rising.filter((index, at) => rising[at - 1] !== index - 1);
  const lasts = rising.filter((index, at) => rising[at + 1] !== index + 1);
  return firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`)).join(",");
}

/** @param {string} text */
function shellWord(text) {
  if (/^[\w./:@+=][\w./:@+=-]*$/.test(text)) return text;
  const path = text.startsWith("-") ? `./${text}` : text;
  // Windows' shell has only double quotes, which are safe in any shell around these characters.
  return /^[\p{L}\p{N} _./:@+=()-]*$/u.test(path) ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

/** Where the page lies on this machine, or else where a run's reports do. */
export function ownFolder() {
  if (location.protocol !== "file:") return "diptych-out";
  return decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "").replace(/^\/(?=\w:)/, "");
}

/** It is empty until something has been decided. @param {string} folder */
export function commandFor(folder) {
  const lists = { accept: casesWith("accepted"), reject: casesWith("rejected") };
  const flags = Object.entries(lists).flatMap(([flag, cases]) => (cases.length ? [`--${flag} ${ranges(cases)}`] : []));
  return flags.length ? `diptych review ${shellWord(folder || ".")} --run ${report.id} ${flags.join(" ")}` : "";
}
