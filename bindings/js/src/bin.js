#!/usr/bin/env node
// `npx diptych`.

import { spawn } from "node:child_process";
import { binaryPath } from "./binary.js";

/** @param {unknown} error */
function fail(error) {
  console.error(`error: ${/** @type {Error} */ (error).message}`);
  process.exit(2);
}

try {
  const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" }).on("error", fail);
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 2;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
} catch (error) {
  fail(error);
}
