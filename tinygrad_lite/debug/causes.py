"""The causes that `check_engine` can name. A hint says where to look, but not what to write."""

from typing import NamedTuple


class Cause(NamedTuple):
    kind: str
    statement: str  # {form} stands for the operation, as in "x * y".
    hint: str


ROOT = Cause(
    "root",
    "The gradient of the result does not start at 1.",
    "What is the derivative of the result with respect to itself? The first rule that runs "
    "already needs it.",
)
EVERY_ROOT = Cause(
    "root",
    "Other nodes are given a gradient of 1 too, but only the result should start at 1.",
    "What should a node's gradient be before the backward pass reaches it? Find each line that "
    "sets a gradient to 1, and see for which nodes it runs.",
)
OVERWRITES = Cause(
    "overwrites",
    "A node that is used twice keeps the gradient from only one of its uses.",
    "Each use of a node contributes to its gradient. What happens to the first contribution when "
    "the second arrives? Look at every operation, and not only at this one.",
)
NO_WALK = Cause(
    "order",
    "The backward pass sends no gradient from the result to its inputs.",
    "Does each result remember its inputs and its rule, and does backward() run that rule?",
)
TWICE = Cause(
    "order",
    "A node passes its gradient on more than once.",
    "List the rules in the order in which backward() runs them. How often is each one there?",
)
WALK = Cause(
    "order",
    "The backward pass skips a node, or runs its rule before its gradient has arrived.",
    "List the nodes that backward() visits. Is each node of the graph there, even if two hold the "
    "same number? Which must come first?",
)
EARLY = Cause(
    "order",
    "A node passes its gradient on before that gradient is complete, or passes it on twice.",
    "List the nodes in the order in which backward() visits them. How often is the shared node "
    "there, and have all the nodes that use it come before it?",
)
EVERY_PATH = Cause(
    "order",
    "The backward pass visits a node once for each path to it, which takes exponential time.",
    "This graph has 90 operations, but a billion paths. How can a node collect all of its "
    "gradient first, and pass it on once?",
)
STORAGE = Cause(
    "rule",
    "A leaf does not keep the number that it was given.",
    "Look at what the constructor does with its argument.",
)
VALUE = Cause(
    "rule",
    "The value of {form} is wrong.",
    "The fault is in the forward pass. An operation returns a new node that holds the result, and "
    "leaves its inputs as they were.",
)
DERIVATIVE = Cause(
    "rule",
    "The derivative of {form} is wrong.",
    "Work out the derivative with respect to each input on paper, at this point. Then compare it "
    "with what the rule gives to that input.",
)
NO_DERIVATIVE = Cause(
    "rule",
    "No gradient passes through {form}.",
    "Does the result of this operation remember its inputs and its rule, as other results do?",
)
FACTOR = Cause(
    "rule",
    "The gradients of both + and * are wrong by the same factor.",
    "Look at what the rules have in common: how does a contribution reach a node's gradient?",
)
FORGETS = Cause(
    "rule",
    "The backward pass stops at {form}, and does not reach the nodes before it.",
    "How does backward() find the nodes that a result was made from? Does the result of this "
    "operation tell it about all of them?",
)
UPSTREAM = Cause(
    "rule",
    "The rule of {form} is right only when its result is the last node.",
    "The chain rule multiplies two numbers, and the local derivative is one of them. Which is the "
    "other? Other rules may have the same fault.",
)
REFLECTED = Cause(
    "reflected",
    "With a plain number on the left, as in {form}, the answer is wrong.",
    "Python calls the reflected method of the operand on the right. In that method, which side of "
    "the operator is `self` on? Check each of your reflected methods.",
)
CRASH = Cause(
    "crash",
    "The engine raised an error.",
    "Run this code, and look at the type and the value of each name in the line that fails.",
)
ENDLESS = Cause(
    "crash",
    "The engine does not finish.",
    "What should end this loop, and does each turn of the loop come closer to that?",
)
VARIES = "Your numbers may change from run to run, since a set keeps no order."
