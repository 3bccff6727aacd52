import js from "@eslint/js";

export default [
  { ignores: ["target/", "dist/", "fuzz/target/"] },
  js.configs.recommended,
  // The type checker knows the browser's and Node's names, and so finds those that are missing.
  { rules: { "no-undef": "off" } },
];
