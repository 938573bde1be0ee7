// Moving through the steps and the views, with buttons and with keys.

const PLAY_INTERVAL = 900; // Milliseconds.
const PAN = 80; // Pixels for each press of a key.

function update(changes) {
  Object.assign(state, changes);
  state.done = Math.max(0, Math.min(furthest(), state.done));
  if (scene?.view !== state.view) {
    showTrail();
    buildScene(state.view);
  }
  explain();
  showQuiz();
  showFollowing();
  holdHeight();
  refreshCamera();
  fillCells(stepsTold());
  lightStep();
  lightSource();
  byId("slider").value = state.done;
  byId("counter").textContent = `${state.done} / ${steps.length}`;
}

function refreshCamera() {
  const room = `${canvas.clientWidth} × ${canvas.clientHeight}`;
  if (room !== camera.room && !camera.adjusted) frame();
  aim({ room });
}

function go(done) {
  pause();
  update({ done });
}

// The nearest count of steps in one direction whose last step is a stop.
function nextStop(direction, isStop) {
  if (state.followed !== null) {
    const arrivals = new Set(nodes.at(state.followed).arrivals);
    isStop = (k) => arrivals.has(k);
  }
  let done = state.done + direction;
  while (done > 0 && done < steps.length && !isStop(done - 1)) done += direction;
  return done;
}

const move = (direction) => go(nextStop(direction, () => true));
const skip = (direction) => go(nextStop(direction, isVisible));

let timer = null;

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  if (state.done === steps.length && !currentQuestion()) update({ done: 0 });
  byId("play").textContent = "Pause";
  timer = setInterval(() => {
    update({ done: nextStop(1, isVisible) });
    remember();
    if (state.done === furthest()) pause();
  }, PLAY_INTERVAL);
}

// The focus goes to the box that the reader came out of, or else to the start of the picture.
function openView(v) {
  const left = trailTo(state.view);
  rememberWayTo(v);
  update({ view: v });
  const box = scene.boxes.find(({ opens }) => opens.some((inner) => left.includes(inner)));
  if (!currentQuestion()) (box?.shape ?? canvas).focus({ preventScroll: true });
}

function goUp() {
  if (state.view) openView(views.at(state.view).parent);
}

function showStep() {
  if (state.done) openView(nodes.at(currentStep().node).view);
}

// To follow the same node again is to stop following it.
function follow(node) {
  update({ followed: node === state.followed ? null : node });
}

function goToBroken() {
  if (!page.broken) return;
  go(page.broken.step + 1);
  showStep();
}

function showOrHideSource() {
  byId("source").hidden = !byId("source").hidden || !page.source.length;
  update({});
}

const buttons = {
  first: () => go(0),
  previous: () => move(-1),
  next: () => move(1),
  last: () => go(steps.length),
  skip: () => skip(1),
  play: playOrPause,
  up: goUp,
  inside: showStep,
  broken: goToBroken,
  following: () => follow(null),
  fit,
  "zoom-in": () => zoom(1.3),
  "zoom-out": () => zoom(1 / 1.3),
  code: showOrHideSource,
  theme: () => document.documentElement.classList.toggle("dark"),
  help: () => byId("keys").showModal(),
};

const keys = new Map(
  Object.entries({
    ArrowRight: (event) => (event.shiftKey ? skip(1) : move(1)),
    ArrowLeft: (event) => (event.shiftKey ? skip(-1) : move(-1)),
    Enter: buttons.next,
    PageDown: buttons.next,
    PageUp: buttons.previous,
    Home: buttons.first,
    End: buttons.last,
    " ": playOrPause,
    Escape: () => (state.followed === null ? goUp() : follow(null)),
    f: () => state.done && follow(targetOf(currentStep())),
    i: showStep,
    n: goToBroken,
    c: showOrHideSource,
    ArrowUp: () => pan(0, -PAN),
    ArrowDown: () => pan(0, PAN),
    w: () => pan(0, -PAN),
    a: () => pan(-PAN, 0),
    s: () => pan(0, PAN),
    d: () => pan(PAN, 0),
    "+": buttons["zoom-in"],
    "=": buttons["zoom-in"],
    "-": buttons["zoom-out"],
    0: fit,
    "?": buttons.help,
  }),
);

// Whether the browser, or the element that has the focus, has its own use for a key.
function isTaken({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return true;
  if (target.id === "answer") return !["PageDown", "PageUp", "Escape"].includes(key);
  if (target.id === "source") return key === "ArrowUp" || key === "ArrowDown";
  return target.tagName === "BUTTON" && (key === " " || key === "Enter");
}

addEventListener("keydown", (event) => {
  const action = keys.get(event.key) ?? keys.get(event.key.toLowerCase());
  if (!action || isTaken(event)) return;
  event.preventDefault();
  action(event);
});
addEventListener("resize", () => {
  byId("explanation").style.minHeight = "";
  holdHeight();
  refreshCamera();
  lightStep();
});
for (const [id, action] of Object.entries(buttons)) byId(id).onclick = () => action();
byId("slider").oninput = (event) => go(Number(event.target.value));

document.documentElement.classList.toggle(
  "dark",
  matchMedia("(prefers-color-scheme: dark)").matches,
);
document.documentElement.classList.toggle("quiz", Boolean(page.quiz));
byId("slider").max = steps.length;
byId("skip").hidden = views.length === 1;
byId("broken").hidden = !page.broken;
byId("broken").textContent = `First ${page.broken?.kind}`;
listSource();
goToAddress();
