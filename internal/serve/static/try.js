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

// Each action takes a turn. One whose turn has passed shows nothing, so a late answer cannot stand beside a newer text.
let turn = 0;

function nextTurn() {
  byId("answer").hidden = byId("problem").hidden = byId("pending").hidden = true;
  const own = ++turn;
  return () => own === turn;
}

// attempt shows what goes wrong in an action.
const attempt = (action) => async (event) => {
  event?.preventDefault();
  const isLatest = nextTurn();
  try {
    await action(isLatest);
  } catch (error) {
    if (isLatest()) Object.assign(byId("problem"), { textContent: error.message, hidden: false });
  }
  if (isLatest()) byId("pending").hidden = true;
};

const chosen = () => models[byId("model").selectedIndex];
const typed = () => [...byId("fields").children].map((label) => [label.firstChild.textContent, label.lastChild.value]);

async function connect() {
  ({ models } = await call("v1/models"));
  byId("model").replaceChildren(...models.map((model) => make("option", model.name)));
  byId("ask").hidden = false;
  showModel();
  byId("fields").querySelector("textarea").focus();
}

// refresh follows the server's reloads.
async function refresh() {
  const latest = (await call("v1/models")).models;
  models = models.map((model) => latest.find(({ name }) => name === model.name) ?? model);
  showModel();
}

function showModel() {
  const { model, problem, text, options = [], numbers = [], extra = [], id } = chosen();
  byId("serving").textContent = `Serving ${model}`;
  const heldBack = problem ? `A change was not applied, so ${model} answers as before: ${problem}` : "";
  if (byId("held-back").textContent !== heldBack) Object.assign(byId("held-back"), { textContent: heldBack, hidden: !problem });
  const names = [...new Set([...text, ...options, ...numbers, ...extra, ...(id ? [id] : [])])];
  const values = new Map(typed());
  if (JSON.stringify(names) === JSON.stringify([...values.keys()])) return;
  byId("fields").replaceChildren(...names.map((name) => {
    const label = make("label", name);
    const field = make(text.includes(name) ? "textarea" : "input");
    label.append(Object.assign(field, { name: `column:${name}`, dir: "auto", value: values.get(name) ?? "" }));
    return label;
  }));
}

async function ask(isLatest) {
  byId("pending").hidden = false;
  const row = Object.fromEntries(typed());
  const body = JSON.stringify({ rows: [row] });
  const path = `v1/models/${encodeURIComponent(byId("model").value)}/predict?explain=${chosen().kind === "classifier"}`;
  const [{ predictions: [prediction], notes = [] }] = await Promise.all([call(`${path}&try=true`, body), refresh()]);
  if (!isLatest()) return;
  byId("read-as").hidden = !prediction.read_as;
  const { spans, because, because_columns, read_as, review_reason, ...cells } = prediction;
  const facts = [...(spans ? showSpans(row[chosen().text[0]], spans) : showDecision(prediction)), ...Object.entries(cells)];
  byId("cells").replaceChildren(...facts.flatMap(([name, value]) =>
    [make("dt", name), make("dd", typeof value === "string" ? value : JSON.stringify(value))]));
  byId("notes").replaceChildren(...notes.map((note) => make("li", note)));
  byId("request").textContent = `POST ${new URL(path, location)}\n\n${body}`;
  Object.assign(byId("answer"), { className: prediction.decision ?? "", hidden: false });
}

// showDecision marks the words that weighed most in the text as the model read it, and returns the rest of the explanation.
function showDecision({ predicted, decision, because, because_columns, read_as, review_reason }) {
  const label = predicted || "no label";
  byId("verdict").textContent = decision === "auto" ? `Automatic: ${label}` : `For review; the best guess is ${label}`;
  const words = because ? because.split("|") : [];
  // A word is marked only where it stands whole. A script without spaces has no such edges.
  const letter = "[[\\p{L}\\p{N}]--[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{scx=Thai}\\p{scx=Laoo}\\p{scx=Khmr}\\p{scx=Mymr}]]";
  const edge = `(?:(?<!${letter})|(?!${letter}))`;
  const literals = words.map((word) => [...word].map((point) => `\\u{${point.codePointAt(0).toString(16)}}`).join(""));
  const parts = words.length > 0 ? read_as.split(new RegExp(`${edge}(${literals.join("|")})${edge}`, "iv")) : [read_as];
  byId("marked").replaceChildren(...parts.map((part, i) => (i % 2 ? make("mark", part) : part)));
  return [
    ["Why it goes to review", review_reason], ["Words that weighed most", words.join(", ")],
    ["Columns that weighed most", because_columns?.replaceAll("|", ", ")],
  ].filter(([, value]) => value);
}

// showSpans marks the spans in the text, and returns a name and a value for each.
function showSpans(text, spans) {
  const points = [...text]; // Offsets count code points.
  const between = (start, end) => points.slice(start, end).join("");
  byId("verdict").textContent = ["No entity was found", "Found one entity"][spans.length] ?? `Found ${spans.length} entities`;
  const parts = spans.flatMap(({ start, end, label }, i) => {
    const mark = make("mark", between(start, end));
    mark.dataset.label = label;
    return [between(spans[i - 1]?.end ?? 0, start), mark];
  });
  byId("marked").replaceChildren(...parts, between(spans.at(-1)?.end ?? 0));
  return spans.map(({ start, end, label, confidence }) => [label, `${between(start, end)} (confidence ${confidence.toFixed(2)})`]);
}

byId("login").onsubmit = attempt(connect);
byId("ask").onsubmit = attempt(ask);
byId("ask").oninput = nextTurn;
byId("ask").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
};
byId("model").onchange = showModel;
setInterval(() => {
  // If the server is away, the next question says so.
  if (models.length > 0 && !document.hidden) refresh().catch(() => {});
}, 3000);
attempt(connect)();
