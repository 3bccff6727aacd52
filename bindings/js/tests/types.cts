// The package's types, as a CommonJS project with Jest sees them.

import { expect } from "@jest/globals";
import { render } from "diptych";
import { matchers } from "diptych/matchers";

expect.extend(matchers);
render("a.glb").then((picture) => expect(picture).toMatchGolden("a.png"));
// @ts-expect-error A golden needs a path.
expect("a.glb").toMatchGolden();
