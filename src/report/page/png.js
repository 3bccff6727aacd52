// Reading a PNG's values. A canvas would premultiply its alpha and cut it to 8 bits.

/** @param {number} left @param {number} up @param {number} corner */
function paeth(left, up, corner) {
  const [toLeft, toUp, toCorner] = [up - corner, left - corner, left + up - 2 * corner].map(Math.abs);
  return toLeft <= toUp && toLeft <= toCorner ? left : toUp <= toCorner ? up : corner;
}

/** @type {(typeof paeth)[]} */
const PREDICTORS = [() => 0, (left) => left, (_, up) => up, (left, up) => (left + up) >> 1, paeth];

/** @param {Uint8Array<ArrayBuffer>} bytes */
function chunksOf(bytes) {
  const words = new DataView(bytes.buffer);
  const chunks = [];
  for (let at = 8; at < bytes.length; at += 12 + words.getUint32(at)) {
    const kind = String.fromCharCode(...bytes.subarray(at + 4, at + 8));
    chunks.push({ kind, data: bytes.subarray(at + 8, at + 8 + words.getUint32(at)) });
  }
  return chunks;
}

/** @param {Uint8Array} filtered @param {number} stride @param {number} step The bytes of a pixel. */
function unfiltered(filtered, stride, step) {
  const data = new Uint8Array((filtered.length / (stride + 1)) * stride);
  for (let from = 0, to = 0; to < data.length; ) {
    const predict = PREDICTORS[filtered[from++]];
    for (let x = 0; x < stride; x++, to++) {
      const up = to >= stride ? data[to - stride] : 0;
      const corner = x >= step && to >= stride ? data[to - stride - step] : 0;
      data[to] = filtered[from++] + predict(x >= step ? data[to - step] : 0, up, corner);
    }
  }
  return data;
}

/**
 * It takes the RGBA of 8 or 16 bits that Diptych writes.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<Omit<Picture, "bitmap">>}
 */
export async function readPng(bytes) {
  const header = new DataView(bytes.buffer, 16);
  const width = header.getUint32(0);
  const height = header.getUint32(4);
  const sample = header.getUint8(8) / 8;
  const chunks = chunksOf(bytes);
  const deflated = new Blob(chunks.filter(({ kind }) => kind === "IDAT").map(({ data }) => data));
  const inflated = await new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const samples = new DataView(unfiltered(new Uint8Array(inflated), 4 * sample * width, 4 * sample).buffer);
  /** @param {number} index */
  const value = (index) => (sample === 2 ? samples.getUint16(2 * index) : samples.getUint8(index));
  return {
    isHdr: chunks.some(({ kind }) => kind === "cICP"),
    white: 256 ** sample - 1,
    pixel: ([x, y]) => (x >= 0 && y >= 0 && x < width && y < height ? [0, 1, 2, 3].map((at) => value(4 * (y * width + x) + at)) : null),
  };
}
