import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { compare, DiptychError, encode, load, render } from "diptych";
import { PNG } from "pngjs";

import { BALL, CASES, folderWith, npx, SUITE } from "./suite.js";

const asset = (name) => join(SUITE, "assets", name);
const size = [64, 48];
const refuses = (promise, message) => assert.rejects(promise, (error) => error instanceof DiptychError && !assert.match(error.message, message));

test("every golden scene has its golden's bytes", async () => {
  assert.ok(CASES.length > 40);
  for (const { scene, options, isPq, golden } of CASES) {
    const expected = PNG.sync.read(readFileSync(join(SUITE, golden)), { skipRescale: true });
    const loaded = await load(join(SUITE, scene), options);
    const { width, data } = isPq ? loaded.renderHdr() : loaded.render();
    loaded.free();
    assert.ok(width === expected.width && data.length === expected.data.length, golden);
    assert.ok(data.every((value, index) => value === expected.data[index]), golden);
  }
});

test("floats have the native command's bits", async () => {
  const folder = folderWith({});
  const file = join(SUITE, "post.scene.toml");
  assert.equal(npx(folder, ["diptych", "render", `${file}@extended`, "--backend", "cpu", "-o", "a.exr"]).status, 0);
  const picture = (await load(file, { variant: "extended" })).renderHdr();
  assert.ok(picture.data instanceof Float32Array && (await compare(join(folder, "a.exr"), picture)).pass);
});

test("a model is drawn as the native command draws it, however it is given", async () => {
  const folder = folderWith({});
  const flags = ["--backend", "cpu", "--size", "64x48", "--env", asset("sky.hdr"), "--set", "camera.azimuth=90", "-o", "a.png"];
  assert.equal(npx(folder, ["diptych", "render", asset("still_life.gltf"), ...flags]).status, 0);
  assert.equal(npx(folder, ["diptych", "render", "no.glb"]).status, 2);
  const expected = PNG.sync.read(readFileSync(join(folder, "a.png")));

  const bytes = readFileSync(asset("still_life.gltf"));
  const options = { size, environment: asset("sky.hdr"), settings: { "camera.azimuth": 90 }, files: (path) => readFileSync(asset(path)) };
  for (const source of [asset("still_life.gltf"), pathToFileURL(asset("still_life.gltf")), bytes, new Blob([bytes])]) {
    assert.deepEqual(Buffer.from((await render(source, options)).data), expected.data);
  }
});

test("a scene's changes apply in order, and may need files", async () => {
  const scene = await load(asset("stalk.gltf"), { size });
  const settings = { "environment.file": "sky.hdr", "camera.azimuth": 40 };
  await Promise.all([scene.set({ ...settings, "camera.azimuth": 10 }), scene.set({ "camera.azimuth": 40 })]);
  await refuses(scene.set({ "camera.azimuth": 0, "environment.file": "no.hdr" }), /no\.hdr: cannot be read/);
  assert.deepEqual(scene.render(), await render(asset("stalk.gltf"), { size, settings }));
  const unfinished = scene.set({ "environment.file": "tiles.png" });
  assert.throws(() => scene.render(), /await it/);
  scene.free();
  await unfinished;
  assert.throws(() => scene.render(), /freed/);
});

test("errors name the file and the cause", async () => {
  await refuses(render("no.glb"), /^no\.glb: cannot be read: ENOENT/);
  await refuses(render(Buffer.from(`${BALL}colour = 1`), { name: "a.scene.toml" }), /^a\.scene\.toml:5: .*colour/);
  await refuses(render(readFileSync(asset("still_life.gltf"))), /not among the files/);
  await refuses(render(asset("stalk.gltf"), { size: [0, 1] }), /size/);
  await refuses(render(asset("stalk.gltf"), { size, settings: { "image.display": "pq" } }), /renderHdr/);
  await refuses(render(asset("stalk.gltf"), { size: [16384, 16384], settings: { "image.display": "pq" } }), /memory/);
  await assert.rejects(render("a.glb", { settings: { "image.time": NaN } }), /image.time cannot be NaN/);
  await assert.rejects(compare("a.png", "b.png", { tolerance: "parity" }), /one of exact/);
  await assert.rejects(render("a.glb", { width: 3 }), /no option "width"/);
});

test("a model cannot read outside its checkout", async () => {
  const model = (uri) => readFileSync(asset("still_life.gltf"), "utf8").replace(/"[\w]+\.png"/g, JSON.stringify(uri));
  const outside = folderWith({ "a.png": readFileSync(asset("tiles.png")) });
  const folder = folderWith({ "link.gltf": model("a.png"), "git.gltf": model(".git/config") });
  writeFileSync(join(folder, "up.gltf"), model(`../${outside.split("/").at(-1)}/a.png`));
  symlinkSync(join(outside, "a.png"), join(folder, "a.png"));
  symlinkSync(dirname(asset("stalk.gltf")), join(folder, "linked"));
  for (const name of ["link.gltf", "git.gltf", "up.gltf", "linked/stalk.gltf"]) {
    await refuses(render(join(folder, name)), /outside the asset root/);
  }
  await refuses(render(join(folder, "up.gltf"), { assetRoot: ".", environment: asset("sky.hdr") }), /sky\.hdr.*outside/);
  assert.equal((await render(join(folder, "up.gltf"), { size, assetRoot: "." })).width, 64);
});

test("an input that ends the instance takes no other load with it", async () => {
  const earlier = await load(asset("stalk.gltf"), { size });
  const expected = earlier.render();
  let arrive;
  const late = new Promise((resolve) => (arrive = resolve));
  const waiting = render(Buffer.from("[[object]]\nmodel = 'a.gltf'"), { name: "a.toml", size, files: () => late });
  await new Promise(setImmediate);

  const bomb = { width: 1, height: 1, get data() { throw new WebAssembly.RuntimeError("unreachable"); } };
  await refuses(encode(bomb), /damaged, or too large/);
  arrive(readFileSync(asset("stalk.gltf")));
  assert.equal((await waiting).width, 64);
  assert.throws(() => earlier.render(), /load it again/);
  assert.deepEqual(await render(asset("stalk.gltf"), { size }), expected);
});

test("a comparison counts what has changed", async () => {
  const expected = { width: 30, height: 20, data: new Uint8Array(2400).fill(100) };
  const actual = { ...expected, data: expected.data.slice() };
  actual.data[0] = 101;
  actual.data[4 * (11 * 30 + 13)] = 105;
  const { pass, differing, overOne, max, worst } = await compare(await encode(expected), actual);
  assert.deepEqual([pass, differing, overOne, max, worst], [false, 2, 1, 5, [13, 11]]);
  assert.ok((await compare(expected, actual, "parity")).pass);
  await refuses(compare(expected, { ...actual, width: 20, height: 30 }), /sizes differ/);
  await refuses(compare(expected, { ...actual, width: 31 }), /not the RGBA of a 31x20/);
});
