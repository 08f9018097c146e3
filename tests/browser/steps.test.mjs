// The page that steps through a backward pass, tried as a student would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { DESKTOP, PHONE, folder, root, visit } from "./common.mjs";

const SHORT_PHONE = { ...PHONE, viewport: { width: 320, height: 480 } };
const pages = folder("steps");
const cargo = (verb, ...args) =>
  execFileSync("cargo", [verb, "--quiet", "--manifest-path", join(root, "Cargo.toml"), ...args], { cwd: pages });
cargo("test", "--test", "pages", "--", pages);
for (const name of ["diamond", "network"]) cargo("run", "--example", "explain", "--", "page", name);

const file = (name) => join(pages, `${name}.html`);
const open = (name, use, screen = DESKTOP) => visit(file(name), screen, use);
const text = (page, selector) => page.locator(selector).allTextContents();
const place = async (page) => parseInt(await page.textContent("#count"));
const length = async (page) => +(await page.getAttribute("#slider", "max")) + 1;
const slide = (page, frame) =>
  page.evaluate((frame) => {
    const slider = Object.assign(document.getElementById("slider"), { value: frame - 1 });
    for (const type of ["input", "change"]) slider.dispatchEvent(new Event(type, { bubbles: true }));
  }, frame);
const box = (page, name) => page.locator(".box").filter({ has: page.locator("text:first-of-type", { hasText: name }) });
const clickBox = (page, name) => box(page, name).locator("text").first().click();
const gradOf = (page, name) => box(page, name).locator(".grad").first();

/** The gradients that can be read in the panel and in the picture, or heard in a box's name. */
const gradients = (page) =>
  page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = all("dl div:not(.value, .result) dd, .grad").map((element) => element.textContent);
    const names = all(".box").map((element) => element.ariaLabel.split(" grad")[1] ?? "");
    return [...texts, ...names].map((text) => text.replace("grad", "").trim()).filter((text) => /\d/.test(text));
  });

/** The same numbers from 0 to n − 1 on every run. */
function dice(seed) {
  return (n) => (seed = (seed * 48271) % 2147483647) % n;
}

test("the diamond, frame by frame", () =>
  open("diamond", async (page) => {
    const told = [];
    for (let frame = 1; frame <= 16; frame++) {
      assert.equal(await place(page), frame);
      told.push([...(await text(page, "h2")), ...(await text(page, ".answer dd, .result dd"))].join(" → "));
      await (frame % 2 ? page.click("#next") : page.keyboard.press("ArrowRight"));
    }
    // h = 2·3 and y = 36 + 6. h gets 1 from the sum and 6 from each factor, and x gets 2·13.
    assert.deepEqual(told, [
      ...["The inputs", "Compute h → 6", "Compute #2 → 36", "Compute y → 42"],
      ...["Step 1: y → 1", "Back to #2 → 1", "Back to h → 1", "Step 2: #2 → 1"],
      ...["Back to h → 6", "Paths meet at h → 7", "Back to h → 6", "Paths meet at h → 13"],
      ...["Step 3: h → 13", "Back to x → 26", "Step 4: x → 26", "The end"],
    ]);
    assert.deepEqual([await place(page), await text(page, "dd")], [16, ["26"]]);
    await slide(page, 11);
    assert.equal(await gradOf(page, /^h/).textContent(), "grad 7");
    await page.keyboard.press("Home");
    assert.deepEqual([await gradients(page), await page.locator(".box.waiting").count()], [[], 3]);
  }));

