// What Python wrote: every layout, number and name. The scripts only put them on screen.
// They are joined into one module, so each can use what the others define.

const byId = (id) => document.getElementById(id);

function element(tag, content = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat()); // Strings go in as text, never as HTML.
  return made;
}

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The first line of the data is an index. Each other line is one record of one of its tables, and
// is read only when it is needed, so that a large graph opens quickly.
const NEWLINE = 10;
const utf8 = await unpack(byId("data").textContent);
const lineStarts = [0];
for (let end; (end = utf8.indexOf(NEWLINE, lineStarts.at(-1))) >= 0; ) lineStarts.push(end + 1);

function readLine(i) {
  return JSON.parse(new TextDecoder().decode(utf8.subarray(lineStarts[i], lineStarts[i + 1])));
}

const page = readLine(0);

function table(name) {
  const [start, length] = page.tables[name];
  const records = new Map();
  const at = (i) => records.get(i) ?? records.set(i, readLine(start + i)).get(i);
  return { length, at };
}

const TABLES = ["nodes", "steps", "cells", "views", "layouts"];
const [nodes, steps, cells, views, layouts] = TABLES.map(table);

// Where the reader is. Only `update` changes it.
const state = {
  done: 0, // How many steps have been taken.
  view: 0,
  followed: null, // The node whose gradient is followed.
};

const currentStep = () => (state.done ? steps.at(state.done - 1) : null);
const isBackward = (step) => "input" in step;
const targetOf = (step) => step.input ?? step.node; // The node whose number a step changes.

// Each state of a cell is [the steps done when it begins, its text, its colour].
function stateOf(cell, done) {
  const [, text, fill] = cell.states.findLast(([since]) => since <= done);
  return { text, fill };
}

// Python writes a list of numbers as runs, each a first number and a length.
function expand(runs) {
  return runs.flatMap(([first, length]) => Array.from({ length }, (_, i) => first + i));
}

// The views from the whole graph down to view v.
function trailTo(v) {
  return v === null ? [] : [...trailTo(views.at(v).parent), v];
}
