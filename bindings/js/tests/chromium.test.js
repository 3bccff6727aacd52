import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import test from "node:test";

import { render } from "diptych";

import { CASES, folderWith, SUITE } from "./suite.js";

const { hosted, inEachBrowser, PHONE } = await import(join(process.env.CHECKOUT, "tests/browser/driver.mjs"));

const site = folderWith({});
const links = { demo: join(process.env.CHECKOUT, "dist/demo"), package: resolve("node_modules/diptych"), suite: SUITE };
Object.entries(links).forEach(([name, target]) => symlinkSync(target, join(site, name)));
const demo = new URL("demo/index.html", await hosted(site, "connect-src 'self'")).href;
const inChromium = (check) => inEachBrowser(check, ["chromium"]);

test("every golden scene has its golden's bytes", () =>
  inChromium(async (tab) => {
    await tab.open(demo);
    for (const each of CASES) {
      const found = await tab.page.evaluate(
        async ({ scene, options, isPq, golden }) => {
          const { compare, load } = await import("/package/browser.js");
          const loaded = await load(`/suite/${scene}`, options);
          const picture = isPq ? loaded.renderHdr() : loaded.render();
          loaded.free();
          return compare(`/suite/${golden}`, picture);
        },
        each,
      );
      assert.ok(found.pixels > 0 && found.differing === 0, `${each.golden}: ${found.reasons}`);
    }
  }));

test("the page draws what is dropped on it", () =>
  inChromium(async (tab) => {
    const drop = (names) =>
      tab.page.evaluate(async (names) => {
        const dataTransfer = new DataTransfer();
        for (const name of names) dataTransfer.items.add(new File([await (await fetch(`/suite/assets/${name}`)).blob()], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      }, names);
    const hash = (data) => data.reduce((sum, value) => (Math.imul(sum, 31) + value) | 0, 0);
    const showsAsNodeDraws = async (settings) => {
      const { data } = await render(join(SUITE, "assets/still_life.gltf"), { size: [800, 500], settings });
      const shown = `(${hash})(document.querySelector("canvas").getContext("2d").getImageData(0, 0, 800, 500).data)`;
      await tab.until(() => tab.page.evaluate(shown), new RegExp(`^${hash(data)}$`));
    };

    await tab.open(demo);
    await drop(["still_life.gltf"]);
    await tab.shows("#status", /still_life\.gltf: .*not among the files/);
    const textures = readFileSync(join(SUITE, "assets/still_life.gltf"), "utf8").match(/\w+\.png/g);
    await drop([...textures, "still_life.gltf"]);
    await tab.shows("#status", /Drawn in/);
    await showsAsNodeDraws({});
    await tab.inspect("demo");

    await tab.page.focus("#azimuth");
    await tab.press("End");
    await showsAsNodeDraws({ "camera.azimuth": 180 });
    await tab.page.setViewport(PHONE);
    await tab.inspect("demo-phone");
  }));
