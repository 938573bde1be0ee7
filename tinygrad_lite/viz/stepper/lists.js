// The list that a box opens when it stands for several scopes, or for several Values.

// Of each view's path, the list shows what tells it from the others.
function listViews(box) {
  const paths = box.opens.map((v) => views.at(v).title.split(" / "));
  const differs = (name, level) => paths.some((path) => path[level] !== name);
  const entry = (v, i) => ({
    ...views.at(v),
    title: paths[i].filter(differs).join(" / ") || views.at(v).title,
    choose: () => openView(v),
  });
  showList(`Open one of ${box.title}`, box.opens.map(entry));
}

function listValues(box) {
  const entry = (n) => ({ ...nodes.at(n), title: nodes.at(n).name, choose: () => follow(n) });
  showList(`Follow a gradient in ${box.title}`, box.values.map(entry));
}

// Each entry shows its numbers as they are now. Those that hold NaN or inf come first.
function showList(title, entries) {
  const button = (entry) => {
    const numbers = (entry.summary ?? []).map((c) => stateOf(cells.at(c), stepsTold()).text);
    const warning = entry.broken ? [element("small", "NaN or inf", { className: "alarm" })] : [];
    const content = [
      element("b", entry.title),
      ...numbers.map((text) => element("small", text)),
      ...warning,
    ];
    const onclick = (event) => {
      if (isSecondClick(event)) return;
      byId("list").close();
      entry.choose();
    };
    return element("button", content, { onclick });
  };
  pause();
  const brokenFirst = entries.sort((a, b) => Boolean(b.broken) - Boolean(a.broken));
  byId("list-title").textContent = title;
  byId("members").replaceChildren(...brokenFirst.map(button));
  byId("list").showModal();
  byId("members").firstChild.focus();
}

for (const button of document.querySelectorAll("dialog .close")) {
  button.onclick = (event) => isSecondClick(event) || button.closest("dialog").close();
}
