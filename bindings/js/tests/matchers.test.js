import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { BALL, folderWith, npx } from "./suite.js";

const TESTS = `
expect.extend(matchers);
test("picture", async () => expect(await render("a.scene.toml")).toMatchGolden("pictures/ball.png"));
test("case", () => expect("../a.scene.toml").toMatchItsGoldens());
test("stored", async () => expect(await render("a.scene.toml")).toMatchGolden("../goldens/a.png"));
const dot = (level) => expect({ width: 1, height: 1, data: new Uint8Array(4).fill(level) }).toMatchGolden("pictures/dot.png");
test("shared", () => expect(() => [1, 2].forEach(dot)).toThrow());
test("negated", () => expect(() => expect({}).not.toMatchGolden("no.png")).toThrow(/cannot follow/));
`;
const FRAMEWORKS = {
  vitest: [["vitest", "run", "--globals"], "a.test.mjs", 'import { render } from "diptych"; import { matchers } from "diptych/matchers";'],
  jest: [["jest"], "a.test.cjs", 'const { render } = require("diptych"); const { matchers } = require("diptych/matchers");'],
};

for (const [framework, [command, file, imports]] of Object.entries(FRAMEWORKS)) {
  test(`${framework} keeps goldens that the command reads`, () => {
    const folder = folderWith({ "a.scene.toml": BALL, [`tests/${file}`]: imports + TESTS, "package.json": "{}" });
    const run = (status, flags = [], env = {}) => {
      const result = npx(folder, [...command, ...flags], { NO_COLOR: "1", ...env });
      assert.equal(result.status, status, result.output);
      return result.output;
    };
    assert.match(run(1), /(?=[^]*3 failed)[^]*there is no golden at tests.pictures.ball\.png/);
    assert.ok(!existsSync(join(folder, "goldens")) && !existsSync(join(folder, "tests/pictures")));

    run(0, ["-u"]);
    assert.equal(npx(folder, ["diptych", "test"]).status, 0);
    assert.equal(npx(folder, ["diptych", "diff", "goldens/a.png", "tests/pictures/ball.png"]).status, 0);

    writeFileSync(join(folder, "a.scene.toml"), BALL.replace("= 2", "= 3"));
    assert.match(run(1), /(?=[^]*3 failed)[^]*differ, by up to[^]*light.*intensity/);
    const difference = join(folder, "diptych-out/tests/pictures/ball.diff.png");
    assert.ok(existsSync(difference));

    const stored = readFileSync(join(folder, "goldens/a.png"));
    assert.match(run(1, ["-t", "stored"], { DIPTYCH_BLESS: "1" }), /only `diptych bless` replaces it/);
    assert.deepEqual(readFileSync(join(folder, "goldens/a.png")), stored);
    run(0, [], { DIPTYCH_BLESS: "1" });
    assert.ok(!existsSync(difference));

    writeFileSync(difference, "not Diptych's");
    run(0, ["-t", "picture"]);
    writeFileSync(join(folder, "a.scene.toml"), BALL);
    assert.match(run(1, ["-t", "picture"]), /ball.diff.png: Diptych did not write it/);
    assert.equal(readFileSync(difference, "utf8"), "not Diptych's");
  });
}
