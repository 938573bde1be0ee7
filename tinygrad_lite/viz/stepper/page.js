"use strict";
// Python has laid out every view and computed every number. This file only puts them on screen.

const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);
const steps = page.steps.map((row) => {
  if (row.length === 3) return { node: row[0], work: row[1], result: row[2] };
  const [node, input, rule, here, upstream, local, contribution, total, cell, colour] = row;
  return { backward: true, node, input, rule, here, upstream, local, contribution, total, cell, colour };
});
const madeAt = new Map(); // The step that computes each node,
const addedAt = new Map(); // and the steps that add to its gradient.
steps.forEach((step, k) => {
  if (!step.backward) madeAt.set(step.node, k);
  else if (addedAt.has(step.input)) addedAt.get(step.input).push(k);
  else addedAt.set(step.input, [k]);
});
const nonfinite = new Set(page.nonfinite);

let done = 0; // How many steps have been taken.
let view, svg, wholeView, boxOf, edgeOf, timer;

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// ---- Views

function openView(v) {
  view = page.views[v];
  byId("canvas").innerHTML = page.layouts[view.layout]; // A layout holds none of the user's text.
  svg = byId("canvas").firstElementChild;
  for (const text of svg.querySelectorAll("text")) text.dataset.cell = text.textContent;
  const { width, height } = svg.viewBox.baseVal;
  const spare = Math.max(1, 420 / Math.max(width, 1.8 * height)) * 1.04; // A tiny graph is not blown up.
  wholeView = [(width * (1 - spare)) / 2, (height * (1 - spare)) / 2, width * spare, height * spare];
  look(wholeView);
  boxOf = new Map(view.boxes.flatMap((box, b) => box.nodes.map((node) => [node, b])));
  edgeOf = new Map(view.edges.flatMap((ks, e) => ks.map((k) => [k, e])));
  view.boxes.forEach((box, b) => {
    if (!box.opens.length) return;
    const shape = svg.getElementById(`box${b}`);
    shape.classList.add("opens");
    shape.tabIndex = 0;
    shape.onclick = () => dragged || enter(box);
    shape.onkeydown = (event) => event.key === "Enter" && enter(box);
  });
  const trail = [];
  for (let outer = view; outer; outer = page.views[outer.parent]) trail.unshift(outer.title);
  byId("trail").textContent = trail.join(" / ");
  byId("members").hidden = true;
  show();
}

function enter(box) {
  if (box.opens.length === 1) return openView(box.opens[0]);
  const button = (v) => element("button", page.views[v].title.split(" / ").pop(), { onclick: () => openView(v) });
  byId("members").replaceChildren(...box.opens.map(button));
  byId("members").hidden = false;
  show();
}

function goUp() {
  if (!byId("members").hidden) byId("members").hidden = true;
  else if (view.parent !== null) openView(view.parent);
  show();
}

// Whether step k happens in plain sight, rather than inside a folded box or outside this view.
function isShown(k) {
  const box = view.boxes[boxOf.get(steps[k].node)];
  return Boolean(box) && (edgeOf.has(k) || !box.opens.length);
}

function goToStep() {
  const holds = (box) => box.nodes.includes(steps[done - 1].node);
  let v = 0;
  for (let box; (box = page.views[v].boxes.find(holds)).opens.length; ) {
    v = box.opens.find((inner) => page.views[inner].boxes.some(holds));
  }
  openView(v);
}

// ---- One step

function lastAddition(node, before) {
  return steps[(addedAt.get(node) ?? []).findLast((k) => k < before)];
}

function cellContent(cell) {
  if (typeof cell === "string") return [cell];
  const [prefix, role, node] = cell;
  if (role === "data") {
    if (madeAt.get(node) >= done) return [`${prefix}·`];
    return [prefix + page.data[node], nonfinite.has(node) && page.colours.alarm];
  }
  if (done <= madeAt.size) return [""];
  if (node === page.root) return [`${prefix}1`, page.colours.seed];
  const last = lastAddition(node, done);
  return last ? [prefix + last.cell, last.colour !== "#ffffff" && last.colour] : [`${prefix}0`];
}

function show() {
  for (const text of svg.querySelectorAll("text")) {
    const [content, colour] = cellContent(view.cells[text.dataset.cell]);
    text.textContent = content;
    text.previousElementSibling.style.fill = colour || "";
    text.style.fill = !colour ? "" : colour === page.colours.alarm ? "#ffffff" : "#1a1a1a";
  }
  const step = steps[done - 1];
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (step) {
    const id = edgeOf.has(done - 1) ? `edge${edgeOf.get(done - 1)}` : `box${boxOf.get(step.node)}`;
    svg.getElementById(id)?.classList.add("lit");
    if (edgeOf.has(done - 1)) svg.getElementById(`box${boxOf.get(step.input)}`)?.classList.add("lit");
    const line = byId("source").children[page.lines[step.node]];
    line?.classList.add("lit");
    if (line) byId("source").scrollTop = line.offsetTop - byId("source").offsetTop - byId("source").clientHeight / 2;
  }
  explain(step);
  byId("slider").value = done;
  byId("counter").textContent = `${done} / ${steps.length}`;
  byId("up").disabled = view.parent === null && byId("members").hidden;
  byId("inside").hidden = !step || isShown(done - 1);
}

