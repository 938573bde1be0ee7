// The quiz: two questions for each backward step, which are answered in order.

const questions = (page.quiz ?? []).flatMap((k) => [
  { k, asks: "local" },
  { k, asks: "total" },
]);
const quiz = {
  marks: "", // For each question that is over: 1 if the first try was right, and otherwise 0.
  missed: false, // Whether the open question has had a wrong answer.
};

// The reader cannot pass the step of the first open question.
const furthest = () => (questions[quiz.marks.length]?.k ?? steps.length - 1) + 1;

function currentQuestion() {
  const question = questions[quiz.marks.length];
  return question?.k === state.done - 1 ? { ...question, step: currentStep() } : null;
}

// How many steps have their numbers on show. A step with an open question is only half done.
const stepsTold = () => state.done - (currentQuestion() ? 0.5 : 0);

function showQuiz() {
  if (!page.quiz) return;
  const question = currentQuestion();
  const [wasAsking, isOver] = [
    document.activeElement.closest("#asking"),
    quiz.marks.length === questions.length,
  ];
  byId("quiz").hidden = false;
  byId("asking").hidden = !question;
  byId("again").hidden = !isOver;
  const right = quiz.marks.replaceAll("0", "").length;
  byId("score").textContent = isOver
    ? `Your score: ${right} of ${questions.length} right at the first try.`
    : "";
  giveFeedback("", "");
  if (question) ask(question);
  else if (wasAsking) byId("next").focus();
}

function ask({ step, asks }) {
  const words =
    asks === "local"
      ? ["What is the local derivative ", code(derivativeIn(step)), ...heldFixed(step), "?"]
      : ["What is ", code(gradientOf(step.input)), " after this step?"];
  const count = element("small", `${quiz.marks.length + 1} of ${questions.length}. `);
  byId("question").replaceChildren(count, ...words);
  byId("answer").focus();
}

function giveFeedback(verdict, text) {
  Object.assign(byId("feedback"), { className: verdict, textContent: text });
}

function closeQuestion(isRight) {
  quiz.marks += isRight && !quiz.missed ? "1" : "0";
  quiz.missed = false;
  byId("answer").value = "";
  update({});
}

function checkAnswer() {
  const { verdict, hint } = judge(currentQuestion(), byId("answer").value);
  if (verdict === "right") closeQuestion(true);
  else byId("answer").select();
  quiz.missed ||= verdict === "wrong";
  giveFeedback(verdict, hint ?? "Right.");
}

byId("check").onclick = checkAnswer;
byId("answer").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Or the same key would press the button that gets the focus next.
  checkAnswer();
};
byId("tell").onclick = () => closeQuestion(false);
byId("again").onclick = () => {
  quiz.marks = "";
  go(0);
  byId("next").focus();
};
