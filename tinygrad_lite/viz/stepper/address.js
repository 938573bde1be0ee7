// The address keeps the reader's place, so that reload, Back and a shared link all work.

const ownsAddress = window.top === window; // In a notebook, the address is the notebook's.

function address(view) {
  const { done, followed } = state;
  const fields = {
    step: done,
    view,
    follow: followed,
    marks: quiz.marks || null,
    missed: quiz.missed || null,
  };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== null))}`;
}

function remember() {
  if (ownsAddress && location.hash !== address(state.view))
    history.replaceState("ours", "", address(state.view));
}

// Each level on the way to view v gets an entry, so that Back goes up one level at a time.
function rememberWayTo(v) {
  if (!ownsAddress || v === state.view) return;
  history.replaceState("ours", "", address(state.view));
  const entered = trailTo(v).filter((level) => level === v || !trailTo(state.view).includes(level));
  for (const level of entered) history.pushState("ours", "", address(level));
}

// Anything in the address that this page does not have is ignored.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const index = (name, count) => {
    const text = fields.get(name) ?? "";
    return /^\d+$/.test(text) && Number(text) < count ? Number(text) : null;
  };
  return {
    place: {
      done: index("step", steps.length + 1) ?? 0,
      view: index("view", views.length) ?? 0,
      followed: index("follow", nodes.length),
    },
    answers: {
      marks: (fields.get("marks") ?? "").replace(/[^01]/g, "").slice(0, questions.length),
      missed: fields.has("missed"),
    },
  };
}

function goToAddress() {
  const { place, answers } = readAddress();
  Object.assign(quiz, answers);
  update(place);
}

// Back and Forward change the view and keep the step. An address that was typed sets everything.
onpopstate = (event) => {
  byId("list").close();
  if (event.state) update({ view: readAddress().place.view });
  else goToAddress();
  remember();
};

// Browsers limit how often the address may change, so a held key or a drag writes it once, at its end.
for (const type of ["keyup", "click", "change"]) addEventListener(type, remember);