function term(id, value, caption) {
  const made = element("span", "", { className: "term" });
  made.append(element("b", value.replaceAll("-", "−"), { id }), element("small", caption));
  return made;
}

function equation(...parts) {
  const made = element("span", "", { className: "equation" });
  made.append(...parts);
  return made;
}

function explain(step) {
  const code = (text) => element("code", text);
  const fill = (phase, headline, rule, sums) => {
    byId("phase").textContent = phase;
    byId("headline").replaceChildren(...headline);
    byId("rule").replaceChildren(...rule);
    byId("sums").replaceChildren(...sums);
  };
  if (!step) {
    const hint = view.boxes.some((box) => box.opens.length) ? " Click a folded box to look inside." : "";
    return fill("Start", ["Only the leaves have numbers."], [`Press › or the right arrow key.${hint}`], []);
  }
  const name = code(page.names[step.node]);
  if (!step.backward) {
    return fill("Forward", [name], [], [equation(code(step.work), "=", term("result", step.result, "data"))]);
  }
  const [formula, variable, rule] = page.rules[step.rule];
  const here = step.here ? [", here ", code(step.here)] : [];
  const before = lastAddition(step.input, done - 1)?.total ?? "0";
  fill(
    "Backward",
    ["from ", name, " to ", code(page.names[step.input])],
    ["For ", code(formula), ", the local derivative by ", code(variable), " is ", code(rule), ...here],
    [
      equation(
        term("upstream", step.upstream, "upstream"), "×",
        term("local", step.local, "local"), "=",
        term("contribution", step.contribution, "contribution"),
      ),
      equation(
        term("before", before, "gradient so far"), "+",
        term("added", step.contribution, "contribution"), "=",
        term("total", step.total, "gradient now"),
      ),
    ],
  );
}

// ---- Controls

function go(count) {
  done = Math.max(0, Math.min(steps.length, count));
  if (done === steps.length) pause();
  show();
}

function skip(direction) {
  let count = done + direction;
  while (count > 0 && count < steps.length && !isShown(count - 1)) count += direction;
  go(count);
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  if (done === steps.length) go(0);
  timer = setInterval(() => skip(1), 900);
  byId("play").textContent = "Pause";
}

function look(box) {
  svg.setAttribute("viewBox", box.join(" "));
}

function zoom(factor, event) {
  const { x, y, width, height } = svg.viewBox.baseVal;
  if (width / factor > 4 * wholeView[2] || width / factor < 60) return;
  const at = event
    ? new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse())
    : { x: x + width / 2, y: y + height / 2 };
  look([at.x + (x - at.x) / factor, at.y + (y - at.y) / factor, width / factor, height / factor]);
}

const pointers = new Map();
let dragged = false;
byId("canvas").onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  dragged = false;
};
onpointerup = onpointercancel = (event) => pointers.delete(event.pointerId);
onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  if (!last || (!dragged && distance(event, last) < 4)) return;
  dragged = true;
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  if (other) {
    zoom(distance(event, other) / distance(last, other), other); // A pinch.
  } else {
    const { x, y, width, height } = svg.viewBox.baseVal;
    const scale = svg.getScreenCTM().a;
    look([x - (event.clientX - last.clientX) / scale, y - (event.clientY - last.clientY) / scale, width, height]);
  }
  pointers.set(event.pointerId, event);
};
byId("canvas").onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), event);
};

const actions = {
  first: () => go(0),
  previous: () => go(done - 1),
  next: () => go(done + 1),
  last: () => go(steps.length),
  skip: () => skip(1),
  play: playOrPause,
  up: goUp,
  inside: goToStep,
  fit: () => look(wholeView),
  "zoom-in": () => zoom(1.3),
  "zoom-out": () => zoom(1 / 1.3),
  theme() {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  },
};
const keys = {
  Home: "first", ArrowLeft: "previous", ArrowRight: "next", End: "last", " ": "play", Escape: "up",
  0: "fit", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
onkeydown = (event) => {
  if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.shiftKey && event.key.startsWith("Arrow")) skip(event.key === "ArrowLeft" ? -1 : 1);
  else actions[keys[event.key]]();
};
byId("slider").max = steps.length;
byId("slider").oninput = (event) => go(Number(event.target.value));
byId("skip").hidden = page.views.length === 1;
byId("source").hidden = !page.source.length;
for (const [number, text] of page.source) {
  byId("source").appendChild(element("div", text)).dataset.number = number;
}
openView(0);
