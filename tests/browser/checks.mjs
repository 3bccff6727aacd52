// What a reviewer does with the page. `end_to_end/page.rs` makes each run, and names a check and its arguments.

import assert from "node:assert/strict";
import { copyFile, mkdir } from "node:fs/promises";

import { PHONE, fileUrl, hosted, inEachBrowser } from "./driver.mjs";

const PAGE = fileUrl("diptych-out/index.html");
const HERO = "assets/characters/heroes/knight_in_heavy_armour.scene.toml";
/** Jenkins' default, and that of hosts which run scripts without an origin or a network. */
const NO_SCRIPTS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'";
const SANDBOXED = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
const NAMES = "#cases a span:last-child";

async function viewing(tab, worst) {
  await tab.open(`${PAGE}#${HERO}@night`);
  await tab.isAt(/heroes\/knight_in_heavy_armour.scene.toml@night$/, /^golden 160×120; actual 160×120$/);
  await tab.goTo("two.scene.toml");
  await tab.shows("#status", /^failed$/);
  await tab.inspect("laptop");
  const views = new Set();
  for (const key of "1245") views.add(await tab.press(key).then(tab.pixels));
  assert.equal(views.size, 4);
  await tab.shows("#legend", /FLIP 0.*0\.5/);
  await tab.press("2");
  await tab.page.click("#worst");
  assert.equal((await tab.shows("#readout span", /change/)).split("|change")[0], worst);
  await tab.until(tab.hash, /view=slider&zoom=72/);
  const zoomed = await tab.pixels();
  await tab.inspect("worst");
  await tab.page.reload();
  await tab.isAt(/^two/);
  assert.ok((await tab.pixels()) === zoomed, "a reload lost the view");
  await tab.page.evaluate(() => history.back());
  await tab.isAt(/@night$/);
}

async function kindsOfCase(tab) {
  await tab.goTo("new.scene.toml", /^actual 160×120$/);
  await tab.shows("#modes button:enabled, #worst:enabled", /^$/);
  await tab.goTo("resized.scene.toml", /^golden 160×120; actual 120×160$/);
  await tab.shows("#modes button:disabled", /^Difference\|Heat map$/);
  await tab.inspect("resized");
  await tab.goTo("hdr.scene.toml", /HDR/);
  await tab.press("w");
  await tab.shows("#readout", /golden: R \d{4,5}/);
  await tab.inspect("hdr");
  await tab.goTo("old.scene.toml");
  await tab.shows("#status, #details", /^outdated\|[^]*bless --upgrade/);
  await tab.inspect("outdated");
  await tab.goTo("rings.wgsl");
  await tab.shows("#details", /cpu test_dark[^]*passes[^]*shader values[^]*rings.wgsl:\d+: radius = 0\.\d+/);
  await tab.inspect("shader");
  await tab.goTo("m.gltf");
  await tab.shows("#details", /material `<b>&"<\/script>`: roughness 0.4 → 1[^]*mean FLIP 0\.\d+ of 0\.0001/);
  assert.equal(await tab.page.$("b"), null);
  await tab.press("6");
  await tab.isAt(/^m/, /golden.*truth.*actual/);
  await tab.inspect("truth");
  await tab.page.evaluate(() => (location.hash = "absent"));
  await tab.shows("#title", /^No such case: absent$/);
}

async function filtering(tab) {
  const all = await tab.shows(NAMES, /knight_in_heavy_armour.scene.toml@night/);
  for (const [text, found] of [["failed", /^(?!.*fine).*new\.scene/], ["red", /^$/], ["armour night", /^knight[^|]*$/]]) {
    await tab.press("/");
    await tab.page.keyboard.type(text);
    await tab.shows(NAMES, found);
    await tab.shows("#no-match", text === "red" ? /No case matches/ : /^$/);
    await tab.press("Escape");
    assert.equal(await tab.shows(NAMES, /fine/), all);
  }
  await tab.page.focus("#filter");
  for (let stop = 0; stop < 2 && !(await tab.page.$("#cases a:focus")); stop++) await tab.press("Tab");
  await tab.press("Enter");
  await tab.isAt(/^new.scene.toml$/);
}

async function onAPhone(tab) {
  await tab.open(`${PAGE}#two.scene.toml`, { ...PHONE, hasTouch: tab.browser === "chromium" });
  await tab.isAt(/^two/);
  assert.ok((await tab.page.$eval("#canvas", (canvas) => canvas.clientWidth)) > 0.85 * PHONE.width);
  await tab.inspect("phone");
  assert.ok((await tab.isInSight("#accept")) && (await tab.isInSight("#copy")));
  await tab.page.click("#zoom-in");
  const zoom = async () => Number(/zoom=([\d.]+)/.exec(await tab.hash())?.[1]);
  const before = await tab.until(zoom, /^\d/);
  // Firefox's driver has no touch screen.
  if (tab.browser === "chromium") {
    const { y } = await tab.page.$eval("#canvas", (canvas) => canvas.getBoundingClientRect().toJSON());
    const fingers = [await tab.page.touchscreen.touchStart(100, y + 60), await tab.page.touchscreen.touchStart(200, y + 60)];
    await fingers[1].move(300, y + 60);
    await tab.until(async () => ((await zoom()) / before).toFixed(1), /^2\.0$/);
    for (const finger of fingers) await finger.end();
  }
  await tab.page.click("#menu");
  await tab.shows(NAMES, /knight_in_heavy_armour/);
  await tab.inspect("phone-list");
}

