// .ci/run installs eslint under target/, so its packages are looked for there.
import { createRequire } from "node:module";

const require = createRequire(new URL("../target/eslint/", import.meta.url));
const globals = require("globals");

export default [
  { ignores: ["**/target/"] },
  require("@eslint/js").configs.recommended,
  // A .js file is a page's script, and a .mjs file is run by Node.
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.nodeBuiltin } },
  // These hand functions to the browser to run.
  { files: ["tests/browser/*.mjs"], languageOptions: { globals: globals.browser } },
];
