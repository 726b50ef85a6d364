import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  { rules: { curly: ["error", "multi-line"] } },
  { files: ["control/web/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["deploy/edge/*.js"], languageOptions: { globals: globals.serviceworker } },
  { files: [".ci/js/*.js"], languageOptions: { globals: globals.node } },
  {
    files: ["perf/*.js"],
    languageOptions: { globals: { __ENV: "readonly", __VU: "readonly", __ITER: "readonly" } },
  },
];
