// Shows one frame at a time. Every number is already in the page, so nothing is computed here.
//
// The frames wait in a template, out of sight. Each gradient in them has a number, `data-grad`,
// which is the same wherever that gradient appears. It gets onto the screen only through
// `isShown`, and only `ask` adds to what is shown. So no way of moving can give an answer away.

const WHY = {
  start: "Step with the buttons or the ← and → keys, or click a box to go to it.",
  forward: "The op computes its value, and remembers its arguments for the way back.",
  seed: "The backward pass starts at the end of the graph. Unless another gradient is given, the end changes one for one with itself.",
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
/** The picture's text is 13 pixels high, and is never shrunk below 12. */
const LEAST_SCALE = 12 / 13;

const all = (selector, within) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const [graph, panel, pass, count, frame, key, below, back, next, slider, quiz, askButton] =
  "graph panel pass count frame key below back next slider quiz ask".split(" ").map((id) => document.getElementById(id));
const svg = graph.querySelector("svg");

// What the page holds. It is indexed once, so that a step costs the same in a graph of any size.

const frames = [...document.getElementById("frames").content.children];
const last = frames.length - 1;
/** The first frame of the backward pass. */
const turn = frames.findIndex((section) => !/start|forward/.test(section.dataset.kind));
const boxes = all(".box", svg).map((element) => ({
  element,
  name: element.querySelector("text").textContent,
  lines: all(".grad", element),
  top: element.transform.baseVal[0].matrix.f,
  arrowsIn: [],
  users: [],
  /** The frames that are about this box. */
  frames: [],
  /** Its running totals: from which frame, which gradient, and the lines of text. */
  totals: [],
}));
/** The box that stands for all the tensors that are left out, if there are any. */
const rest = boxes.find((box) => !box.element.querySelector(".value"));
const subjects = frames.map(({ dataset }) => (dataset.kind.endsWith("gap") ? rest : boxes[dataset.at]));
/** For each frame, the boxes that it changes. */
const changes = frames.map((section, index) => {
  subjects[index]?.frames.push(index);
  const filled = all("pre", section).map((pre) => {
    pre.remove();
    const box = boxes[pre.dataset.box];
    box.totals.push({ index, grad: pre.dataset.grad, lines: pre.textContent.split("\n") });
    return box;
  });
  return section.dataset.kind === "forward" ? [subjects[index]] : filled;
});
for (const arrow of all(".arrow", svg)) {
  boxes[arrow.dataset.to].arrowsIn.push(arrow);
  boxes[arrow.dataset.from].users.push(boxes[arrow.dataset.to]);
}
const topDown = [...boxes].sort((a, b) => a.top - b.top);

// Where the reader is, and what they have asked for.

let now = 0;
let asked = new Set();
let lit = [];

const isShown = (grad) => !quiz.checked || asked.has(grad);
const totalOf = (box) => box.totals.findLast((total) => total.index <= now);

function go(index) {
  const to = Math.max(0, Math.min(last, index));
  const changed = changes.slice(Math.min(now, to) + 1, Math.max(now, to) + 1).flat();
  now = to;
  new Set(changed).forEach(fillBox);
  key.open = now === 0;
  fillPanel();
  panel.scrollTop = 0;
  light();
  signOverflow();
}

function ask(grad) {
  if (grad === undefined || isShown(grad)) return;
  const hadFocus = frame.contains(document.activeElement);
  asked.add(grad);
  boxes.filter((box) => totalOf(box)?.grad === grad).forEach(fillBox);
  fillPanel();
  frame.querySelector(`[data-grad="${grad}"]`)?.scrollIntoView({ block: "nearest" });
  if (hadFocus) askButton.focus();
  signOverflow();
}

/** Asks for the frame's first hidden gradient. What is given comes before the answer. */
const askNext = () => ask(frame.querySelector(".unasked")?.dataset.grad);

// Drawing.

function fillPanel() {
  const section = frames[now].cloneNode(true);
  section.querySelector("h2").after(make("p", { id: "why", textContent: WHY[section.dataset.kind] }));
  // A frame ends with what it works out, except that the last is only a list.
  if (now < last) all("[data-grad]", section).at(-1)?.classList.add("answer");
  for (const row of all("[data-grad]", section).filter((row) => !isShown(row.dataset.grad))) {
    const ariaLabel = `Show: ${row.querySelector("dt").textContent}`;
    row.querySelector("dd").replaceChildren(make("button", { textContent: "?", ariaLabel }));
    row.classList.add("unasked");
  }
  frame.replaceChildren(section);
  document.body.classList.toggle("backward", now >= turn);
  pass.textContent = now < turn ? "Forward pass" : "Backward pass";
  count.textContent = slider.ariaValueText = `${now + 1} of ${frames.length}`;
  slider.value = now;
  back.ariaDisabled = now === 0;
  next.ariaDisabled = now === last;
  askButton.ariaDisabled = !section.querySelector(".unasked");
}

function fillBox(box) {
  const total = totalOf(box);
  const isHidden = total !== undefined && !isShown(total.grad);
  const isWaiting = frames[box.frames[0]]?.dataset.kind === "forward" && now < box.frames[0];
  const lines = isHidden ? ["grad ?"] : (total?.lines ?? []);
  box.lines.forEach((line, row) => (line.textContent = lines[row] ?? ""));
  box.element.classList.toggle("unasked", isHidden);
  box.element.classList.toggle("waiting", isWaiting);
  box.element.ariaLabel = [box.name, ...lines].join(" ");
}

/** Marks the frame's boxes and arrows, and brings them into view. */
function light() {
  const { kind, parent, position } = frames[now].dataset;
  const marked = [subjects[now], boxes[parent]].filter(Boolean).map((box) => box.element);
  const carries = (arrow) => arrow.dataset.from === parent && (arrow.textContent || position) === position;
  const arrows = (subjects[now]?.arrowsIn ?? []).filter((arrow) => kind === "forward" || carries(arrow));
  lit.forEach((element) => element.classList.remove("lit"));
  lit = [...marked, ...arrows];
  lit.forEach((element) => element.classList.add("lit"));
  // Arrows share trunks, so the marked ones must be drawn last.
  arrows.forEach((arrow) => topDown[0].element.before(arrow));
  if (kind === "start") marked.push(topDown[0].element);
  if (marked.length > 0) bringIntoView(marked[0], marked.at(-1));
}

/** Centres on both boxes if they fit, and otherwise on the second. */
function bringIntoView(first, second) {
  const [view, a, b] = [graph, first, second].map((element) => element.getBoundingClientRect());
  const shift = (low, high) => {
    const both = [Math.min(a[low], b[low]), Math.max(a[high], b[high])];
    const [from, to] = both[1] - both[0] < view[high] - view[low] ? both : [b[low], b[high]];
    if (from >= view[low] && to <= view[high] - 16) return 0;
    return Math.min(from - view[low], (from + to - view[low] - view[high]) / 2);
  };
  graph.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

/** A phone draws no scroll bar, so the panel says when it has more. */
function signOverflow() {
  const bottom = (element) => element.getBoundingClientRect().bottom;
  below.hidden = bottom(key.open ? key : frame) <= bottom(panel) + 1;
}

/** A wide graph shrinks to fit, but only as far as its text stays easy to read. */
function fit() {
  const { width, height } = svg.viewBox.baseVal;
  const [across, down] = [(graph.clientWidth - 24) / width, (graph.clientHeight - 24) / height];
  const scale = Math.max(LEAST_SCALE, Math.min(across, Math.max(down, graph.clientHeight / 800), 1.5));
  Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
}

// The address holds the frame and the switch, as in `#7-hidden`, so a reload or a link keeps them.

/** Changes with any number, so that what was asked of one graph is not shown of the next. */
const fingerprint = frames.reduce((sum, section) => {
  for (const character of section.textContent) sum = (sum * 31 + character.codePointAt(0)) | 0;
  return sum;
}, 0);

function save() {
  const address = new URL(`#${now + 1}${quiz.checked ? "-hidden" : ""}`, location.href);
  history.replaceState({ fingerprint, asked }, "", address);
}

function load() {
  const [, number = 1, hidden] = location.hash.match(/^#(\d+)(-hidden)?$/) ?? [];
  quiz.checked = hidden !== undefined;
  asked = history.state?.fingerprint === fingerprint ? history.state.asked : new Set();
  boxes.forEach(fillBox);
  go(number - 1);
}

// The controls.

/** Goes to the box's first frame in the pass that is showing, or else to the first that uses it. */
function goToBox(box) {
  const inThisPass = (some) => some.frames.find((index) => index < turn === now < turn) ?? Infinity;
  const firstUse = box.users.reduce((first, user) => Math.min(first, inThisPass(user)), Infinity);
  go([inThisPass(box), firstUse, now].find(Number.isFinite));
}

/** The second half of a double click lands on whatever the first put there, so it asks nothing. */
const onSingleClick = (act) => (event) => event.detail < 2 && act(event);

for (const box of topDown) {
  const { element, lines } = box;
  // Tab follows the order of the document.
  svg.append(element);
  element.setAttribute("tabindex", 0);
  element.setAttribute("role", "button");
  element.onclick = onSingleClick(({ clientY }) => {
    const isOnQuestion = element.matches(".unasked") && clientY >= lines[0].getBoundingClientRect().top;
    if (isOnQuestion) ask(totalOf(box).grad);
    else goToBox(box);
  });
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    goToBox(box);
  };
}
frame.onclick = onSingleClick(({ target }) => ask(target.closest(".unasked")?.dataset.grad));
askButton.onclick = onSingleClick(askNext);
next.onclick = () => go(now + 1);
back.onclick = () => go(now - 1);
slider.max = last;
slider.oninput = () => go(+slider.value);
quiz.onchange = () => {
  asked.clear();
  boxes.forEach(fillBox);
  fillPanel();
  signOverflow();
};
below.onclick = () => panel.scrollBy(0, panel.clientHeight * 0.7);
panel.onscroll = key.ontoggle = signOverflow;

const KEYS = {
  ArrowRight: next.onclick,
  ArrowLeft: back.onclick,
  Home: () => go(0),
  End: () => go(last),
  s: (event) => event.repeat || askNext(),
};
KEYS.S = KEYS.s;
addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key](event);
});
// Browsers limit how often the address may change, so it waits for a key or the slider to be let go.
for (const type of ["click", "keyup", "change"]) addEventListener(type, save);
addEventListener("hashchange", load);
addEventListener("resize", () => {
  fit();
  light();
  signOverflow();
});
fit();
load();