test("a click on “grad ?” shows that gradient and no other", () =>
  open("diamond", async (page) => {
    await page.check("#quiz");
    await slide(page, 7);
    await gradOf(page, /^h/).click();
    assert.equal(await place(page), 7);
    assert.equal(await gradOf(page, /^h/).textContent(), "grad 1");
    assert.deepEqual(await text(page, ".answer dd"), ["1"]);
    assert.equal(await gradOf(page, /^#2/).textContent(), "grad ?");
    // What was asked stays known, and the total that it goes into does not.
    await slide(page, 10);
    assert.deepEqual(await text(page, "dd"), ["1", "?", "?"]);
    await page.keyboard.press("s");
    assert.deepEqual(await text(page, "dd"), ["1", "6", "?"]);
    await page.click(".answer");
    assert.deepEqual(await text(page, "dd"), ["1", "6", "7"]);
    await page.keyboard.press("End");
    await page.click("#ask");
    assert.deepEqual(await gradients(page), ["26", "26", "26"]);
    // Ticking the switch again starts afresh, even on the last frame.
    await page.uncheck("#quiz");
    await page.check("#quiz");
    assert.deepEqual(await gradients(page), []);
  }));

/** Everything that a reader can do without asking for a gradient. */
async function moves(page) {
  const press = (key) => [key, () => page.keyboard.press(key)];
  const click = (clickCount) => (selector) => [
    `${selector} ×${clickCount}`,
    async () => {
      const { x, y, width, height } = await page.evaluate((selector) => {
        document.querySelector(selector).scrollIntoView({ block: "nearest", inline: "nearest" });
        return document.querySelector(selector).getBoundingClientRect().toJSON();
      }, selector);
      await page.mouse.click(x + width / 2, y + height / 2, { clickCount });
    },
  ];
  const pressOn = (key) => (selector) => [`${key} on ${selector}`, () => page.press(selector, key)];
  const boxes = Array.from({ length: await page.locator(".box").count() }, (_, i) => `.box[data-box="${i}"]`);
  const titles = boxes.map((box) => `${box} text`);
  return [
    ...["ArrowRight", "ArrowLeft", "Home", "End"].map(press),
    ...["#next", "#back", "#slider", "summary"].map(click(1)),
    ...["#next", "#back", "#quiz"].map(click(2)),
    pressOn("PageUp")("#slider"),
    ...["#next", ...boxes].map(pressOn("Enter")),
    ...titles.map(click(1)),
    ...titles.map(click(2)),
  ];
}

test("no control gives a gradient away, in any frame", () =>
  open("diamond", async (page) => {
    await page.check("#quiz");
    const controls = await moves(page);
    for (let frame = 1; frame <= 16; frame++) {
      for (const [name, move] of controls) {
        await slide(page, frame);
        await move();
        assert.deepEqual(await gradients(page), [], `${name}, in frame ${frame}`);
      }
    }
  }));

test("a hidden gradient is nowhere in the document, not even in an attribute", () =>
  open("division", async (page) => {
    // y = x/b − b, with x = [2, 6] and b = 2, and [710, 930] sent back. The subtraction gives b
    // −1640, and the division −710·2/4 − 930·6/4 = −355 − 1395 = −1750. Together they are −3390.
    const secrets = ["710", "930", "1640", "355", "1395", "1750", "3390"];
    const found = async () => {
      const words = await page.evaluate(() =>
        [...document.querySelectorAll("aside, aside *, main *")].map((element) => {
          const said = [...element.attributes].filter(({ name }) => /^(aria-|title|alt|value|data-)/.test(name));
          return [element.textContent, ...said.map(({ value }) => value)];
        }),
      );
      return secrets.filter((secret) => words.join().includes(secret));
    };
    await page.check("#quiz");
    const [frames, seen] = [await length(page), new Set()];
    for (let frame = frames; frame > 0; frame--) {
      await slide(page, frame);
      assert.deepEqual(await found(), [], `frame ${frame}`);
    }
    // In order, one press in each frame is enough to see them all.
    for (let frame = 1; frame <= frames; frame++) {
      await slide(page, frame);
      await page.keyboard.press("s");
      assert.equal(await page.locator(".unasked").count(), 0);
      (await found()).forEach((secret) => seen.add(secret));
    }
    assert.deepEqual([...seen], secrets);
  }));

for (const name of ["diamond", "network", "spring"]) {
  test(`${name}: at random, only what was asked for shows`, () =>
    open(name, async (page) => {
      await page.check("#quiz");
      const [roll, controls, frames] = [dice(name.length), await moves(page), await length(page)];
      const shown = () =>
        page.$$eval("#frame [data-grad]", (rows) => rows.map((row) => [row.dataset.grad, !row.textContent.endsWith("?")]));
      const asked = new Set();
      for (let turn = 0; turn < 40; turn++) {
        const [what, move] = controls[roll(roll(2) ? 13 : controls.length)];
        if (roll(2)) await slide(page, 1 + roll(frames));
        await (turn % 20 === 19 ? page.reload() : move());
        if (turn % 20 !== 19 && what === "#quiz ×2") asked.clear();
        const hidden = (await shown()).find(([, isShown]) => !isShown);
        if (hidden && roll(3) === 0) {
          await page.keyboard.press("s");
          asked.add(hidden[0]);
        }
        for (const [grad, isShown] of await shown()) assert.equal(isShown, asked.has(grad), `${what}, at turn ${turn}`);
        // A box has at most one gradient, and a gradient at most one box.
        const filled = await page.$$eval(".box", (boxes) => boxes.filter((box) => /grad(?! \?)/.test(box.textContent)).length);
        assert.ok(filled <= asked.size, `${what}, at turn ${turn}`);
      }
    }));
}

test("a click on any box goes to a frame that is about it", async () => {
  const after = async (page, frame, name) => {
    await slide(page, frame);
    await clickBox(page, name);
    return [await page.textContent("#pass"), await page.textContent("h2")].join(", ");
  };
  await open("diamond", async (page) => {
    assert.equal(await after(page, 4, /^x/), "Forward pass, Compute h");
    assert.equal(await after(page, 4, /^constant/), "Forward pass, Compute h");
    assert.equal(await after(page, 1, /^y/), "Forward pass, Compute y");
    assert.equal(await after(page, 6, /^x/), "Backward pass, Step 4: x");
    assert.equal(await after(page, 6, /^constant/), "Backward pass, Step 3: h");
  });
  await open("spring", async (page) => {
    assert.match(await after(page, 1, /more$/), /^Forward pass, Ops, not shown: \d+$/);
    assert.match(await after(page, await length(page), /more$/), /^Backward pass, Gradients sent, not shown: \d+$/);
    await page.keyboard.press("End");
    assert.deepEqual(await text(page, "dt"), ["gradient of p", "gradient of v", "gradient of k"]);
    for (const name of [/^p$/, /^v$/, /^k$/]) assert.match(await gradOf(page, name).textContent(), /^grad ≈-?\d/);
  });
});

test("a reload keeps the place, the switch and the answers, but not those of another graph", async () => {
  copyFileSync(file("diamond"), file("changing"));
  await open("changing", async (page) => {
    await page.check("#quiz");
    await slide(page, 9);
    await page.click(".answer");
    await page.keyboard.press("ArrowRight");
    await page.reload();
    assert.deepEqual([await place(page), await text(page, "dd")], [10, ["?", "6", "?"]]);
    copyFileSync(file("division"), file("changing"));
    await page.reload();
    assert.deepEqual([await place(page), await gradients(page)], [10, []]);
    for (const [address, frame] of [["#3", 3], ["#nonsense", 1], ["#999", await length(page)], ["#0", 1]]) {
      await page.goto(page.url().split("#")[0] + address);
      await page.waitForFunction((frame) => parseInt(document.getElementById("count").textContent) === frame, frame);
    }
  });
});

test("Tab reaches the controls, and then every box from the top down", () =>
  open("diamond", async (page) => {
    const stops = [];
    for (let i = 0; i < 10; i++) {
      await page.keyboard.press("Tab");
      stops.push(await page.evaluate(() => document.activeElement.id || document.activeElement.ariaLabel));
    }
    assert.deepEqual(stops.slice(0, 4), ["back", "slider", "next", "quiz"]);
    assert.deepEqual(stops.slice(-3), ["h = multiply", "#2 = multiply", "y = add"]);
    assert.deepEqual(stops.slice(-5, -3).sort(), ["constant", "x"]);
    assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), "solid");
    await page.keyboard.press("Enter");
    assert.equal(await page.textContent("h2"), "Compute y");
  }));

