// The running WebAssembly. It cannot unwind, so a decoder's panic or a lack of memory ends it, and another takes its place.

import { compiled } from "#host";
import glue from "#wasm";

export class DiptychError extends Error {
  name = "DiptychError";
}

/** What was loaded has gone with its instance. */
export class Lost extends DiptychError {}

export class Instance {
  /** @type {Instance | undefined} */
  static #current;
  hasEnded = false;

  /** A browser's main thread may not start so large a module at once. */
  static async started() {
    const isRunning = () => Instance.#current?.hasEnded === false;
    if (!isRunning()) {
      const wasm = glue();
      await wasm({ module_or_path: await compiled() });
      if (!isRunning()) Instance.#current = new Instance(wasm);
    }
    return /** @type {Instance} */ (Instance.#current);
  }

  /** In Node. */
  static startedNow() {
    if (Instance.#current?.hasEnded !== false) {
      const wasm = glue();
      wasm.initSync({ module: compiled() });
      Instance.#current = new Instance(wasm);
    }
    return Instance.#current;
  }

  /** @param {import("#wasm").Exports} wasm */
  constructor(wasm) {
    this.wasm = wasm;
    this.engine = new wasm.Engine();
  }

  /**
   * Every call goes through here. What `work` passes to `own` is freed after it.
   * @template T
   * @param {string} subject What a message is about.
   * @param {(own: <V extends { free(): void } | undefined>(value: V) => V) => T} work
   * @returns {T}
   */
  call(subject, work) {
    if (this.hasEnded) throw new Lost(`${subject}: it was lost when another input stopped the renderer; load it again`);
    /** @type {({ free(): void } | undefined)[]} */
    const owned = [];
    try {
      return work((value) => (owned.push(value), value));
    } catch (cause) {
      const { name, message } = /** @type {Error} */ (cause);
      // A stack that overflows is a RangeError, or in Firefox an InternalError.
      this.hasEnded = ["RuntimeError", "RangeError", "InternalError"].includes(name);
      if (this.hasEnded) throw new DiptychError(`${subject}: it is damaged, or too large for WebAssembly`, { cause });
      throw name === "Error" ? new DiptychError(message) : cause;
    } finally {
      if (!this.hasEnded) owned.forEach((value) => value?.free());
    }
  }
}
