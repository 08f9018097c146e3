// The page of the `draw` example, with a LeNet trained for one epoch, or with the file $WEIGHTS.
/* global state */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { env } from "node:process";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { DESKTOP, PHONE, folder, root, visit } from "./common.mjs";

const here = folder("draw");
const release = resolve(root, env.CARGO_TARGET_DIR ?? "target", "release");
const run = (program, args, options) =>
  execFileSync(program, args, { cwd: root, encoding: "utf8", maxBuffer: 1e8, ...options });

run("cargo", ["build", "--quiet", "--release", "--lib", "--example", "draw"]);
const flags = env.WEIGHTS ? ["--load", resolve(env.WEIGHTS)] : ["--epochs", "1"];
// `.ci/targets` runs it with a cargo that has the WebAssembly target.
const said = run(".ci/targets", [join(release, "examples/draw"), ...flags, "--out", join(here, "draw.html")]);
const weights = said.match(/again: --load (.*)/)[1];
const library = ["--extern", `ndgrad=${join(release, "libndgrad.rlib")}`, "-Cpanic=abort"];
run("rustc", ["--edition=2024", "-Dwarnings", ...library, "tests/browser/native.rs", "--out-dir", here]);

const onPage = (options, use) =>
  visit(join(here, "draw.html"), options, async (page) => {
    await page.waitForFunction(() => window.state?.pixels);
    await use(page);
  });
const verdict = (page) => page.textContent("#verdict");
const pixels = (page) => page.evaluate(() => [...state.pixels]);
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Strokes for the ten digits, in a box of 100 by 100. */
const STROKES = [
  "M50 0 C10 0 10 100 50 100 C90 100 90 0 50 0",
  "M55 0 L45 100",
  "M20 22 C30 -12 110 -5 18 98 L88 96",
  "M22 12 C60 -15 100 25 42 46 C105 48 75 120 18 90",
  "M28 0 L18 56 L85 54 M68 2 L64 100",
  "M82 2 L30 4 L25 44 C105 25 90 125 18 90",
  "M68 0 C10 25 8 102 52 100 C95 95 80 25 26 70",
  "M15 4 L85 2 L42 100",
  "M50 0 C10 0 18 35 50 48 C92 65 85 100 50 100 C12 100 12 65 50 48 C85 32 88 0 50 0",
  "M74 14 C45 -20 -5 40 40 48 C60 50 72 32 74 14 L64 100",
];

/** Runs in the page. Paints a digit, a stroke's path or MNIST's pixels, and drops it as a file. */
async function drop({ digit, size = [400, 300], at, paper, ink = "#000", pen = 9, scene, type }) {
  const canvas = new OffscreenCanvas(...size);
  const sheet = canvas.getContext("2d", { willReadFrequently: true });
  const fill = (style, ...box) => Object.assign(sheet, { fillStyle: style }).fillRect(...box);
  if (paper) fill(paper, 0, 0, ...size);
  sheet.save();
  sheet.transform(at[2] / 100, 0, 0, at[2] / 100, at[0], at[1]);
  if (typeof digit === "string") {
    Object.assign(sheet, { strokeStyle: ink, lineWidth: pen, lineCap: "round", lineJoin: "round" });
    sheet.stroke(new Path2D(digit));
  } else {
    const bytes = new Uint8ClampedArray(digit.flatMap((pixel) => [0, 0, 0, pixel]));
    sheet.drawImage(await createImageBitmap(new ImageData(bytes, 28)), 0, 0, 100, 100);
  }
  sheet.restore();
  if (scene) {
    // A table shows round the paper, a shadow falls across both, and there is dust and grain.
    Object.assign(sheet, { strokeStyle: "#432", lineWidth: size[1] / 8 }).strokeRect(0, 0, ...size);
    const shadow = sheet.createLinearGradient(0, 0, size[0], size[1] / 2);
    ["#0000", "#0007"].forEach((colour, end) => shadow.addColorStop(end, colour));
    fill(shadow, 0, 0, ...size);
    fill(ink, size[0] * 0.85, size[1] * 0.2, 3, 3);
    const photo = sheet.getImageData(0, 0, ...size);
    for (let i = 0, seed = 1; i < photo.data.length; i++) {
      seed = (seed * 16807) % 2147483647;
      if (i % 4 < 3) photo.data[i] += (seed % 41) - 20;
    }
    sheet.putImageData(photo, 0, 0);
  }
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([await canvas.convertToBlob({ type })], "digit"));
  const before = state.probabilities;
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  while (state.probabilities === before) await new Promise((wake) => setTimeout(wake, 2));
  const numbers = state.pixels && [state.pixels, state.probabilities, state.gradient].map((a) => [...a]);
  return { guess: state.pixels && state.guess, numbers };
}

