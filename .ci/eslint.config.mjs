import js from "@eslint/js";

export default [
  { ignores: ["target/", "fuzz/target/"] },
  js.configs.recommended,
  // The page's scripts share one scope. The type checker sees them together, and so finds the names that are missing.
  { rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script" } },
];
