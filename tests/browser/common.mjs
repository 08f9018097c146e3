// What the tests of the web pages share. `.ci/browser` installs what they need, and runs them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

/** The top of the repository. */
export const root = fileURLToPath(new URL("../../", import.meta.url));

/** Options for `visit`. */
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };

const { chromium } = createRequire(join(root, "target/browser/"))("playwright-core");
let browser;
after(() => browser?.close());

/** An empty folder for the pages that one test file makes. */
export function folder(name) {
  const path = join(root, "target/browser/pages", name);
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path, { recursive: true });
  return path;
}

/**
 * Opens an HTML file in a new tab, with Playwright's context `options`, and gives it to `use`.
 * Fails if the page throws, logs an error or a warning, or asks for anything but itself.
 */
export async function visit(file, options, use) {
  browser ??= await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
  const context = await browser.newContext({ ...options, offline: true });
  const page = await context.newPage();
  const address = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(`${error}`));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(message.text());
  });
  page.on("request", (request) => {
    const url = request.url().split("#")[0];
    if (url !== address && !/^(data|blob):/.test(url)) faults.push(`a request for ${url}`);
  });
  try {
    await page.goto(address);
    return await use(page);
  } finally {
    await context.close();
    // A fault in the page explains a failure of `use`, so it is the one to report.
    assert.deepEqual(faults, []);
  }
}
