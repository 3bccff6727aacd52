// What Node may read, so that a model or a link cannot reach whatever else is on the machine.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** What marks the top folder of a checkout. These hold credentials, so nothing is read from them. */
const REPOSITORIES = [".git", ".hg", ".jj", ".svn"];

/**
 * Where a file really lies. Throws unless that is within the asset root of an input in `folder`.
 * @type {(file: string, folder: string, assetRoot?: string) => string}
 */
export function admitted(file, folder, assetRoot) {
  const checkout = checkoutOf(resolve(folder));
  const roots = assetRoot !== undefined ? [assetRoot] : checkout ? [checkout] : [folder, "."];
  const real = realSoFar(resolve(file));
  if (roots.some((root) => isWithin(real, realSoFar(resolve(root))))) return real;
  throw new Error("it leads outside the asset root (the checkout, or the input's folder); `assetRoot` sets another");
}

/**
 * By the folder's spelling, so that a link cannot choose its own root. A submodule is part of the checkout around it.
 * @type {(folder: string) => string | undefined}
 */
function checkoutOf(folder) {
  const pointer = join(folder, ".git");
  const isPointer = existsSync(pointer) && statSync(pointer).isFile();
  const isSubmodule = isPointer && /^gitdir: \.\..*\/modules\//.test(readFileSync(pointer, "utf8"));
  if (!isSubmodule && REPOSITORIES.some((name) => existsSync(join(folder, name)))) return folder;
  return folder === dirname(folder) ? undefined : checkoutOf(dirname(folder));
}

/**
 * The file need not exist, so that a refusal says nothing of what lies outside.
 * @type {(path: string) => string}
 */
function realSoFar(path) {
  return existsSync(path) || path === dirname(path) ? realpathSync.native(path) : join(realSoFar(dirname(path)), basename(path));
}

/** @type {(path: string, root: string) => boolean} */
function isWithin(path, root) {
  const way = relative(root, path);
  return !isAbsolute(way) && !way.split(sep).some((part) => part === ".." || REPOSITORIES.includes(part));
}
