// For benches/bindings.py: the fastest of several runs on one model, in milliseconds, for the npm package and for poppygl.

import { readFileSync } from "node:fs";

import { encode, load, render } from "diptych";
import { renderGLTFToPNGFromGLB } from "poppygl";

const glb = readFileSync(process.argv[2]);
const size = /** @type {const} */ ([640, 480]);
const [width, height] = size;

/** @type {(runs: number, work: () => unknown) => Promise<number>} */
async function fastest(runs, work) {
  let best = Infinity;
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

const scene = await load(glb, { size });
console.log(
  JSON.stringify({
    frame: await fastest(15, () => scene.render()),
    whole: await fastest(5, async () => encode(await render(glb, { size }))),
    poppygl: await fastest(5, () => renderGLTFToPNGFromGLB(glb, { width, height })),
    realistic: await fastest(2, () => renderGLTFToPNGFromGLB(glb, { width, height, realistic: true })),
  }),
);
