// Matchers for Vitest and Jest. They are synchronous, so that a forgotten `await` cannot pass a test.

import { spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";

import { admitted } from "./asset-root.js";
import { binaryPath } from "./binary.js";
import { DiptychError, Instance } from "./instance.js";
import { pathOf } from "./node-host.js";
import { checkTolerance, comparison, toWasm } from "./pictures.js";

/** @import { Picture } from "diptych" */
/** @import { GoldenOptions, MatcherResult } from "../types/matchers.js" */

/**
 * What either framework tells a matcher.
 * @typedef {{ isNot?: boolean, testPath?: string, snapshotState?: { _updateSnapshot?: string } }} Context
 */

const ADVICE = "look at it, and run the test with -u or DIPTYCH_BLESS=1 to accept it";
const OWNED = "it is a case's golden, so only `diptych bless` replaces it";
const TAKEN = "another picture matches that golden; give each its own";
/** How the chunk that holds a golden's record starts. */
const RECORD = "iTXtdiptych\0";

/** The goldens that pictures have matched. Blessing another picture into one would make that pass untrue. */
const matched = new Set();

/** @type {(context: Context) => boolean} */
const isBlessing = (context) => process.env.DIPTYCH_BLESS === "1" || context.snapshotState?._updateSnapshot === "all";

/** @type {(failure?: string) => MatcherResult} */
const resultOf = (failure) => ({ pass: failure === undefined, message: () => failure ?? "" });

/**
 * A path of the test's, from the working folder.
 * @type {(context: Context, place: string | URL) => string}
 */
function fromTest(context, place) {
  // A golden that is missing or broken would pass.
  if (context.isNot) throw new DiptychError("a golden's matcher cannot follow `.not`; use `compare`");
  return relative(".", resolve(dirname(context.testPath ?? "."), pathOf(place))) || ".";
}

const outputFolder = () => process.env.DIPTYCH_OUT || "diptych-out";

/** The hash of all evidence that has been written. No other file is replaced or removed. */
const ledger = () => join(outputFolder(), ".diptych-evidence");

/** @type {(bytes: Uint8Array) => string} */
const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** @type {(path: string) => void} */
function removeEvidence(path) {
  if (existsSync(path) && existsSync(ledger()) && readFileSync(ledger()).includes(hashOf(readFileSync(path)))) rmSync(path);
}

/** @type {(path: string, bytes: Uint8Array) => void} */
function writeEvidence(path, bytes) {
  if (existsSync(path)) throw new DiptychError(`${path}: Diptych did not write it; remove it, or choose another output folder`);
  mkdirSync(outputFolder(), { recursive: true });
  appendFileSync(ledger(), `${hashOf(bytes)}\n`);
  writeAtomically(path, bytes);
}

/**
 * Where the evidence about a path goes.
 * @type {(path: string) => string}
 */
function inOutput(path) {
  return join(outputFolder(), ...path.split(sep).filter((part) => !/^\.\.$|:$/.test(part)));
}

/** @type {(path: string, bytes: Uint8Array) => void} */
function writeAtomically(path, bytes) {
  const temporary = join(dirname(path), `.diptych-${randomUUID()}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, bytes);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/**
 * @this {Context}
 * @param {Picture} received
 * @param {string | URL} place
 * @param {GoldenOptions} options
 */
function toMatchGolden(received, place, options = {}) {
  const golden = fromTest(this, place ?? "");
  const [, stem, extension] = golden.match(/^(.*)\.(png|exr)$/i) ?? [];
  if (!extension) throw new DiptychError("`toMatchGolden` takes the path of a .png or an .exr");
  const { tolerance = "exact", ...unknown } = options;
  if (Object.keys(unknown).length > 0) throw new TypeError("the only option is { tolerance }");
  checkTolerance(tolerance);
  const real = admitted(golden, dirname(this.testPath ?? "."), process.env.DIPTYCH_ASSET_ROOT || undefined);
  const stored = existsSync(real) ? readFileSync(real) : undefined;
  const evidence = { actual: `${inOutput(stem)}.actual.${extension}`, difference: `${inOutput(stem)}.diff.png` };
  Object.values(evidence).forEach(removeEvidence);

  const instance = Instance.startedNow();
  return instance.call(golden, (own) => {
    const actual = own(toWasm(instance, received));
    const expected = own(stored && instance.wasm.Picture.decode(golden, stored));
    const [was, is] = [expected, actual].map((picture) => picture && describe(picture.shape()));
    const found = expected && was === is ? comparison(expected, actual, tolerance) : undefined;
    const obstacle = stored?.includes(RECORD) ? OWNED : matched.has(real) ? TAKEN : undefined;
    if (found?.pass || (isBlessing(this) && !obstacle)) {
      if (!found?.pass) writeAtomically(golden, actual.encode(golden));
      matched.add(real);
      return resultOf();
    }

    const cause = found?.reasons.join("; ") ?? `it is ${was}, and the picture is ${is}`;
    const lines = [expected ? `against ${golden}, ${cause}` : `there is no golden at ${golden}`, `  actual: ${evidence.actual}`];
    writeEvidence(evidence.actual, actual.encode(golden));
    const difference = own(expected?.difference(actual));
    if (difference) {
      writeEvidence(evidence.difference, difference.encode(evidence.difference));
      lines.push(`  difference: ${evidence.difference}`);
    }
    return resultOf([...lines, `next: ${obstacle ?? ADVICE}`].join("\n"));
  });
}

/** @type {(shape: Uint32Array) => string} */
const describe = ([width, height, channelBytes]) => `${width}x${height} in ${8 * channelBytes} bits`;

/**
 * @this {Context}
 * @param {string | URL} received
 */
function toMatchItsGoldens(received) {
  const path = fromTest(this, received);
  const root = process.env.DIPTYCH_ASSET_ROOT ? ["--asset-root", process.env.DIPTYCH_ASSET_ROOT] : [];
  // Test files run side by side, so each path has a report of its own.
  const commands = [...(isBlessing(this) ? [["bless"]] : []), ["test", "--backend", "cpu", "--out", join(inOutput(path), "report")]];
  for (const command of commands) {
    const { status, stderr, error } = spawnSync(binaryPath(), [...command, ...root, "--", path], { maxBuffer: Infinity });
    if (error) throw error;
    if (status !== 0) return resultOf(String(stderr));
  }
  return resultOf();
}

export const matchers = { toMatchGolden, toMatchItsGoldens };
