// The picture: one view of the graph, with its cells as they are after the current step.

let scene; // The view on screen, with its elements.

const isGradient = (cell) => cell.role === "grad" || cell.role === "heat";

function buildScene(v) {
  const view = views.at(v);
  canvas.innerHTML = layouts.at(view.layout); // A layout holds none of the user's text.
  const picture = canvas.firstElementChild;
  // In a layout, each text is the number of a cell, and comes after the shape behind it.
  // A square of a heat map has no text, so its number is written as a colour.
  const texts = [...picture.querySelectorAll("text")].map((label) => ({
    ...cells.at(view.cells[label.textContent]),
    label,
    shape: label.previousElementSibling,
  }));
  const squares = [...picture.querySelectorAll('polygon[fill^="#00"]')].map((shape) => ({
    ...cells.at(view.cells[parseInt(shape.getAttribute("fill").slice(1), 16)]),
    shape,
  }));
  const boxes = view.boxes.map((box, b) => ({ ...box, shape: picture.getElementById(`box${b}`) }));
  const edges = view.edges.map((edge, e) => ({
    ...edge,
    shape: picture.getElementById(`edge${e}`),
  }));
  scene = {
    view: v,
    boxes,
    edges,
    cells: [...texts, ...squares],
    boxOf: new Map(boxes.flatMap((box) => expand(box.nodes).map((node) => [node, box]))),
    edgeOf: new Map(edges.flatMap((edge) => edge.steps.map((k) => [k, edge]))),
  };
  boxes.forEach(makeClickable);
  for (const cell of scene.cells.filter(isGradient))
    (cell.label ?? cell.shape).classList.add("grad");
  mount(picture);
}

function makeClickable(box) {
  const { shape } = box;
  shape.parentNode.append(shape); // Tab then visits the boxes in the order of the forward pass.
  shape.classList.add(box.opens.length ? "opens" : "follows");
  shape.setAttribute("tabindex", 0);
  shape.setAttribute("role", "button");
  shape.setAttribute("aria-label", `${box.opens.length ? "Open" : "Follow"} ${box.title}`);
  shape.onfocus = () => shape.matches(":focus-visible") && reveal(shape);
  shape.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    activate(box);
  };
  shape.onclick = (event) => {
    if (dragged || isSecondClick(event)) return;
    const cell = scene.cells.find(({ label, shape }) => [label, shape].includes(event.target));
    // Of a folded box only the gradients can be followed, so that the rest of it opens the box.
    const follows = box.opens.length
      ? cell && isGradient(cell) && state.done > page.forwardSteps
      : cell?.role;
    canvas.focus(); // Or the next key would draw a ring around the box, as if it were lit.
    if (follows) follow(cell.node);
    else activate(box);
  };
}

// The second click of a double click would land on whatever the first one opened. Firefox starts
// its own count again on a new element, so this goes by time and place.
const DOUBLE_CLICK = { milliseconds: 500, pixels: 4 };
let lastClick = null;

function isSecondClick(event) {
  const first = lastClick;
  lastClick = event.detail ? event : null; // A key presses a button with no count of clicks.
  if (!first || !lastClick) return false;
  return (
    event.timeStamp - first.timeStamp < DOUBLE_CLICK.milliseconds &&
    apart(event, first) < DOUBLE_CLICK.pixels
  );
}

function activate(box) {
  if (box.opens.length === 1) openView(box.opens[0]);
  else if (box.opens.length) listViews(box);
  else if (box.values.length === 1) follow(box.values[0]);
  else listValues(box);
}

function fillCells(done) {
  for (const cell of scene.cells) {
    const { text, fill } = stateOf(cell, done);
    if (cell.label) cell.label.textContent = text;
    cell.shape.style.fill = cell.shape.dataset.fill = fill;
    cell.shape.classList.toggle("followed", isGradient(cell) && cell.node === state.followed);
  }
  for (const edge of scene.edges) {
    edge.shape.classList.toggle("blocked", edge.blocked !== null && edge.blocked <= done);
  }
}

// Light the step's edge and its cell, and the box too unless the cell is one of a table.
function lightStep() {
  for (const lit of canvas.querySelectorAll(".lit")) lit.classList.remove("lit");
  const step = currentStep();
  if (!step) return;
  const isOfThisPass = (cell) => (isBackward(step) ? isGradient(cell) : cell.role === "data");
  const cell = scene.cells.find((cell) => cell.node === targetOf(step) && isOfThisPass(cell));
  const box = scene.boxOf.get(targetOf(step));
  const edge = scene.edgeOf.get(state.done - 1);
  const parts = [edge, cell && box?.values.length > 1 ? null : box, cell].filter(Boolean);
  for (const part of parts) part.shape.classList.add("lit");
  const source = edge && scene.boxOf.get(step.node);
  for (const part of [source, box, cell].filter(Boolean)) reveal(part.shape); // The last one wins.
}

// Whether the reader of this view sees anything happen in step k.
function isVisible(k) {
  scene.changes ??= new Set(scene.cells.flatMap(changesOf));
  if (scene.changes.has(k + 1)) return true;
  return scene.edgeOf.get(k)?.steps.length === 1 || leavesBriefBox(k);
}

// A box that shows no data has only its light to show that it is at work.
function leavesBriefBox(k) {
  const boxAt = (k) => k < steps.length && scene.boxOf.get(steps.at(k).node);
  return scene.boxes.some((box) => box.brief) && boxAt(k)?.brief && boxAt(k) !== boxAt(k + 1);
}

// The counts of steps at which a cell's text changes.
function changesOf({ states }) {
  return states.filter(([, text], i) => i && text !== states[i - 1][1]).map(([since]) => since);
}

function showTrail() {
  const crumbs = trailTo(state.view).map((v) =>
    v === state.view
      ? element("span", views.at(v).title, { ariaCurrent: "location" })
      : element("button", views.at(v).title, { onclick: () => openView(v) }),
  );
  byId("trail").replaceChildren(...crumbs.flatMap((crumb) => [" / ", crumb]).slice(1));
  byId("up").disabled = state.view === 0;
}

function listSource() {
  byId("source").hidden = byId("code").hidden = !page.source.length;
  for (const [number, text] of page.source) {
    byId("source").appendChild(element("div", text)).dataset.number = number;
  }
}

function lightSource() {
  const [source, step] = [byId("source"), currentStep()];
  source.querySelector(".lit")?.classList.remove("lit");
  const line = step && source.children[nodes.at(step.node).line];
  if (!line) return;
  line.classList.add("lit");
  source.scrollTop = line.offsetTop - (source.clientHeight - line.clientHeight) / 2;
}
