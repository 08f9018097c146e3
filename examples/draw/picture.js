// From any picture to one like MNIST's: white on black, fitted to 20 pixels, and centred by mass.

const range = (length) => Array.from({ length }, (_, i) => i);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** For each pixel, the median of nine spread along its line: `length` pixels, `stride` apart. */
function medians(shades, length, stride) {
  const nine = new Float32Array(9);
  const gap = Math.ceil(length / 12);
  return shades.map((_, i) => {
    const at = Math.floor(i / stride) % length;
    for (let k = 0; k < 9; k++) nine[k] = shades[i + stride * clamp((k - 4) * gap, -at, length - 1 - at)];
    return nine.sort()[4];
  });
}

/** Turns an ImageData into its ink: black, and as opaque as the ink is strong. */
export function keepInk({ data, width, height }) {
  const alpha = new Float32Array(width * height).map((_, i) => data[4 * i + 3] / 255);
  // Where much is transparent, the rest is the ink, whatever its colour.
  const isCutOut = alpha.filter((a) => a === 0).length > alpha.length / 4;
  const grey = alpha.map((_, i) => (data[4 * i] + data[4 * i + 1] + data[4 * i + 2]) / 3);
  // A median ignores a thin stroke but follows a shadow, so it finds the paper's shade at each pixel.
  const paper = medians(medians(grey, width, 1), height, width);
  const contrast = alpha.map((a, i) => a * (isCutOut ? 255 : grey[i] - paper[i]));
  // Is the ink lighter or darker? Strong contrasts decide, and those far from the sheet's edges.
  const inside = (i) => Math.sin((Math.PI * (i % width)) / width) * Math.sin((Math.PI * i) / alpha.length);
  const sign = Math.sign(sum(contrast.map((c, i) => (c * inside(i)) ** 5)));
  // The weakest 40% of the contrast is the paper's grain. So is all of it, if nothing stands out.
  const strongest = Math.max(largest(contrast.map((c) => sign * c)), 60);
  data.fill(0);
  contrast.forEach((c, i) => (data[4 * i + 3] = (255 * ((sign * c) / strongest - 0.4)) / 0.2));
}

/** From the ink in each column, or each row: how far the digit extends, and its centre of mass. */
function measure(profile) {
  let total = 0;
  const before = profile.map((ink) => (total += ink));
  // Leaving out a little at each end keeps a speck of dust from counting as part of the digit.
  const [first, last] = [0.005, 0.995].map((share) => before.findIndex((ink) => ink >= share * total));
  return { extent: last - first + 1, centre: sum(profile.map((ink, i) => ink * (i + 0.5))) / total };
}

/** The 784 pixels, from 0 to 1, for a square ImageData of ink; or null, if there is none. */
export function toMnist({ data, width: side }, isCentred) {
  const inkIn = (left, top, width, height) => {
    let ink = 0;
    for (let y = Math.max(top, 0); y < Math.min(top + height, side); y++) {
      for (let x = Math.max(left, 0); x < Math.min(left + width, side); x++) ink += data[4 * (y * side + x) + 3];
    }
    return ink;
  };
  const across = measure(range(side).map((x) => inkIn(x, 0, 1, side)));
  const down = measure(range(side).map((y) => inkIn(0, y, side, 1)));
  // Each pixel adds up a square of the picture, `step` wide. With its ends, the digit spans about 20.
  const step = isCentred ? Math.max(across.extent, down.extent) / 19 : side / 28;
  const start = ({ centre }, i) => Math.round(isCentred ? centre + (i - 14.5) * step : i * step);
  const size = Math.ceil(step);
  const row = (y) => range(28).map((x) => inkIn(start(across, x), start(down, y), size, size));
  const pixels = Float32Array.from(range(28).flatMap(row));
  const brightest = largest(pixels);
  return brightest > 0 ? pixels.map((ink) => ink / brightest) : null;
}
