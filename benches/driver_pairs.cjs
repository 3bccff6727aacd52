// Draws models with three.js on two drivers, as they are and with small faults, and prints how far `--tolerance driver`
// is from a wrong verdict: OUT_FOLDER ENV.hdr MODEL.glb... Needs `three`, `playwright-core` and Chromium.
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [out, environment, ...models] = process.argv.slice(2);
const DRIVERS = { swiftshader: "--use-angle=swiftshader", llvmpipe: "--use-angle=gl-egl" };
const THREE_FOLDER = path.join(path.dirname(require.resolve("three")), "..");
const PAGE = `<script type="importmap">${JSON.stringify({ imports: { three: "./build/three.module.js" } })}</script>`;

async function picturesInPage() {
  const three = await import("three");
  const loader = async (name) => new (await import(`./examples/jsm/loaders/${name}.js`))[name]();
  const model = (await (await loader("GLTFLoader")).loadAsync("model")).scene;
  const sky = await (await loader("HDRLoader")).loadAsync("sky");
  sky.mapping = three.EquirectangularReflectionMapping;
  const world = Object.assign(new three.Scene(), { environment: sky, environmentIntensity: 0.6 }).add(model);
  const { center, radius } = new three.Box3().setFromObject(model).getBoundingSphere(new three.Sphere());
  const eye = new three.PerspectiveCamera(40, 16 / 9, radius / 10, radius * 10);
  eye.position.set(0.4, 0.45, 1).setLength(2.4 * radius).add(center);
  eye.lookAt(center);
  const painter = Object.assign(new three.WebGLRenderer({ antialias: true }), { toneMapping: three.ACESFilmicToneMapping });
  painter.setSize(1280, 720);

  const materials = new Set();
  model.traverse((node) => node.material && materials.add(node.material));
  const shoot = () => (painter.render(world, eye), painter.domElement.toDataURL().replace(/.*,/, ""));
  const faults = {
    dimmer: (sign) => (world.environmentIntensity *= 0.97 ** sign),
    rougher: (sign) => materials.forEach((material) => (material.roughness += 0.05 * sign)),
    "normals-flipped": () => materials.forEach((material) => material.normalScale?.multiply({ x: 1, y: -1 })),
  };
  const pictures = { base: shoot() };
  for (const [name, apply] of Object.entries(faults)) {
    apply(1);
    const picture = shoot();
    if (picture !== pictures.base) pictures[name] = picture;
    apply(-1);
  }
  return pictures;
}

async function draw(driver) {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [DRIVERS[driver], "--enable-unsafe-swiftshader", "--ignore-gpu-blocklist"],
    env: { EGL_PLATFORM: "surfaceless", ...process.env },
  });
  for (const model of models) {
    const [page, folder] = [await browser.newPage(), path.join(out, path.parse(model).name, driver)];
    await page.route("**", (route) => {
      const name = new URL(route.request().url()).pathname.slice(1);
      const file = { model, sky: environment }[name] ?? path.join(THREE_FOLDER, name);
      return route.fulfill(name ? { path: file } : { body: PAGE, contentType: "text/html" });
    });
    await page.goto("http://localhost/");
    fs.mkdirSync(folder, { recursive: true });
    for (const [name, data] of Object.entries(await page.evaluate(picturesInPage))) {
      fs.writeFileSync(path.join(folder, `${name}.png`), data, "base64");
    }
    await page.close();
  }
  await browser.close();
}

// Each figure is drift/structure.
function report(model) {
  const folder = path.join(out, path.parse(model).name);
  const score = (other) => {
    const flags = ["diff", "swiftshader/base.png", other, "--tolerance", "driver", "--json"];
    const { drift, structure } = JSON.parse(spawnSync(process.env.DIPTYCH ?? "diptych", flags, { cwd: folder }).stdout);
    return `${drift.toFixed(2)}/${structure.toFixed(2)}`;
  };
  const faults = fs.readdirSync(path.join(folder, "swiftshader")).filter((name) => name !== "base.png");
  const cells = faults.map((name) => `${path.parse(name).name} ${score(`swiftshader/${name}`)}, ${score(`llvmpipe/${name}`)}`);
  console.log(`| ${path.parse(model).name} | swap ${score("llvmpipe/base.png")} | ${cells.join(" | ")} |`);
}

(async () => {
  for (const driver of fs.existsSync(out) ? [] : Object.keys(DRIVERS)) await draw(driver);
  models.forEach(report);
})();
