// Works the report's page as a user would, and logs what it showed.

const byId = (id) => document.getElementById(id);
const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
const shot = () => byId("canvas").toDataURL();

async function settled() {
  while (byId("viewer").dataset.ready !== "true") await pause();
}

async function press(key) {
  dispatchEvent(new KeyboardEvent("keydown", { key }));
  await settled();
}

function type(id, value) {
  Object.assign(byId(id), { value }).dispatchEvent(new Event("input"));
}

async function everyWay() {
  const [titles, views] = [[], new Set()];
  for (const key of "0jk") titles.push((await press(key), byId("title").textContent));
  for (const key of "14532") views.add((await press(key), shot()));
  type("slider", 0.1);
  views.add(shot());
  await press("3");
  const first = shot();
  while (shot() === first) await pause();
  views.add(first).add(shot());
  await press("w");
  const [facts, readout] = [byId("facts").textContent, byId("readout").textContent];
  type("filter", "<b>");
  const count = (selector) => document.querySelectorAll(selector).length;
  const requests = performance.getEntriesByType("resource").length;
  return { titles, facts, readout, requests, distinctViews: views.size, bold: count("b"), filtered: count("li:not([hidden])") };
}

async function lastCase() {
  type("filter", "@999");
  await settled();
  return { rows: byId("cases").children.length, title: byId("title").textContent, width: viewer.pictures.actual.width };
}

function conclude(check) {
  const log = (result) => console.log(`@@${JSON.stringify(result)}@@`);
  settled().then(check).then(log, (error) => log(String(error)));
}
