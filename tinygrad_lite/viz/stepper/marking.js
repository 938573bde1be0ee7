// Reading a student's answer to a question of the quiz, and judging it.

const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/;
const WORDS = new Map([
  ["nan", NaN],
  ["inf", Infinity],
  ["+inf", Infinity],
  ["-inf", -Infinity],
]);
const CLOSE = 0.01; // An answer within this share of the right one is right.

// A number, and how far from it another can be and still round to it. Null if it is no number.
function readAnswer(typed) {
  const text = typed
    .toLowerCase()
    .trim()
    .replace(/[−–]/g, "-")
    .replace(/∞|infinity/, "inf");
  if (WORDS.has(text)) return { value: WORDS.get(text), rounding: 0 };
  const parts = text
    .replaceAll(",", ".")
    .split("/")
    .map((part) => part.trim().replace(/^([+-]) +/, "$1"));
  if (parts.length > 2 || !parts.every((part) => DECIMAL.test(part))) return null;
  if (parts.length === 2) return { value: parts[0] / parts[1], rounding: 0 };
  const [mantissa, exponent = 0] = parts[0].split("e");
  const decimals = mantissa.split(".")[1]?.length ?? 0;
  return { value: Number(parts[0]), rounding: 0.500001 * 10 ** (exponent - decimals) };
}

const roundsTo = (answer, x) => Math.abs(answer.value - x) <= answer.rounding;

// Whether the answer is x: nearly, or rounded to two significant digits or more.
function matches(answer, x) {
  if (!Number.isFinite(x)) return Object.is(answer.value, x);
  const lastPlace = 2 * answer.rounding;
  const hasTwoDigits = Math.round(Math.abs(answer.value) / lastPlace) >= 10;
  return Math.abs(answer.value - x) <= CLOSE * Math.abs(x) || (hasTwoDigits && roundsTo(answer, x));
}

// The right answers to a question, and the answers that the usual slips lead to.
function answersTo({ step, asks }) {
  const exact = Object.fromEntries(
    Object.entries(step.exact).map(([name, x]) => [name, Number(x)]),
  );
  const { upstream, local, before, total } = exact;
  if (asks === "local") {
    return {
      right: [local, exact.localByHand],
      slips: [
        [
          upstream * local,
          "That is the whole contribution. The local derivative leaves out the upstream gradient.",
        ],
        [-local, "Check the sign."],
        [exact.input, "That is the data of this input. How fast does the result change with it?"],
        [exact.output, "That is the result of the operation, not its derivative."],
      ],
    };
  }
  return {
    right: [total],
    slips: [
      [upstream * local, "You forgot to add the gradient so far: contributions add up."],
      [before + local, "You forgot the upstream gradient: multiply the local derivative by it."],
      [local, "Multiply by the upstream gradient, and then add the gradient so far."],
      [before + upstream, "You forgot the local derivative: multiply the upstream gradient by it."],
      [before - upstream * local, "Check the sign."],
    ],
  };
}

// The verdict is "right", "wrong", or "unclear", which does not count as a try.
function judge(question, typed) {
  const answer = readAnswer(typed);
  if (!answer) return { verdict: "unclear", hint: "Type a number, such as 0.25, -1/3 or 2e-4." };
  const { right, slips } = answersTo(question);
  const slip = slips.find(([x]) => matches(answer, x));
  // A slip can come close to the right answer. Then the digits that were typed decide.
  const distance = (x) => Math.abs(answer.value - x);
  const isSlip = (x) => slip && distance(slip[0]) < distance(x) && !roundsTo(answer, x);
  const isRight = (x) => matches(answer, x) && !isSlip(x);
  if (right.some(isRight)) return { verdict: "right" };
  if (slip) return { verdict: "wrong", hint: slip[1] };
  if (answer.rounding < 0.1 && roundsTo(answer, right[0])) {
    return { verdict: "unclear", hint: "Give at least two significant digits." };
  }
  return { verdict: "wrong", hint: "That is not right. Try again." };
}
