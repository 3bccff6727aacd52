// Gives a model KTX2 textures with glTF-Transform: IN.glb OUT.glb etc1s|uastc. Run it beside a `node_modules` that has
// @gltf-transform/cli and ktx2-encoder.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @param {string} name */
const fromHere = (name) => import(pathToFileURL(createRequire(`${process.cwd()}/`).resolve(name)).href);
const { NodeIO } = await fromHere("@gltf-transform/core");
const { ALL_EXTENSIONS, KHRTextureBasisu } = await fromHere("@gltf-transform/extensions");
const { getTextureColorSpace, listTextureSlots } = await fromHere("@gltf-transform/functions");
const { default: sharp } = await fromHere("sharp");
const { encodeToKTX2 } = await import(pathToFileURL("node_modules/ktx2-encoder/dist/node/index.js").href);

/** @param {Uint8Array} bytes */
async function imageDecoder(bytes) {
  const { data, info } = await sharp(bytes, { ignoreIcc: true }).ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { data: new Uint8Array(data), width: info.width, height: info.height };
}

const [input, output, mode] = process.argv.slice(2);
const io = new NodeIO().registerExtensions(ALL_EXTENSIONS);
const model = await io.read(input);
model.createExtension(KHRTextureBasisu).setRequired(true);
for (const texture of model.getRoot().listTextures()) {
  const isColor = getTextureColorSpace(texture) === "srgb";
  // Khronos advises against ETC1S for normal maps.
  const isUASTC = mode === "uastc" || listTextureSlots(texture).includes("normalTexture");
  const options = { isUASTC, isPerceptual: isColor, isSetKTX2SRGBTransferFunc: isColor, generateMipmap: true, imageDecoder };
  texture.setImage(await encodeToKTX2(texture.getImage(), options)).setMimeType("image/ktx2");
}
await io.write(output, model);
