// Chromium and Firefox, and what a check does with a page in them.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const require = createRequire(new URL("../../.ci/package.json", import.meta.url));
const puppeteer = require("puppeteer-core");
const axe = require("axe-core");

export const LAPTOP = { width: 1366, height: 650 };
export const PHONE = { width: 390, height: 800 };
const BROWSERS = {
  chromium: {
    executablePath: "/usr/bin/chromium",
    args: ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  },
  firefox: { browser: "firefox", executablePath: "/usr/bin/firefox-esr" },
};

export const fileUrl = (path) => pathToFileURL(resolve(path)).href;

/** Serves a folder as a CI host does. The server ends with the process. */
export async function hosted(folder, policy) {
  const types = { html: "text/html", js: "text/javascript", png: "image/png" };
  const server = createServer(async ({ url }, response) => {
    const bytes = await readFile(`${folder}${decodeURIComponent(url)}`).catch(() => null);
    const type = types[url.split(".").pop()] ?? "text/plain";
    response.writeHead(bytes ? 200 : 404, { "Content-Type": type, "Content-Security-Policy": policy }).end(bytes ?? "");
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());
  return `http://127.0.0.1:${server.address().port}/index.html`;
}

class Tab {
  constructor(page, browser) {
    Object.assign(this, { page, browser });
  }

  async open(url, size = LAPTOP) {
    await this.page.goto("about:blank");
    await this.page.setViewport(size);
    await this.page.goto(url);
  }

  /** Waits until what is visible of the elements matches, and returns that. */
  async shows(selector, pattern) {
    const visible = (nodes) => nodes.filter((node) => node.checkVisibility()).map((node) => node.value || node.innerText).join("|");
    return this.until(() => this.page.$$eval(selector, visible), pattern);
  }

  async until(read, pattern) {
    let text;
    for (let tries = 0; tries < 400 && !pattern.test((text = String(await read()))); tries++) {
      await new Promise((later) => setTimeout(later, 50));
    }
    assert.match(text, pattern);
    return text;
  }

  /** Waits for a case and its pictures. */
  async isAt(title, pictures = /./) {
    await this.shows("#title", title);
    await this.until(() => this.page.$eval("#viewer", (node) => node.dataset.ready), /true/);
    await this.until(() => this.page.$eval("#canvas", (node) => node.getAttribute("aria-label")), pictures);
  }

  async goTo(title, pictures) {
    await this.page.evaluate((hash) => (location.hash = hash), title);
    await this.isAt(new RegExp(`^${title}$`), pictures);
  }

  /** By a key, or else by the Accept button, once the page allows it. */
  async decide(key) {
    await this.shows("#accept:enabled", /./);
    await (key ? this.press(key) : this.page.click("#accept"));
  }

  hash = () => this.page.evaluate(() => location.hash);
  press = (key) => this.page.keyboard.press(key);
  pixels = () => this.page.$eval("#canvas", (canvas) => canvas.toDataURL());

  /** Checks accessibility and that nothing sticks out. With SCREENSHOTS set to a folder, it keeps a picture too. */
  async inspect(name) {
    if (process.env.SCREENSHOTS) await this.page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.${this.browser}.png` });
    await this.page.evaluate(axe.source);
    const faults = await this.page.evaluate(async () =>
      (await window.axe.run()).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    );
    assert.deepEqual(faults, []);
    assert.ok(await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
  }

  isInSight(selector) {
    return this.page.$eval(selector, (node) => {
      const { top, right, bottom, width } = node.getBoundingClientRect();
      return width > 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    });
  }
}

/** Runs a check in each browser. An error in a page's script fails it. */
export async function inEachBrowser(check, names = Object.keys(BROWSERS)) {
  for (const name of names) {
    const browser = await puppeteer.launch(BROWSERS[name]);
    try {
      const page = await browser.newPage();
      const errors = [];
      page.on("pageerror", ({ message }) => errors.push(message));
      await check(new Tab(page, name));
      assert.deepEqual(errors.filter((message) => !/Content-Security-Policy/.test(message)), []);
    } catch (error) {
      throw new Error(`in ${name}`, { cause: error });
    } finally {
      await browser.close();
    }
  }
}
