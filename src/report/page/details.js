// What is known of a case, in words.

import { button, copyFrom, element, make } from "./dom.js";

/** The labels of the facts that are commands, and what the page calls them. @type {Record<string, string>} */
const COMMANDS = { probe: "to probe it", next: "to mend or accept" };
/** @type {[keyof Allowance, string][]} */
const BUDGET_PARTS = [["mean", "mean FLIP"], ["patch", "worst-patch FLIP"], ["outline", "moved outline"]];

/** @typedef {[label: string, content: (Node | string)[]]} Line */

/** @param {{ label: string }} fact */
export const isCommand = ({ label }) => Object.hasOwn(COMMANDS, label);

/** @param {PageCase["facts"][0]} fact @returns {Line} */
function factLine({ label, text }) {
  if (!isCommand({ label })) return [label, [text]];
  const code = make("code", {}, text);
  const control = button("Copy", () => copyFrom(control, code));
  return [COMMANDS[label], [code, control]];
}

/** @param {NonNullable<PageCase["budget"]>} budget @returns {Line[]} */
function budgetLines({ allowed, measured }) {
  return BUDGET_PARTS.map(([part, name]) => {
    const share = measured[part] && measured[part] / allowed[part];
    const meter = make("meter", { value: String(Math.min(share, 1)), low: "0.75", high: "0.999", optimum: "0", "aria-label": name });
    return ["budget", [meter, `${name} ${measured[part].toFixed(4)} of ${allowed[part]}`]];
  });
}

/** @param {PageCase | null} shown */
export function showDetails(shown) {
  element("details").replaceChildren();
  if (!shown) return;
  /** @type {Line[]} */
  const lines = [
    ...shown.facts.filter((fact) => !isCommand(fact)).map(factLine),
    ...(shown.budget ? budgetLines(shown.budget) : []),
    ...shown.facts.filter(isCommand).map(factLine),
    ...shown.values.map((value) => /** @type {Line} */ (["shader values", [make("code", {}, value)]])),
  ];
  const nodes = lines.flatMap(([label, content], at) => [
    ...(label === lines[at - 1]?.[0] ? [] : [make("dt", {}, label)]),
    make("dd", { "data-label": label }, ...content),
  ]);
  element("details").append(make("dl", {}, ...nodes));
}