/** Accepts one case and rejects another, and returns the command. */
async function deciding(tab, url) {
  await tab.open(`${url}#old.scene.toml`);
  await tab.isAt(/^old/);
  await tab.shows("#tally", /^0 accepted, 0 rejected/);
  await tab.decide("r");
  await tab.goTo("hdr.scene.toml");
  await tab.decide("a");
  await tab.isAt(/^m.gltf$/);
  await tab.press("u");
  await tab.isAt(/^hdr/);
  await tab.goTo("rings.wgsl");
  await tab.decide();
  // The second half of a double click.
  await tab.isAt(/^two/);
  await tab.shows("#accept:enabled", /./);
  await tab.page.$eval("#accept", (control) => control.dispatchEvent(new MouseEvent("click", { detail: 2 })));
  await tab.page.reload();
  await tab.shows("#tally", /^1 accepted, 1 rejected/);
  assert.ok((await tab.isInSight("#command")) && (await tab.isInSight("#copy")));
  await tab.page.click("#copy");
  await tab.shows("#copy", /Copied|Selected/);
  return tab.shows("#command", /^diptych review .* --accept \d+ --reject \d+$/);
}

const CHECKS = {
  /** Prints each browser's command. `other` is a run that differs only in one picture. */
  async review(tab, worst, other) {
    await viewing(tab, worst);
    await kindsOfCase(tab);
    await filtering(tab);
    await onAPhone(tab);
    console.log(await deciding(tab, PAGE));
    const second = await tab.page.browser().newPage();
    await second.goto(PAGE);
    await second.evaluate(() => localStorage.clear());
    await tab.shows("#tally", /^0 accepted/);
    await second.close();
    await deciding(tab, PAGE);
    await tab.open(fileUrl(other));
    await tab.shows("#tally", /^0 accepted, 0 rejected/);
    await deciding(tab, await hosted("diptych-out", SANDBOXED));

    await tab.open(await hosted("diptych-out", NO_SCRIPTS));
    await tab.shows("#plain h2, #app", /^MISSING new.scene.toml\|.*FAILED two.scene.toml/);
    await tab.until(() => tab.page.$eval("#plain img", (image) => image.naturalWidth), /^160$/);
    assert.equal(await tab.page.$("b"), null);
  },

  async thousand(tab) {
    await tab.open(PAGE);
    await tab.shows("#title", /^1000 cases: /);
    await tab.shows("#sheet canvas[data-ready] + figcaption", /FLIP/);
    const amounts = (await tab.shows("#sheet small", /./)).match(/\d\.\d+/g).map(Number);
    assert.deepEqual([amounts.length, amounts], [1000, amounts.toSorted((a, b) => b - a)]);
    assert.ok(amounts[0] > amounts[999]);
    await tab.page.type("#filter", "@99");
    await tab.shows("#accept", /^Accept 10$/);
    await tab.inspect("group");
    await tab.press("Escape");
    await tab.goTo("a.scene.toml@999", /^golden 80×80; actual 80×80$/);
    await tab.decide("r");
    await tab.press("g");
    await tab.shows("#accept", /^Accept 999$/);
    await tab.decide("a");
    console.log(await tab.shows("#command", /--accept 0-998 --reject 999$/));

    await mkdir("alone", { recursive: true });
    await copyFile("diptych-out/index.html", "alone/index.html");
    await tab.open(`${fileUrl("alone/index.html")}#a.scene.toml@999`);
    await tab.shows("#absence", /files are missing/);
    await tab.page.evaluate(() => localStorage.clear());
    await tab.page.reload();
    await tab.shows("#absence, #accept:enabled", /^This report's files are missing[^|]*$/);
  },

  async gpu(tab) {
    await tab.open(PAGE);
    await tab.isAt(/^a.scene.toml$/, /golden.*actual/);
    await tab.shows("#details", /the GPU disagrees while the CPU matches/);
    await tab.shows("#remark, #accept:enabled", /^It cannot be accepted: only a picture from the CPU path[^|]*$/);
    await tab.inspect("gpu");
  },

  /** Chromium accepts the first case, and then Firefox sees that, rejects the second and finishes. */
  async served(tab, url) {
    await tab.open(url);
    await tab.isAt(/^0.scene.toml$/, /golden.*actual/);
    if (tab.browser === "chromium") {
      await tab.decide();
      await tab.isAt(/^1.scene.toml$/);
      await tab.goTo("2.scene.toml");
      await tab.decide("a");
      await tab.shows("#remark", /this checkout is not the one that was drawn/);
      return tab.inspect("served");
    }
    await tab.shows("#status, #accept:enabled", /^accepted$/);
    await tab.goTo("1.scene.toml");
    await tab.decide("r");
    await tab.shows("#tally", /^1 accepted, 1 rejected, 1 left$/);
    await tab.goTo("1.scene.toml", /golden.*actual/);
    await tab.page.click("#finish");
    await tab.shows("#finish", /Finished/);
  },
};

const [check, ...words] = process.argv.slice(2);
await inEachBrowser((tab) => CHECKS[check](tab, ...words));
