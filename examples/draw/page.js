// The page's controls. All that is known of the network comes from `engine.look`.
/* global keepInk, toMnist, largest */

const $ = (id) => document.getElementById(id);
const unpack = (id) => Uint8Array.from(atob($(id).textContent), (letter) => letter.charCodeAt(0));
const engine = (await WebAssembly.instantiate(unpack("engine"))).instance.exports;
// Our view of the memory goes stale when the memory grows, so it is made anew each time.
function mailbox(length) {
  const address = engine.mailbox(length);
  return new Uint8Array(engine.memory.buffer, address, length);
}
const send = (array) => mailbox(array.byteLength).set(new Uint8Array(array.buffer));
send(unpack("weights"));
engine.load();

const SIDE = $("pad").width;
const pad = $("pad").getContext("2d", { willReadFrequently: true });
Object.assign(pad, { lineWidth: 34, lineCap: "round", lineJoin: "round", textAlign: "center", font: "440px sans-serif" });
for (let digit = 0; digit < 10; digit++) {
  const radio = `<input type="radio" name="class" aria-label="${digit}" ${digit === 8 ? "checked" : ""}>`;
  $("classes").insertAdjacentHTML("beforeend", `<label>${radio}<small></small><i></i><b>${digit}</b></label>`);
}
const bars = [...$("classes").children];
/** What is on show. Type `state` in the browser's console for the numbers. */
const state = (window.state = { pixels: null, chosen: 8, steps: 0, timer: null });

function paint(canvas, colour) {
  const bytes = Array.from({ length: 784 }, (_, i) => [...colour(i), 255]).flat();
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(bytes), 28), 0, 0);
}

/** Runs the network forward and backward on these pixels, and shows the outcome. */
function show(pixels, steps) {
  let answer = new Float32Array(10 + 784 + 784);
  if (pixels) {
    send(pixels);
    engine.look(state.chosen);
    answer = new Float32Array(mailbox(answer.byteLength).slice().buffer);
  }
  const [probabilities, gradient, next] = [answer.slice(0, 10), answer.slice(10, 794), answer.slice(794)];
  const guess = probabilities.indexOf(largest(probabilities));
  const steepest = largest(gradient.map(Math.abs));
  Object.assign(state, { pixels, steps, probabilities, gradient, next, guess });

  bars.forEach((bar, digit) => {
    bar.style.setProperty("--p", probabilities[digit]);
    bar.querySelector("small").textContent = pixels ? `${Math.round(100 * probabilities[digit])}%` : "";
  });
  paint($("seen"), (i) => Array(3).fill(255 * (pixels?.[i] ?? 0)));
  paint($("gradient"), (i) => {
    const colour = gradient[i] < 0 ? [70, 160, 255] : [255, 130, 40]; // Blue, where ink lowers the loss.
    const strength = Math.abs(gradient[i]) / (steepest || 1);
    return colour.map((part) => part * strength + 55 * (pixels?.[i] ?? 0) * (1 - strength));
  });
  const after = steps ? `, after ${steps} step${steps > 1 ? "s" : ""}` : "";
  $("verdict").textContent = pixels ? `It reads ${guess}${after}` : "Nothing to read yet";
  $("steepest").textContent = steepest.toPrecision(2);
  document.querySelectorAll(".chosen").forEach((span) => (span.textContent = state.chosen));
  // Unlike `disabled`, this leaves a button with the keyboard's focus.
  $("step").ariaDisabled = !pixels;
  $("descend").ariaDisabled = !pixels || guess === state.chosen;
  $("reset").ariaDisabled = steps === 0;
}

function read(message = "") {
  clearTimeout(state.timer);
  $("message").textContent = message;
  show(toMnist(pad.getImageData(0, 0, SIDE, SIDE), $("centre").checked), 0);
}

function redraw(draw, message) {
  pad.clearRect(0, 0, SIDE, SIDE);
  draw?.();
  read(message);
}

/** Takes up to so many steps, slowly enough to watch, until the chosen class is the likeliest. */
function descend(most) {
  clearTimeout(state.timer);
  if (!state.pixels) return;
  show(state.next, state.steps + 1);
  if (most > 1 && state.guess !== state.chosen) state.timer = setTimeout(descend, 200, most - 1);
}

async function open(file) {
  if (!file) return void ($("message").textContent = "That is no picture file. Try a PNG or a JPEG.");
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    const scale = SIDE / Math.max(image.width, image.height);
    const [width, height] = [image.width, image.height].map((size) => Math.max(Math.round(size * scale), 1));
    const sheet = new OffscreenCanvas(width, height).getContext("2d");
    sheet.imageSmoothingQuality = "high";
    sheet.drawImage(image, 0, 0, width, height);
    const picture = sheet.getImageData(0, 0, width, height);
    keepInk(picture);
    redraw(() => pad.putImageData(picture, (SIDE - width) / 2, (SIDE - height) / 2));
    if (!state.pixels) $("message").textContent = `No ink was found in ${file.name}.`;
  } catch {
    $("message").textContent = `This browser cannot read ${file.name} as a picture. Try a PNG or a JPEG.`;
  }
  URL.revokeObjectURL(image.src);
}

let pen; // Where the pointer last was.
$("pad").onpointerdown = $("pad").onpointermove = (event) => {
  if (!event.isPrimary || event.buttons !== 1) return;
  const at = [event.offsetX, event.offsetY].map((offset) => (offset * SIDE) / $("pad").clientWidth);
  if (event.type === "pointerdown") $("pad").setPointerCapture(event.pointerId);
  if (!$("pad").hasPointerCapture(event.pointerId)) return;
  pad.stroke(new Path2D(`M${event.type === "pointerdown" ? at : pen} L${at} h0.01`)); // A dot too needs a length.
  pen = at;
  read();
};
document.onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
  if (/^\d$/.test(key) && !(ctrlKey || metaKey || altKey)) redraw(() => pad.fillText(key, SIDE / 2, 440));
};
document.onpaste = (event) => open(event.clipboardData.files[0]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
$("pick").onclick = () => Object.assign($("file"), { value: "" }).click();
$("file").onchange = () => open($("file").files[0]);
$("clear").onclick = () => redraw();
$("centre").onchange = $("reset").onclick = () => read();
$("step").onclick = () => descend(1);
$("descend").onclick = () => state.guess !== state.chosen && descend(200);
$("classes").onchange = (event) => {
  clearTimeout(state.timer);
  state.chosen = bars.indexOf(event.target.parentNode);
  show(state.pixels, state.steps);
};
redraw(() => pad.stroke(new Path2D("M105 115 C185 45 335 105 185 222 C365 215 305 425 95 365")));
