// Shows one frame at a time. Every number is already in the page, so nothing is computed here.

const WHY = {
  start: "Green boxes are leaves, whose gradients we want. Grey ones are constants. Step with the buttons or the ← and → keys, or click a box to go to it.",
  forward: "The op computes its value, and remembers its arguments for the way back.",
  seed: "The backward pass starts at the end of the graph. Unless another gradient is given, it starts from 1: the end changes one for one with itself.",
  reach: "Everything that used this tensor has sent its share, so its gradient is complete and can be passed on.",
  leaf: "A leaf has no arguments, so its gradient is complete and goes no further.",
  send: "The chain rule: the gradient that came in, times the op's derivative with respect to this argument.",
  unbroadcast: "Broadcasting used each element of the argument several times. Its gradient is the sum over those uses.",
  meet: "This tensor was used more than once. A change to it travels along every path, so the gradients add.",
  done: "Each leaf now has its gradient. It says how fast the end changes as that leaf does.",
  constant: "This tensor is a constant, so no gradient flows back from it.",
  "forward-gap": "The graph is too large to show whole. Graph::max_tensors sets how many tensors are drawn.",
  "backward-gap": "The engine sent these too, and the totals include them. The graph is too large to show whole.",
};

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [graph, panel, pass, count, why, back, next, slider, quiz] =
  "graph frames pass count why back next slider quiz".split(" ").map((id) => document.getElementById(id));
const [frames, boxes, arrows] = ["section", ".box", ".arrow"].map((selector) => all(selector));
const last = frames.length - 1;
// The first frame of the backward pass, and the frame that computes each box (-1 for an input).
const turn = frames.findIndex((frame) => !/start|forward/.test(frame.dataset.kind));
const computedAt = boxes.map((_, i) => frames.slice(0, turn).findIndex((frame) => +frame.dataset.at === i));
let now = 0;
let asking = false;

function show(index, answered = false) {
  now = Math.max(0, Math.min(last, index));
  asking = quiz.checked && !answered && frames[now].querySelector(".answer") !== null;
  frames.forEach((frame, i) => (frame.hidden = i !== now));
  document.body.classList.toggle("asking", asking);
  document.body.classList.toggle("backward", now >= turn);
  pass.textContent = now < turn ? "Forward pass" : "Backward pass";
  count.textContent = `${now + 1} of ${frames.length}`;
  why.textContent = WHY[frames[now].dataset.kind];
  next.textContent = asking ? "Show" : "Next →";
  back.setAttribute("aria-disabled", now === 0);
  next.setAttribute("aria-disabled", now === last);
  slider.value = now;
  fillBoxes();
  light(frames[now].dataset);
  panel.scrollTop = 0;
  frames[now].querySelector(".answer, .result")?.scrollIntoView({ block: "nearest" });
}

// Each box shows the last gradient that a frame up to this one gave it.
function fillBoxes() {
  const grads = [];
  frames.slice(0, now + 1).forEach((frame, i) => {
    for (const grad of all("pre", frame)) {
      grads[grad.dataset.box] = asking && i === now ? ["grad ?"] : grad.textContent.split("\n");
    }
  });
  boxes.forEach((box, i) => {
    box.classList.toggle("waiting", computedAt[i] > now);
    all(".grad", box).forEach((line, row) => (line.textContent = grads[i]?.[row] ?? ""));
  });
}

// Marks the frame's boxes and arrows, and brings them into view.
function light({ kind, at, parent, position }) {
  const gap = kind.endsWith("gap") && boxes.find((box) => !box.querySelector(".value"));
  const lit = [boxes[at], boxes[parent], gap].filter(Boolean);
  boxes.forEach((box) => box.classList.toggle("lit", lit.includes(box)));
  for (const arrow of arrows) {
    const carries = arrow.dataset.from === parent && (arrow.textContent || position) === position;
    const on = arrow.dataset.to === at && (kind === "forward" || carries);
    arrow.classList.toggle("lit", on);
    // Arrows share trunks, so the marked one must be drawn last.
    if (on) boxes[0].before(arrow);
  }
  const top = (box) => box.getBoundingClientRect().top;
  if (kind === "start") lit.push(boxes.reduce((a, b) => (top(b) < top(a) ? b : a)));
  if (lit.length === 0) return;
  // Centre on both boxes if they fit, and otherwise on the one that receives the gradient.
  const [view, a, b] = [graph, lit[0], lit.at(-1)].map((element) => element.getBoundingClientRect());
  const shift = (low, high) => {
    const both = [Math.min(a[low], b[low]), Math.max(a[high], b[high])];
    const [from, to] = both[1] - both[0] < view[high] - view[low] ? both : [b[low], b[high]];
    if (from >= view[low] && to <= view[high] - 16) return 0;
    return Math.min(from - view[low], (from + to - view[low] - view[high]) / 2);
  };
  graph.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

// A wide graph shrinks to fit, but only as far as its text stays easy to read.
function fit() {
  const svg = graph.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const [across, down] = [(graph.clientWidth - 24) / width, (graph.clientHeight - 24) / height];
  const scale = Math.max(0.7, Math.min(across, Math.max(down, graph.clientHeight / 800), 1.5));
  Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  show(now, !asking);
}

const forwards = () => (asking ? show(now, true) : now < last && show(now + 1));
const backwards = () => show(now - 1);
const KEYS = { ArrowRight: forwards, ArrowLeft: backwards, Home: () => show(0), End: () => show(last) };

next.onclick = forwards;
back.onclick = backwards;
slider.max = last;
slider.oninput = () => show(+slider.value);
quiz.onchange = () => show(now);
all(".answer").forEach((answer) => (answer.onclick = () => show(now, true)));
// A click goes to the box's frame in the pass that is showing, if it has one there.
boxes.forEach((box, i) => {
  const reached = frames.findIndex((frame, index) => index >= turn && +frame.dataset.at === i);
  box.onclick = () => show(now >= turn && reached >= 0 ? reached : computedAt[i]);
});
addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("resize", fit);
fit();