test("what cannot work is refused in one line, before any training", () => {
  const refused = (args, status, expected, changes) => {
    const draw = join(release, "examples/draw");
    const done = spawnSync(join(root, ".ci/targets"), [draw, ...args], { encoding: "utf8", env: { ...env, ...changes } });
    assert.deepEqual([done.status, done.stdout], [status, ""]);
    assert.match(done.stderr, new RegExp(`^error: .*${expected}.*\n$`));
  };
  const before = readFileSync(weights);
  refused(["--out", "no/folder/page.html"], 1, "no/folder");
  refused(["--out", here], 1, "cannot save here");
  refused(["--load", weights, "--out", weights], 1, "not from an earlier run");
  assert.deepEqual(readFileSync(weights), before);

  const out = ["--out", join(here, "draw.html")];
  refused([...out, "--load", "missing"], 1, "missing: ");
  refused([...out, "--load", "tests/nn/pytorch.safetensors"], 1, "saved with --recipe lenet");
  refused([...out, "--load", weights, "--epochs", "1"], 2, "takes no --epochs");
  const bare = join(here, "rustc-with-no-targets");
  writeFileSync(bare, '#!/bin/sh\nexec rustc --sysroot "$0.empty" "$@"\n', { mode: 0o755 });
  refused(out, 1, "rustup target add wasm32-unknown-unknown", { RUSTC: bare });
});

test("200 test digits, large, off centre and black on white, are read as they are natively", (t) =>
  onPage(DESKTOP, async (page) => {
    const data = (name) => gunzipSync(readFileSync(join(root, `examples/mnist/data/t10k-${name}-ubyte.gz`)));
    const [images, labels] = [data("images-idx3").subarray(16), data("labels-idx1").subarray(8)];
    let [right, questions, answers] = [0, "", []];
    for (let i = 0; i < 200; i++) {
      if (i % 20 === 0) await page.getByRole("radio").nth(i / 20).check();
      const [digit, side] = [[...images.subarray(784 * i, 784 * (i + 1))], 110 + ((i * 37) % 120)];
      const at = [(i * 53) % (480 - side), (i * 29) % (240 - side), side];
      const { guess, numbers } = await page.evaluate(drop, { digit, size: [480, 240], at, paper: "#fff" });
      right += guess === labels[i];
      questions += `${Math.floor(i / 20)},${numbers[0]}\n`;
      answers.push(...numbers[1], ...numbers[2]);
    }
    const lines = run(join(here, "native"), [weights], { input: questions }).trim().split("\n");
    const native = lines.flatMap((line) => JSON.parse(line));
    assert.equal(native.length, 200 * 794);
    const difference = answers.reduce((most, x, i) => Math.max(most, Math.abs(x - native[i])), 0);
    t.diagnostic(`${right} of 200 are right, and the largest difference is ${difference.toPrecision(2)}`);
    assert.ok(right >= 194 && difference <= 1e-4);
  }));

test("the opening 3 descends to an 8, a step at a time or all the way, and can be reset", () =>
  onPage(DESKTOP, async (page) => {
    assert.equal(await verdict(page), "It reads 3");
    const chance = () => page.evaluate(() => state.probabilities[8]);
    const [start, before] = [await pixels(page), await chance()];
    const gradient = await page.evaluate(() => [...state.gradient]);
    await page.click("#step");
    assert.equal(await verdict(page), "It reads 3, after 1 step");
    assert.ok((await chance()) > before);
    assert.ok((await pixels(page)).every((x, i) => x >= 0 && x <= 1 && (x - start[i]) * gradient[i] <= 0));

    await page.click("#descend");
    await page.getByText(/^It reads 8, after \d+ steps$/).waitFor();
    const percents = (await page.locator("#classes small").allTextContents()).map((text) => parseInt(text));
    assert.equal(percents[8], Math.round(100 * (await chance())));
    assert.ok(await page.isDisabled("#descend"));
    await page.click("#reset");
    assert.deepEqual([await verdict(page), await pixels(page)], ["It reads 3", start]);
  }));

test("the pictures show the pixels, and the gradient in blue where ink helps", () =>
  onPage(DESKTOP, async (page) => {
    const bytes = (id) => page.$eval(id, (canvas) => [...canvas.getContext("2d").getImageData(0, 0, 28, 28).data]);
    const [seen, colours] = [await bytes("#seen"), await bytes("#gradient")];
    assert.ok((await pixels(page)).every((pixel, i) => Math.abs(255 * pixel - seen[4 * i]) <= 0.5));
    const gradient = await page.evaluate(() => [...state.gradient]);
    const blueness = (value) => colours[4 * gradient.indexOf(value) + 2] - colours[4 * gradient.indexOf(value)];
    assert.ok(blueness(Math.min(...gradient)) > 50 && blueness(Math.max(...gradient)) < -50);
  }));

