// The words and the arithmetic under the picture.

const code = (text) => element("code", text);
const equation = (...parts) => element("span", parts, { className: "equation" });

// A number with a caption under it.
function term(id, number, ...caption) {
  const parts = [element("b", number.replaceAll("-", "−"), { id }), element("small", caption)];
  return element("span", parts, { className: "term" });
}

function explain() {
  const step = currentStep();
  const words = !step ? startWords() : isBackward(step) ? backwardWords(step) : forwardWords(step);
  for (const id of ["phase", "headline", "rule", "sums"]) byId(id).replaceChildren(...(words[id] ?? []));
  const node = step && nodes.at(step.node);
  byId("place").textContent = node?.place ? `in ${node.place}` : "";
  byId("inside").hidden = !step || node.view === state.view;
}

function startWords() {
  const opening = scene.boxes.some((box) => box.opens.length) ? ", or a folded box to look inside" : "";
  const quiz = page.quiz ? " The questions begin with the backward pass." : "";
  return {
    phase: ["Start"],
    headline: [`Only the leaves have numbers.${quiz}`],
    rule: [`Press › or the right arrow key. Click a Value to follow its gradient${opening}.`],
  };
}

function forwardWords(step) {
  const { name, formula, work, data } = nodes.at(step.node);
  return {
    phase: ["Forward"],
    headline: ["to ", code(formula === name ? name : `${name} = ${formula}`)],
    sums: [equation(code(work), "=", term("result", data, "data"))],
  };
}

function backwardWords(step) {
  const [node, input] = [nodes.at(step.node), nodes.at(step.input)];
  const [upstream, local, contribution, before, total] = step.digits;
  const asked = currentQuestion()?.asks; // A quiz keeps back what it has not yet asked for.
  const words = {
    phase: ["Backward"],
    headline: ["from ", code(node.name), " to ", code(input.name), step.use ? ` (${step.use})` : ""],
  };
  if (asked === "local") {
    const forward = [node.formula, node.work, node.data].join(" = ");
    return { ...words, rule: ["The forward pass computed ", code(forward)] };
  }
  const derivative = [...new Set([step.derivative, step.here, local].filter(Boolean))].join(" = ");
  words.rule = step.reason
    ? [`Nothing passes, because ${step.reason}.`]
    : ["The local derivative is ", code(derivative)];
  const factors = [term("upstream", upstream, "upstream ", node.gradient), term("local", local, "local")];
  if (asked === "total") {
    return { ...words, sums: [...factors, term("before", before, input.gradient, " so far")] };
  }
  if (step.reason) return { ...words, sums: [term("total", total, input.gradient, " is unchanged")] };
  words.sums = [
    equation(factors[0], "×", factors[1], "=", term("contribution", contribution, "contribution")),
    equation(
      term("before", before, "so far"), "+",
      term("added", contribution, "contribution"), "=",
      term("total", total, input.gradient, " now"),
    ),
  ];
  return words;
}

function showFollowing() {
  byId("following").hidden = state.followed === null;
  if (state.followed === null) return;
  const { gradient, arrivals = [] } = nodes.at(state.followed);
  const count = arrivals.filter((k) => k < state.done).length;
  const progress = arrivals.length ? `${count} of ${arrivals.length} contributions` : "it starts at 1";
  byId("following").replaceChildren("Following ", code(gradient), `: ${progress} ✕`);
}

// The panel grows for a long step but never shrinks, so that the picture does not jump about.
function holdHeight() {
  const panel = byId("explanation");
  panel.style.minHeight = `${panel.offsetHeight}px`;
}
