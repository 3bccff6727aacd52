// Loading pictures. A canvas would premultiply alpha and so lose values, which is why the PNGs are unpacked here.

const encodedPictures = new Map();
const pageIsRead = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function pictureArrived(file, base64) {
  encodedPictures.set(file, base64);
}

async function fileBytes(file) {
  await pageIsRead;
  const isEmbedded = encodedPictures.has(file);
  if (!isEmbedded) {
    const script = document.createElement("script");
    script.src = `${file.split("/").map(encodeURIComponent).join("/")}.js`;
    await new Promise((resolve) => document.head.append(Object.assign(script, { onload: resolve, onerror: resolve })));
    script.remove();
  }
  const base64 = encodedPictures.get(file);
  if (!isEmbedded) encodedPictures.delete(file);
  return base64 && new Uint8Array(await (await fetch(`data:;base64,${base64}`)).arrayBuffer());
}

function paeth(left, up, corner) {
  const [toLeft, toUp, toCorner] = [Math.abs(up - corner), Math.abs(left - corner), Math.abs(left + up - 2 * corner)];
  return toLeft <= toUp && toLeft <= toCorner ? left : toUp <= toCorner ? up : corner;
}

const PREDICTORS = [() => 0, (left) => left, (_, up) => up, (left, up) => (left + up) >> 1, paeth];

// Null for a file that is absent, or is not the 8-bit RGBA that Diptych writes.
async function loadPicture(file) {
  const bytes = file && (await fileBytes(file));
  if (!bytes || bytes[24] !== 8 || bytes[25] !== 6) return null;
  const [words, chunks] = [new DataView(bytes.buffer), []];
  for (let at = 8; at < bytes.length; at += 12 + words.getUint32(at)) {
    const kind = String.fromCharCode(...bytes.subarray(at + 4, at + 8));
    if (kind === "IDAT") chunks.push(bytes.subarray(at + 8, at + 8 + words.getUint32(at)));
  }
  const inflated = new Blob(chunks).stream().pipeThrough(new DecompressionStream("deflate"));
  const filtered = new Uint8Array(await new Response(inflated).arrayBuffer());
  const [width, height] = [words.getUint32(16), words.getUint32(20)];
  const stride = 4 * width;
  const data = new Uint8Array(stride * height);
  for (let y = 0, from = 0, to = 0; y < height; y++) {
    const predict = PREDICTORS[filtered[from++]];
    for (let x = 0; x < stride; x++, to++) {
      const corner = x >= 4 && y ? data[to - stride - 4] : 0;
      data[to] = filtered[from++] + predict(x >= 4 ? data[to - 4] : 0, y ? data[to - stride] : 0, corner);
    }
  }
  const bitmap = await createImageBitmap(new ImageData(new Uint8ClampedArray(data.buffer), width));
  const pixel = (x, y) => (x >= 0 && y >= 0 && x < width && y < height ? [0, 1, 2, 3].map((at) => data[4 * (y * width + x) + at]) : null);
  return { width, height, bitmap, pixel };
}
