"use strict";
// Everything from the server is shown through textContent, so it stays text.
const byId = (id) => document.getElementById(id);
const make = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
let models = [];

async function call(path, body) {
  const token = byId("token").value;
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body });
  byId("login").hidden = response.status !== 401;
  if (response.status === 401 && !token) throw new Error("This server needs its token.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.problem);
  return answer;
}

// attempt shows what goes wrong in an action.
const attempt = (action) => async (event) => {
  event?.preventDefault();
  byId("problem").hidden = true;
  try {
    await action();
  } catch (error) {
    byId("answer").hidden = true;
    Object.assign(byId("problem"), { textContent: error.message, hidden: false });
  }
};

async function connect() {
  ({ models } = await call("v1/models"));
  byId("model").replaceChildren(...models.map((model) => make("option", model.name)));
  byId("ask").hidden = false;
  showFields();
}

function showFields() {
  const { text, options = [], extra = [], id } = models[byId("model").selectedIndex];
  const names = new Set([...text, ...options, ...extra, ...(id ? [id] : [])]);
  byId("fields").replaceChildren(...[...names].map((name) => {
    const label = make("label", name);
    label.append(Object.assign(make(text.includes(name) ? "textarea" : "input"), { name: `column:${name}`, dir: "auto" }));
    return label;
  }));
  byId("answer").hidden = true;
  byId("fields").querySelector("textarea").focus();
}

async function ask() {
  const cells = [...byId("fields").children].map((label) => [label.firstChild.textContent, label.lastChild.value]);
  const body = JSON.stringify({ rows: [Object.fromEntries(cells)] });
  const path = `v1/models/${encodeURIComponent(byId("model").value)}/predict`;
  const [prediction] = (await call(path, body)).predictions;
  const label = prediction.predicted || "no label";
  byId("verdict").textContent = { auto: `Automatic: ${label}`, review: `For review; the best guess is ${label}` }[prediction.decision] ?? "Found";
  byId("cells").replaceChildren(...Object.entries(prediction).flatMap(([name, value]) =>
    [make("dt", name), make("dd", typeof value === "string" ? value : JSON.stringify(value))]));
  byId("request").textContent = `POST ${new URL(path, location)}\n\n${body}`;
  Object.assign(byId("answer"), { className: prediction.decision ?? "", hidden: false });
}

byId("login").onsubmit = attempt(connect);
byId("ask").onsubmit = attempt(ask);
byId("ask").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
};
byId("model").onchange = showFields;
attempt(connect)();
