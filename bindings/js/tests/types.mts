// The package's types, as a project with Vitest sees them.

import { compare, render } from "diptych";
import { matchers } from "diptych/matchers";
import { expect } from "vitest";

expect.extend(matchers);
const picture = await render("a.glb", { size: [640, 480] });
const image = new ImageData(picture.data, picture.width, picture.height);
expect(image).toMatchGolden("a.png", { tolerance: "driver" });
// @ts-expect-error There is no such tolerance.
await compare(image, "a.png", "loose");
