// Node's files.

import { readFileSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { admitted } from "./asset-root.js";

/** @import { Folder } from "./sources.js" */

/** @type {WebAssembly.Module | undefined} */
let module;

export function compiled() {
  return (module ??= new WebAssembly.Module(readFileSync(pathOf(new URL("diptych.wasm", import.meta.url)))));
}

/** @type {(place: string | URL) => string} */
export const pathOf = (place) => (typeof place === "string" && !place.startsWith("file://") ? place : fileURLToPath(String(place)));

/** @type {(source: string | URL, assetRoot?: string) => Folder} */
export function folderOf(source, assetRoot) {
  const file = resolve(pathOf(source));
  const folder = dirname(file);
  return {
    name: basename(file),
    async read(path) {
      const real = admitted(resolve(folder, path), folder, assetRoot);
      if (!(await stat(real)).isFile()) throw new Error("it is not a regular file");
      return readFile(real);
    },
  };
}
