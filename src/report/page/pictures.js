// Loading pictures. They come as scripts, which a page may load from disk: some within it, and the rest from beside it.

import { make } from "./dom.js";
import { readPng } from "./png.js";

const pageIsRead = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/** @param {string} file */
async function fileBytes(file) {
  if (file.endsWith(".exr")) throw new Error(`${file} holds floats, which a browser cannot show.`);
  await pageIsRead;
  let base64 = encodedPictures.get(file);
  if (!base64) {
    const script = make("script", { src: `${file.split("/").map(encodeURIComponent).join("/")}.js` });
    await new Promise((resolve) => document.head.append(Object.assign(script, { onload: resolve, onerror: resolve })));
    script.remove();
    base64 = encodedPictures.get(file);
    encodedPictures.delete(file);
  }
  if (!base64) throw new Error(`This report's files are missing: ${file}.js should lie beside the page. Copy the whole folder.`);
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

/** Browsers tone map HDR each in their own way, so values are shown as they are stored. @param {Uint8Array<ArrayBuffer>} bytes */
const bitmapOf = (bytes) => createImageBitmap(new Blob([bytes], { type: "image/png" }), { colorSpaceConversion: "none" });

/** @param {string} file */
export async function loadBitmap(file) {
  return bitmapOf(await fileBytes(file));
}

/** @param {string} file @returns {Promise<Picture>} */
export async function loadPicture(file) {
  const bytes = await fileBytes(file);
  const [bitmap, values] = await Promise.all([bitmapOf(bytes), readPng(bytes)]);
  return { bitmap, ...values };
}
