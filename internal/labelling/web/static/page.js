// The page of a labeller or an expert. Text from the server only ever goes into textContent.
const KEYS = "1234567890";
const MAX_MATCHES = 30;
const POLL_MS = 5000;
const RETRY_MS = 1500;
const MESSAGES = {
  waiting: ["Nothing to do right now", "Your answers are saved. New rows appear here by themselves."],
  finished: ["Labelling has finished", "Your answers are saved. Thank you."],
  dismissed: ["There is no more work for this link", "Too many answers differed from the known ones. Thank you for your time."],
  revoked: ["This link is no longer valid", "Ask the person who runs the labelling for a new one."],
};

const $ = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[_/]/g, " ").toLowerCase();

let view = { phase: "waiting", answered: 0 };
let busy = false;
let marked = 0; // the search match that Enter chooses
let poll;

// request tries until the server answers. Every request is safe to repeat.
async function request(path, body) {
  for (;;) {
    try {
      const response = await fetch(path, { signal: AbortSignal.timeout(30000), ...(body && { method: "POST", body: JSON.stringify(body) }) });
      if (response.status < 500) {
        $("trouble").hidden = true;
        if (response.ok) return await response.json();
        return response.status === 404 ? { phase: "revoked" } : await request("next", {});
      }
    } catch {
      // The server is away: say so below, and try again.
    }
    $("trouble").textContent = (path === "answer" ? "Your answer is not saved yet. " : "") + "Trying to reach the server…";
    $("trouble").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function act(path, body) {
  if (busy) return;
  clearTimeout(poll);
  document.body.classList.toggle("busy", (busy = true));
  view = await request(path, body);
  document.body.classList.toggle("busy", (busy = false));
  show();
  if (view.phase === "waiting") poll = setTimeout(() => act("next", {}), POLL_MS);
}

const answer = (label) => act("answer", { ticket: view.question.ticket, label });

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function show() {
  const working = view.phase === "asking" || view.phase === "waiting";
  $("count").textContent = view.round ? `Round ${view.round} · ${view.answered} done` : "";
  $("progress").value = view.percent ?? 0;
  $("undo").disabled = !working || view.answered === 0;
  $("question").hidden = !view.question;
  $("message").hidden = !!view.question;
  if (!view.question) {
    MESSAGES[view.phase].forEach((text, i) => ($("message").children[i].textContent = text));
    return;
  }
  $("text").textContent = view.question.text;
  $("text").scrollTop = 0;
  $("options").replaceChildren(...(view.question.options ?? []).flatMap((value, i) =>
    value ? [element("dt", project.options[i]), element("dd", value)] : []));
  endSearch();
  scrollTo(0, 0);
}

function button(label, key) {
  const node = $("choice").content.firstElementChild.cloneNode(true);
  const votes = new Map(Object.entries(view.question.votes ?? {})).get(label);
  node.querySelector("kbd").textContent = key;
  node.querySelector("b").textContent = label;
  node.querySelector("small").textContent = descriptions.get(label) ?? "";
  node.querySelector(".votes").textContent = votes ? `${votes} vote${votes > 1 ? "s" : ""}` : "";
  node.classList.toggle("none", label === project.none);
  // The second click of a double click would answer the next row unread.
  node.onclick = (event) => event.detail > 1 || answer(label);
  return node;
}

function showChoices() {
  const words = fold($("search").value).split(/\s+/).filter(Boolean);
  if (words.length === 0) {
    $("choices").replaceChildren(...view.question.choices.map((label, i) => button(label, KEYS[i])), button(project.none, "N"));
    $("hint").textContent = project.expert ? `“${project.none}” leaves the row out of training.` : "Some rows have known answers, and are used to check quality.";
    return;
  }
  const has = (text) => words.every((word) => text.includes(word));
  const rank = (label) => (label.folded === words.join(" ") ? 0 : has(label.folded) ? 1 : 2);
  const matches = searchable.filter((label) => has(label.all)).sort((a, b) => rank(a) - rank(b));
  $("choices").replaceChildren(...matches.slice(0, MAX_MATCHES).map((label) => button(label.name, "")));
  $("hint").textContent = `${matches.length} of ${searchable.length} labels match.` + (matches.length > MAX_MATCHES ? " Type more to narrow them." : "");
  mark(0);
}

function mark(index) {
  const buttons = [...$("choices").children];
  marked = Math.max(0, Math.min(buttons.length - 1, index));
  buttons.forEach((node, i) => node.classList.toggle("marked", i === marked));
  buttons[marked]?.scrollIntoView({ block: "nearest" });
}

function endSearch() {
  $("search").value = "";
  $("search").blur();
  showChoices();
}

// searchKey and pageKey return what a key does, if anything.
function searchKey(key) {
  if (key === "Escape") return endSearch;
  if ($("search").value.trim() === "") return undefined;
  return { ArrowDown: () => mark(marked + 1), ArrowUp: () => mark(marked - 1), Enter: () => $("choices").children[marked]?.click() }[key];
}

function pageKey(key) {
  if (key === "u") return () => $("undo").click();
  if (!view.question) return undefined;
  if (key === "/") return () => $("search").focus();
  if ($("search").value !== "") return key === "escape" ? endSearch : undefined;
  const label = key === "n" ? project.none : view.question.choices[KEYS.indexOf(key)];
  return label && (() => answer(label));
}

const project = await request("project");
const descriptions = new Map(project.labels?.map((label) => [label.name, label.description]));
const searchable = [...descriptions].map(([name, description]) => ({ name, folded: fold(name), all: fold(`${name} ${description ?? ""}`) }));

document.title = `${project.project} · ${project.expert ? "Review" : "Labelling"}`;
$("project").textContent = project.project;
$("person").textContent = project.person;
$("dashboard").hidden = !project.expert;
$("prompt").textContent = project.expert ? "The labellers could not settle this row. Which label is right?" : "Which label fits best?";
$("undo").onclick = () => act("undo", { answered: view.answered });
$("search").oninput = showChoices;
addEventListener("keydown", (event) => {
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = event.target === $("search") ? searchKey(event.key) : pageKey(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer row after row.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
addEventListener("beforeunload", (event) => busy && view.question && event.preventDefault());
await act("next", {});
