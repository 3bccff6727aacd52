// The native program. npm installs the one optional package that suits this machine.

import { createRequire } from "node:module";

export function binaryPath() {
  const own = `diptych-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${own}/diptych${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    const advice = "install without --omit=optional, or where there is no such package, build it with cargo";
    throw new Error(`the native program, in the package ${own}, is not installed: ${advice}`, { cause });
  }
}
