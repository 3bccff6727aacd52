// Node's files. As in the native program, a model or a link cannot reach whatever else is on the machine.

import { existsSync, readFileSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** @import { Folder } from "./sources.js" */

/** What marks the top folder of a checkout. These hold credentials, so nothing is read from them. */
const REPOSITORIES = [".git", ".hg", ".jj", ".svn"];

/** @type {WebAssembly.Module | undefined} */
let module;

export function compiled() {
  return (module ??= new WebAssembly.Module(readFileSync(fileURLToPath(new URL("diptych.wasm", import.meta.url).href))));
}

/** @type {(place: string | URL) => string} */
export const pathOf = (place) => (typeof place === "string" ? place : fileURLToPath(place.href));

/** @type {(source: string | URL, assetRoot?: string) => Folder} */
export function folderOf(source, assetRoot) {
  const file = resolve(pathOf(source));
  return {
    name: basename(file),
    async read(path) {
      const folder = await realpath(dirname(file));
      const roots = assetRoot === undefined ? await defaultRoots(folder) : [await realpath(assetRoot)];
      const real = await realSoFar(resolve(folder, path));
      if (!roots.some((root) => isWithin(real, root))) {
        throw new Error("it leads outside the asset root (the checkout, or the input's folder); `assetRoot` sets another");
      }
      if (!(await stat(real)).isFile()) throw new Error("it is not a regular file");
      return readFile(real);
    },
  };
}

/** @type {(folder: string) => Promise<string[]>} */
async function defaultRoots(folder) {
  for (let above = folder; ; above = dirname(above)) {
    if (REPOSITORIES.some((name) => existsSync(join(above, name)))) return [above];
    if (above === dirname(above)) return [folder, await realpath(".")];
  }
}

/**
 * The file need not exist, so that a refusal says nothing of what lies outside.
 * @type {(path: string) => Promise<string>}
 */
function realSoFar(path) {
  return realpath(path).catch(async () => (path === dirname(path) ? path : join(await realSoFar(dirname(path)), basename(path))));
}

/** @type {(path: string, root: string) => boolean} */
function isWithin(path, root) {
  const way = relative(root, path);
  return !isAbsolute(way) && !way.split(sep).some((part) => part === ".." || REPOSITORIES.includes(part));
}
