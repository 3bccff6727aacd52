// The public functions. types/index.d.ts documents them.

import { DiptychError, Instance, Lost } from "./instance.js";
import { checkTolerance, comparison, fromWasm, isPicture, toWasm } from "./pictures.js";
import { locate, readWhole } from "./sources.js";

/** @import * as api from "diptych" */
/** @import { Files } from "#wasm" */
/** @import { Folder } from "./sources.js" */

export { DiptychError };

const OPTIONS = ["size", "environment", "settings", "variant", "name", "files", "assetRoot", "strict"];
/** Where the `environment` option appears among a scene's files. */
const ENVIRONMENT = "/<environment>/";

/** @type {(settings: api.Settings) => string} */
function keysOf(settings) {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const pairs = given.map(([key, setting]) =>
    JSON.stringify([key, setting], (_, value) => {
      if (value === null || (typeof value === "number" && !Number.isFinite(value))) throw new TypeError(`${key} cannot be ${value}`);
      return ArrayBuffer.isView(value) ? Array.from(/** @type {Float32Array} */ (value)) : value;
    }),
  );
  return `[${pairs}]`;
}

/**
 * Tries something again for as long as it asks for files that it has not been given.
 * @template T
 * @param {Instance} instance
 * @param {Folder} folder
 * @param {Files} files
 * @param {() => T} attempt
 * @param {(result: T) => void} [discard]
 * @returns {Promise<T>}
 */
async function withFiles(instance, folder, files, attempt, discard) {
  for (;;) {
    try {
      const result = instance.call(folder.name, attempt);
      if (!files.are_incomplete()) return result;
      discard?.(result);
    } catch (error) {
      if (instance.hasEnded || !files.are_incomplete()) throw error;
    }
    const paths = files.take_wanted();
    const outcomes = await Promise.allSettled(paths.map(folder.read));
    instance.call(folder.name, () =>
      outcomes.forEach((outcome, index) => {
        if (outcome.status === "fulfilled") files.supply(paths[index], outcome.value);
        else files.refuse(paths[index], outcome.reason?.message ?? String(outcome.reason));
      }),
    );
  }
}

/** @type {typeof api.load} */
export async function load(source, options = {}) {
  const unknown = Object.keys(options).find((option) => !OPTIONS.includes(option));
  if (unknown) throw new TypeError(`there is no option "${unknown}", only ${OPTIONS.join(", ")}`);
  const folder = locate(source, options);
  const sky = options.environment === undefined ? undefined : await readWhole(options.environment, options.assetRoot);
  const keys = keysOf({ "image.size": options.size, "environment.file": sky && ENVIRONMENT + sky.name, ...options.settings });

  const instance = await Instance.started();
  const files = new instance.wasm.Files();
  if (sky) instance.call(sky.name, () => files.supply(ENVIRONMENT + sky.name, sky.bytes));
  const attempt = () => instance.engine.load(files, folder.name, options.variant?.toString(), keys, options.strict ?? false);
  try {
    return sceneOf(instance, folder, files, await withFiles(instance, folder, files, attempt, (scene) => scene.free()));
  } catch (error) {
    // Another input may have ended the instance while this one waited for its files.
    if (error instanceof Lost) return load(source, options);
    if (!instance.hasEnded) files.free();
    throw error;
  }
}

/** @type {(instance: Instance, folder: Folder, files: Files, scene: import("#wasm").Scene) => api.Scene} */
function sceneOf(instance, folder, files, scene) {
  let isFreed = false;
  let lastChange = Promise.resolve();
  let unfinishedChanges = 0;

  function requireLoaded() {
    if (isFreed) throw new DiptychError(`${folder.name}: the scene has been freed`);
  }

  /** @type {(isHdr: boolean) => api.Rendered<any>} */
  function draw(isHdr) {
    requireLoaded();
    if (unfinishedChanges > 0) throw new DiptychError(`${folder.name}: a \`set\` has not finished; await it`);
    const picture = instance.call(folder.name, (own) => ({
      ...fromWasm(own(instance.engine.render(scene))),
      warnings: instance.engine.warnings(scene),
    }));
    if (picture.data.BYTES_PER_ELEMENT > 1 !== isHdr) {
      throw new DiptychError(`${folder.name}: its \`image.display\` needs a scene's \`${isHdr ? "render" : "renderHdr"}\``);
    }
    return picture;
  }

  return {
    async set(settings) {
      requireLoaded();
      const keys = keysOf(settings);
      const change = () => {
        instance.call(folder.name, () => files.forget_refusals());
        return withFiles(instance, folder, files, () => instance.engine.set(scene, keys));
      };
      unfinishedChanges++;
      // In the order of the calls, even if an earlier one waits for a file.
      await (lastChange = lastChange.then(change, change).finally(() => unfinishedChanges--));
    },
    render: () => draw(false),
    renderHdr: () => draw(true),
    free() {
      const release = () => instance.hasEnded || [scene, files].forEach((part) => part.free());
      if (isFreed) return;
      if (unfinishedChanges > 0) lastChange.then(release, release);
      else release();
      isFreed = true;
    },
  };
}

/** @type {typeof api.render} */
export async function render(source, options) {
  const scene = await load(source, options);
  try {
    return scene.render();
  } finally {
    scene.free();
  }
}

/** @type {typeof api.compare} */
export async function compare(expected, actual, tolerance = "exact") {
  checkTolerance(tolerance);
  const sides = await Promise.all([expected, actual].map((side) => (isPicture(side) ? side : readWhole(side))));
  const instance = await Instance.started();
  const subject = sides.map((side) => (isPicture(side) ? "a picture" : side.name)).join(" or ");
  return instance.call(subject, (own) => {
    const [first, second] = sides.map((side) =>
      own(isPicture(side) ? toWasm(instance, side) : instance.wasm.Picture.decode(side.name, side.bytes)),
    );
    return comparison(first, second, tolerance);
  });
}

/** @type {typeof api.encode} */
export async function encode(picture, format = "png") {
  const instance = await Instance.started();
  return instance.call("the picture", (own) => own(toWasm(instance, picture)).encode(`picture.${format}`));
}
