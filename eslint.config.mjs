// scripts/lint installs these under build/.
import js from "./build/eslint/node_modules/@eslint/js/src/index.js";
import globals from "./build/eslint/node_modules/globals/index.js";

export default [
  js.configs.recommended,
  { files: ["agents/**"], languageOptions: { globals: globals.node } },
  { files: ["web/**"], languageOptions: { globals: globals.browser } },
];
