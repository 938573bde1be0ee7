// The words and the arithmetic under the picture.

const code = (text) => element("code", text);
const equation = (...parts) => element("span", parts, { className: "equation" });

// Nodes in ∂ notation. The last node is the result.
function symbolOf(n) {
  const { name, brackets } = nodes.at(n);
  return brackets ? `(${name})` : name;
}
const gradientOf = (n) => `∂${page.result}/∂${n === nodes.length - 1 ? page.result : symbolOf(n)}`;
const derivativeIn = (step) => `∂${symbolOf(step.node)}/∂${symbolOf(step.input)}`;

// A number with a caption under it.
function term(id, number, ...caption) {
  const parts = [element("b", number.replaceAll("-", "−"), { id }), element("small", caption)];
  return element("span", parts, { className: "term" });
}

function explain() {
  const step = currentStep();
  const words = !step ? startWords() : isBackward(step) ? backwardWords(step) : forwardWords(step);
  for (const id of ["phase", "headline", "rule", "sums"])
    byId(id).replaceChildren(...(words[id] ?? []));
  const node = step && nodes.at(step.node);
  const place = page.places[node?.place];
  byId("place").textContent = place ? `in ${place}` : "";
  byId("inside").hidden = !step || node.view === state.view;
}

function startWords() {
  const opening = scene.boxes.some((box) => box.opens.length)
    ? ", or a folded box to look inside"
    : "";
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
    headline: ["to ", code(formula ? `${name} = ${formula}` : name)],
    sums: [equation(code(work), "=", term("result", data, "data"))],
  };
}

const heldFixed = (step) => (step.held ? [` with ${step.held} held fixed`] : []);

function backwardWords(step) {
  const [node, input] = [nodes.at(step.node), nodes.at(step.input)];
  const [upstream, local, contribution, before, total] = step.digits.split(" ");
  const gradient = gradientOf(step.input);
  const asked = currentQuestion()?.asks; // A quiz keeps back what it has not yet asked for.
  const words = {
    phase: ["Backward"],
    headline: [
      "from ",
      code(node.name),
      " to ",
      code(input.name),
      step.use ? ` (${step.use})` : "",
    ],
  };
  if (asked === "local") {
    const forward = [node.formula ?? node.name, node.work, node.data].join(" = ");
    return { ...words, rule: ["The forward pass computed ", code(forward)] };
  }
  const derivative = [...new Set([derivativeIn(step), step.here, local].filter(Boolean))].join(
    " = ",
  );
  words.rule = step.reason
    ? [`Nothing passes, because ${step.reason}.`]
    : ["The local derivative is ", code(derivative), ...heldFixed(step)];
  const factors = [
    term("upstream", upstream, "upstream ", gradientOf(step.node)),
    term("local", local, "local"),
  ];
  if (asked === "total") {
    return { ...words, sums: [...factors, term("before", before, gradient, " so far")] };
  }
  if (step.reason) return { ...words, sums: [term("total", total, gradient, " is unchanged")] };
  words.sums = [
    equation(factors[0], "×", factors[1], "=", term("contribution", contribution, "contribution")),
    equation(
      term("before", before, "so\u00a0far"),
      "+",
      term("added", contribution, "contribution"),
      "=",
      term("total", total, gradient, " now"),
    ),
  ];
  return words;
}

function showFollowing() {
  byId("following").hidden = state.followed === null;
  if (state.followed === null) return;
  const { arrivals } = nodes.at(state.followed);
  const count = arrivals.filter((k) => k < state.done).length;
  const progress = arrivals.length
    ? `${count} of ${arrivals.length} contributions`
    : "it starts at 1";
  byId("following").replaceChildren(
    "Following ",
    code(gradientOf(state.followed)),
    `: ${progress} ✕`,
  );
}

// The panel grows for a long step but never shrinks, so that the picture does not jump about.
function holdHeight() {
  const panel = byId("explanation");
  panel.style.minHeight = `${panel.offsetHeight}px`;
}