test("the network's page has the labels, and says what its marks mean", () =>
  open("network", async (page) => {
    for (const mark of ["#2", "0 and 1", "≈", "Grey"]) assert.ok((await page.innerText("#key")).includes(mark), mark);
    const fill = (name) => box(page, name).locator("rect").evaluate((rect) => getComputedStyle(rect).fill);
    assert.notEqual(await fill(/^x$/), await fill(/^loss/), "a constant, and an op that has not run");
    await page.keyboard.press("End");
    await clickBox(page, /cross_entropy/);
    await page.click("#next");
    assert.equal(await page.textContent("h2"), "Back to logits");
    assert.equal(await page.textContent("dt:text-is('labels') + dd"), "[0, 1]");
  }));

test("2,000 ops: loading searches no list for each box, and a step touches a few nodes", () =>
  open("whole-spring", async (page) => {
    // Reading a frame's data is the inner step of any search through the frames.
    await page.addInitScript(() => {
      const { get } = Object.getOwnPropertyDescriptor(globalThis.HTMLElement.prototype, "dataset");
      globalThis.reads = 0;
      Object.defineProperty(globalThis.HTMLElement.prototype, "dataset", {
        get() {
          globalThis.reads++;
          return get.call(this);
        },
      });
    });
    await page.reload();
    const [frames, reads] = [await length(page), await page.evaluate(() => globalThis.reads)];
    assert.equal(await page.locator(".box").count(), 2803);
    assert.ok(reads > frames && reads < 10 * frames, `${reads} reads for ${frames} frames`);
    for (const frame of [1000, frames - 1000]) {
      await slide(page, frame);
      const [changes, reads] = await page.evaluate(() => {
        const observer = new MutationObserver(() => {});
        observer.observe(document.body, { subtree: true, attributes: true, childList: true });
        globalThis.reads = 0;
        document.getElementById("next").click();
        return [observer.takeRecords().length, globalThis.reads];
      });
      assert.equal(await place(page), frame + 1);
      assert.ok(changes < 50 && reads < 50, `${changes} changes and ${reads} reads`);
    }
  }));

