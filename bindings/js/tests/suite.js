// What the tests share. They run in a project of their own, which has installed the packages.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const SUITE = join(process.env.CHECKOUT, "tests/suite");
export const BALL = "image.size = [32, 24]\nlight = [{ intensity = 2 }]\n[[object]]\nshape = 'sphere'\n";

export const CASES = readdirSync(join(SUITE, "goldens")).map((name) => {
  const [stem, variant] = name.replace(/\.png$/, "").split("@");
  // A golden stores a camera that was fitted, and holds any HDR picture as PQ.
  const file = readFileSync(join(SUITE, "goldens", name), "latin1");
  const [position, target] = JSON.parse(file.match(/"camera":(\[\[.*?\]\])/)?.[1] ?? "[]");
  const isPq = file.includes("cICP");
  const settings = { "camera.position": position, "camera.target": target, "image.display": isPq ? "pq" : undefined };
  return { scene: `${stem}.scene.toml`, options: { variant, settings }, isPq, golden: `goldens/${name}` };
});

/** A new checkout with these files. */
export function folderWith(files) {
  const folder = resolve(mkdtempSync("case-"));
  for (const [name, content] of Object.entries({ ".git/config": "", ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs a command that the project has installed. */
export function npx(folder, words, env = {}) {
  const { status, stdout, stderr } = spawnSync("npx", ["--no", "--", ...words], { cwd: folder, env: { ...process.env, ...env }, encoding: "utf8" });
  return { status, output: stdout + stderr };
}
