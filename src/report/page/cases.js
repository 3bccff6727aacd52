// The list of cases, its filter and the keyboard. Users' text only ever becomes text nodes.

const shown = { index: -1, check: 0, request: 0 };

function textNode(tag, textContent, data = {}) {
  const node = Object.assign(document.createElement(tag), { textContent });
  Object.assign(node.dataset, data);
  return node;
}

const rows = report.cases.map(({ title, status }, index) =>
  Object.assign(textNode("li", title, { status }), { title, onclick: () => showCase(index) }),
);

async function showCheck(index) {
  const [{ checks, worst }, request] = [report.cases[shown.index], ++shown.request];
  const check = checks[(shown.check = index % checks.length)];
  element("viewer").hidden = !check;
  element("viewer").dataset.ready = String(!check);
  element("paths").replaceChildren(...checks.map(({ path }, other) => button(path.toUpperCase(), () => showCheck(other))));
  element("paths").children[shown.check]?.setAttribute("aria-pressed", "true");
  element("readout").textContent = "";
  view({ pictures: {} });
  if (!check) return;
  const loaded = await Promise.all(Object.keys(LABELS).map(async (name) => [name, await loadPicture(check[name])]));
  if (request !== shown.request) return;
  view({ pictures: Object.fromEntries(loaded), marked: worst ?? check.comparison?.worst });
  element("viewer").dataset.ready = "true";
}

function showCase(index) {
  if (!rows[index]) return;
  rows[shown.index]?.removeAttribute("aria-current");
  rows[(shown.index = index)].setAttribute("aria-current", "true");
  rows[index].scrollIntoView({ block: "nearest" });
  const { title, facts, warnings, shows_truth } = report.cases[index];
  [LABELS.expected, LABELS.actual] = shows_truth ? ["truth", "rasterizer"] : ["golden", "actual"];
  const lines = [...facts, ...warnings.map((text) => ({ label: "warning", text }))];
  element("title").textContent = title;
  element("facts").replaceChildren(
    ...lines.flatMap(({ label, text }, at) => [textNode("dt", label === lines[at - 1]?.label ? "" : label), textNode("dd", text, { label })]),
  );
  history.replaceState(null, "", `#${encodeURIComponent(title)}`);
  viewer.zoom = null;
  showCheck(0);
}

function step(direction) {
  let index = shown.index + direction;
  while (rows[index]?.hidden) index += direction;
  showCase(index);
}

function filter() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  report.cases.forEach(({ title, status, facts }, index) => {
    const text = [title, status, ...facts.map((fact) => fact.text)].join(" ").toLowerCase();
    rows[index].hidden = !words.every((word) => text.includes(word));
  });
  if (rows[shown.index]?.hidden) showCase(rows.findIndex((row) => !row.hidden));
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  p: () => showCheck(shown.check + 1),
  w: showWorst,
  0: () => view({ zoom: null }),
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  "/": () => element("filter").focus(),
  ArrowLeft: () => pan([-64, 0]),
  ArrowRight: () => pan([64, 0]),
  ArrowUp: () => (viewer.zoom === null ? step(-1) : pan([0, -64])),
  ArrowDown: () => (viewer.zoom === null ? step(1) : pan([0, 64])),
  ...Object.fromEntries(MODES.map((_, mode) => [mode + 1, () => view({ mode })])),
};

addEventListener("keydown", (event) => {
  const slides = event.target === element("slider") && event.key.startsWith("Arrow");
  if (event.target === element("filter")) {
    if (["Enter", "Escape"].includes(event.key)) element("filter").blur();
  } else if (KEYS[event.key] && !slides && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

const linkedCase = () => report.cases.findIndex(({ title }) => `#${encodeURIComponent(title)}` === location.hash);
addEventListener("hashchange", () => showCase(linkedCase()));
document.title = `Diptych: ${report.totals}`;
element("totals").textContent = report.totals;
element("coverage").textContent = report.coverage;
element("filter").oninput = filter;
element("viewer").hidden = true;
rows.forEach((row) => element("cases").append(row));
showCase(Math.max(linkedCase(), 0));