test("a mouse draws, the answer follows, and the switch decides where the digit lands", () =>
  onPage(DESKTOP, async (page) => {
    await page.click("#descend");
    await page.click("#clear");
    await page.waitForTimeout(400); // A descent that was still running would show by now.
    assert.equal(await verdict(page), "Nothing to read yet");
    assert.ok((await page.isDisabled("#step")) && (await page.isDisabled("#descend")));

    const { x, y } = await page.locator("#pad").boundingBox();
    await page.mouse.move(x + 30, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + 170, y + 30, { steps: 4 });
    await page.mouse.move(x + 90, y + 210, { steps: 4 });
    assert.equal(await verdict(page), "It reads 7");
    await page.mouse.up();
    const centred = await pixels(page);
    await page.mouse.move(x + 300, y + 300);
    assert.deepEqual(await pixels(page), centred);

    // MNIST's own digits have their centre of mass within half a pixel of row 14, column 14.
    const centre = (ink) => [(i) => i % 28, (i) => Math.floor(i / 28)].map((at) => sum(ink.map((p, i) => p * at(i))) / sum(ink));
    assert.ok(centre(centred).every((place) => Math.abs(place - 14) < 0.5));
    await page.getByRole("switch").uncheck();
    assert.ok(centre(await pixels(page)).every((place) => place < 10));
  }));

test("a finger draws without scrolling, on a phone that the page fits", () =>
  onPage({ ...PHONE, colorScheme: "dark" }, async (page) => {
    await page.tap("#clear");
    await page.tap("#pad");
    await page.getByText("It reads").waitFor(); // A dot is ink too.
    await page.tap("#clear");
    const { x, y } = await page.locator("#pad").boundingBox();
    const device = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => device.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { x: x + 150, y: y + 270 });
    for (let up = 240; up > 0; up -= 50) await touch("touchMove", { x: x + 150, y: y + up });
    await touch("touchEnd");
    await page.getByText("It reads 1").waitFor();
    assert.deepEqual(await page.evaluate(() => [scrollY, document.documentElement.scrollWidth]), [0, 375]);
    const bars = await page.locator("#classes").boundingBox();
    assert.ok(bars.y + bars.height <= 667, "the probabilities are in sight while one draws");
  }));

test("the keyboard alone writes a digit, chooses a class and descends", () =>
  onPage(DESKTOP, async (page) => {
    for (const key of ["2", "Tab", "Tab", "Tab", "ArrowLeft"]) await page.keyboard.press(key);
    assert.deepEqual([await verdict(page), await page.textContent("#descend")], ["It reads 2", "Descend to 7"]);
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.getByText("It reads 7, after").waitFor();
    assert.equal(await page.evaluate(() => document.activeElement.id), "descend");
  }));

test("pictures of every kind are read", (t) =>
  onPage(DESKTOP, async (page) => {
    const at = [200, 60, 170];
    const kinds = {
      "black on transparent": { at },
      "white on transparent": { at, ink: "#fff" },
      "chalk on a board": { at, paper: "#243", ink: "#eee" },
      "tiny": { size: [20, 20], at: [2, 2, 16], paper: "#fff" },
      "tightly cropped": { size: [200, 220], at: [0, 10, 200], paper: "#fff", pen: 14 },
      "a fine pen": { at, paper: "#fff", pen: 1 },
      "a photograph": { size: [800, 600], at: [150, 200, 260], paper: "#aaa", ink: "#335", pen: 3, scene: true, type: "image/jpeg" },
    };
    const scores = {};
    for (const [name, kind] of Object.entries(kinds)) {
      scores[name] = 0;
      for (const [label, digit] of STROKES.entries()) {
        scores[name] += (await page.evaluate(drop, { digit, ...kind })).guess === label;
      }
    }
    t.diagnostic(JSON.stringify(scores));
    assert.ok(Object.values(scores).every((score) => score >= 9));

    const huge = { size: [8000, 6000], at: [5000, 1000, 1500], paper: "#fff", pen: 2, type: "image/jpeg" };
    assert.equal((await page.evaluate(drop, { digit: STROKES[2], ...huge })).guess, 2);
    for (const blank of [{}, { paper: "#999" }, { paper: "#fff", size: [1, 3000] }]) {
      assert.equal((await page.evaluate(drop, { digit: "", at, ...blank })).guess, null);
      assert.equal(await page.textContent("#message"), "No ink was found in digit.");
    }
  }));

test("a picture is picked or pasted, and any other file is named and changes nothing", () =>
  onPage(DESKTOP, async (page) => {
    const svg = (digit) => `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-20 -20 140 140">
      <path d="${STROKES[digit]}" fill="none" stroke="red" stroke-width="9"/></svg>`;
    const pick = async (name, mimeType, text) => {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#pick")]);
      await chooser.setFiles({ name, mimeType, buffer: Buffer.from(text) });
    };
    await pick("<b>notes.png", "image/png", "no picture");
    await page.getByText("cannot read <b>notes.png as a picture").waitFor();
    assert.equal(await verdict(page), "It reads 3");

    await pick("five.svg", "image/svg+xml", svg(5));
    await page.getByText("It reads 5").waitFor();
    assert.equal(await page.textContent("#message"), "");

    const paste = (text) => {
      const clipboardData = new DataTransfer();
      if (text) clipboardData.items.add(new File([text], "zero", { type: "image/svg+xml" }));
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    };
    await page.evaluate(paste, svg(0));
    await page.getByText("It reads 0").waitFor();
    await page.evaluate(paste, "");
    await page.getByText("That is no picture file").waitFor();
  }));