test("an MLP's text stays large, and fits the width of a desktop", async () => {
  const measure = (page) =>
    page.evaluate(() => {
      const graph = document.getElementById("graph");
      return [13 * graph.querySelector("svg").getScreenCTM().a, graph.scrollWidth - graph.clientWidth];
    });
  const [[size, overflow], [phoneSize]] = [await open("mlp", measure), await open("mlp", measure, PHONE)];
  assert.ok(size > 11.9 && phoneSize > 11.9, `${size} and ${phoneSize} pixels`);
  assert.equal(overflow, 0);
});

test("a short phone shows the explanation, and says when there is more", () =>
  open("network", async (page) => {
    let signs = 0;
    for (let frame = await length(page); frame > 0; frame--) {
      await slide(page, frame);
      const seen = await page.evaluate(() => {
        const [why, panel, nav] = ["#why", "#panel", "nav"].map((one) => document.querySelector(one).getBoundingClientRect());
        const fits = nav.bottom <= innerHeight && document.documentElement.scrollWidth <= innerWidth;
        const isCut = document.getElementById("frame").getBoundingClientRect().bottom > panel.bottom + 1;
        return { fits, isCut, explains: why.top >= panel.top && why.bottom <= panel.bottom };
      });
      assert.ok(seen.fits && seen.explains, `frame ${frame}`);
      if (seen.isCut) assert.ok(await page.isVisible("#below span"), `frame ${frame}`);
      signs += seen.isCut;
    }
    assert.ok(signs > 0);
    await page.tap("#below span");
    assert.ok((await page.$eval("#panel", (panel) => panel.scrollTop)) > 0);
  }, SHORT_PHONE));

test("the smallest graphs step to their end", async () => {
  for (const name of ["constant", "leaf", "nothing-drawn"]) {
    await open(name, async (page) => {
      for (const [, move] of await moves(page)) await move();
      await page.keyboard.press("End");
      assert.equal(await page.textContent("h2"), "The end");
    });
  }
});
