// Where a scene's files come from.

import { folderOf } from "#host";
import { DiptychError } from "./instance.js";
import { bytesOfView } from "./pictures.js";

/** @import { Bytes, Options, Source } from "diptych" */

/**
 * A file's name, and a way to read it and those beside it, by their paths from its folder.
 * @typedef {{ name: string, read(path: string): Promise<Uint8Array> }} Folder
 */

/**
 * @param {unknown} source
 * @returns {source is URL}
 */
const isUrl = (source) => "href" in Object(source);

/** @type {(source: Source, options?: Options) => Folder} */
export function locate(source, { name, files = {}, assetRoot } = {}) {
  if (typeof source === "string" || isUrl(source)) return folderOf(source, assetRoot);
  const own = String(name ?? /** @type {File} */ (source)?.name ?? "<bytes>").replace(/.*\//, "");
  const find = typeof files === "function" ? files : finderIn(files);
  return {
    name: own,
    async read(path) {
      const found = path === own ? source : await find(tidied(path));
      if (found === undefined) throw new Error("it is not among the files that were given");
      return bytesOf(found);
    },
  };
}

/** @type {(source: Source, assetRoot?: string) => Promise<{ name: string, bytes: Uint8Array }>} */
export async function readWhole(source, assetRoot) {
  const { name, read } = locate(source, { assetRoot });
  try {
    return { name, bytes: await read(name) };
  } catch (cause) {
    throw new DiptychError(`${name}: cannot be read: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/** @type {(files: Record<string, Bytes>) => (path: string) => Bytes | undefined} */
function finderIn(files) {
  const byPath = new Map(Object.entries(files).map(([path, bytes]) => [tidied(path), bytes]));
  return (path) => byPath.get(path);
}

/** @type {(path: string) => string} */
function tidied(path) {
  /** @type {string[]} */
  const parts = [];
  for (const part of path.split("/").filter((part) => part !== ".")) {
    if (part === ".." && (parts.at(-1) ?? "..") !== "..") parts.pop();
    else parts.push(part);
  }
  return parts.join("/");
}

/** @type {(bytes: Bytes) => Promise<Uint8Array>} */
async function bytesOf(bytes) {
  if (ArrayBuffer.isView(bytes)) return bytesOfView(bytes);
  if (bytes && "byteLength" in Object(bytes)) return new Uint8Array(/** @type {ArrayBuffer} */ (bytes));
  if (bytes && "arrayBuffer" in Object(bytes)) return new Uint8Array(await /** @type {Blob} */ (bytes).arrayBuffer());
  throw new TypeError("a file is a path, a URL, a Blob or bytes");
}
