// A browser's files, which are fetched. What a file refers to must come from its own origin.

/** @import { Folder } from "./sources.js" */

/** @type {Promise<WebAssembly.Module> | undefined} */
let module;

export function compiled() {
  const url = new URL("./diptych.wasm", import.meta.url);
  return (module ??= fetched(url)
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((cause) => {
      // The network may be back by the next call.
      module = undefined;
      throw new Error(`the renderer cannot be loaded from ${url}`, { cause });
    }));
}

/** @type {(source: string | URL) => Folder} */
export function folderOf(source) {
  const url = new URL(source, location.href);
  const name = url.protocol.startsWith("http") ? decodeURIComponent(url.pathname.replace(/.*\//, "")) : "<bytes>";
  return {
    name,
    async read(path) {
      const wanted = path === name ? url : new URL(path.split("/").map(encodeURIComponent).join("/"), url);
      if (wanted.origin !== url.origin) throw new Error(`it leads away from ${url.origin}`);
      return fetched(wanted);
    },
  };
}

/** @type {(url: URL) => Promise<Uint8Array<ArrayBuffer>>} */
async function fetched(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
