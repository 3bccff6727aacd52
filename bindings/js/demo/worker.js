// Draws off the page's thread.

import { load } from "diptych";

/** @typedef {{ files?: File[], settings: import("diptych").Settings }} Request */
/** @typedef {{ picture?: import("diptych").Rendered, text: string }} Reply */

/** @type {import("diptych").Scene | undefined} */
let scene;

/** @type {(request: Request) => Promise<Reply>} */
async function draw({ files, settings }) {
  if (files) {
    scene?.free();
    scene = undefined;
    const model = files.find(({ name }) => /\.(glb|gltf|vrm)$/i.test(name)) ?? files[0];
    // Dropped files have no folders.
    scene = await load(model, { settings, files: (path) => files.find(({ name }) => name === path.split("/").at(-1)) });
  } else {
    await scene?.set(settings);
  }
  if (!scene) return { text: "No model yet." };
  const start = performance.now();
  const picture = scene.render();
  return { picture, text: [`Drawn in ${Math.round(performance.now() - start)} ms.`, ...picture.warnings].join("\n") };
}

onmessage = async ({ data }) => postMessage(await draw(data).catch((error) => ({ text: error.message })));
