// The page of a labeller or an expert. Text from the server only ever goes into textContent.
const KEYS = "1234567890";
const MAX_MATCHES = 30;
const POLL_MS = 5000;
const RETRY_MS = 1500;
// A row takes no answer until it has been on screen this long: an earlier key or tap was meant for the row before.
const READING_MS = 350;
const REFUSALS = {
  answer: "That answer was not saved: the row was answered in another tab, or is no longer yours.",
  undo: "Nothing was undone: you have answered since, in another tab.",
};
const TRAINED = "A model has already been trained on that round. Your new answer counts in exports, and from the next training on.";
const MESSAGES = {
  waiting: ["Nothing to do right now", "Your answers are saved. New rows appear here by themselves."],
  finished: ["Labelling has finished", "Your answers are saved. Thank you."],
  dismissed: ["There is no more work for this link", "Too many answers differed from the known ones. Thank you for your time."],
  revoked: ["This link is no longer valid", "Ask the person who runs the labelling for a new one."],
};

const $ = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => fold(text).match(/[\p{L}\p{N}]+/gu) ?? [];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let view = { phase: "waiting", answered: 0 };
let queue = Promise.resolve();
let waiting = 0; // actions that have not ended
let unsaved = false;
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
        if (response.status === 404) return { phase: "revoked", notice: path === "answer" && "Your last answer was not saved." };
        return { ...(await request("next", {})), notice: REFUSALS[path] };
      }
    } catch {
      // The server is away: say so below, and try again.
    }
    $("trouble").textContent = (path === "answer" ? "Your answer is not saved yet. " : "") + "Trying to reach the server…";
    $("trouble").hidden = false;
    await pause(RETRY_MS);
  }
}

// act sends a request once those before it have ended, so body is a function of the view as it then is.
function act(path, body) {
  clearTimeout(poll);
  document.body.classList.toggle("busy", ++waiting > 0);
  queue = queue.then(async () => {
    const sent = body();
    if (sent) {
      view = await request(path, sent);
      unsaved = false;
      if (path !== "next" || view.question) notify(view.notice || (view.trained && TRAINED));
      show();
    }
    if (view.question && waiting === 1) await pause(READING_MS);
    document.body.classList.toggle("busy", --waiting > 0);
    if (!waiting && (view.phase === "waiting" || view.phase === "finished")) poll = setTimeout(next, POLL_MS);
  });
}

const next = () => act("next", () => ({}));
const undo = () => act("undo", () => view.undo && { ticket: view.undo });

// answer is the one action that is never queued, since it must be for a row that the person has seen.
function answer(label) {
  if (waiting || !view.question) return;
  const { ticket } = view.question;
  unsaved = true;
  $("undo").disabled = false;
  endSearch();
  act("answer", () => ({ ticket, label }));
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function notify(text) {
  $("notice").textContent = text || "";
  $("notice").hidden = !text;
}

// show leaves the search box as it is: the person may be typing in it.
function show() {
  $("count").textContent = view.round ? `Round ${view.round} · ${view.answered} done` : "";
  $("progress").value = view.percent ?? 0;
  $("undo").disabled = !view.undo;
  $("question").hidden = !view.question && document.activeElement !== $("search");
  $("question").classList.toggle("idle", !view.question);
  $("message").hidden = !!view.question;
  if (!view.question) {
    MESSAGES[view.phase].forEach((text, i) => ($("message").children[i].textContent = text));
    return;
  }
  $("text").textContent = view.question.text;
  $("text").scrollTop = 0;
  $("options").replaceChildren(...(view.question.options ?? []).flatMap((value, i) =>
    value ? [element("dt", project.options[i]), element("dd", value)] : []));
  expand(false);
  showChoices();
  scrollTo(0, 0);
}

const isExpanded = () => $("question").classList.contains("expanded");

function expand(whole) {
  $("question").classList.toggle("expanded", whole);
  $("expand").textContent = whole ? "Show less" : "Show the whole text";
  $("expand").ariaExpanded = whole;
  $("expand").hidden = !whole && [$("text"), $("options")].every((box) => box.scrollHeight <= box.clientHeight + 1);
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

// search ignores how words are joined, so "top-up" and "topup" find top_up. Marks only rank, as between C and C++.
function search(query) {
  const words = wordsOf(query);
  const has = (text) => words.every((word) => text.includes(word));
  const rank = (label) => [label.folded === fold(query), label.joined === words.join(""), has(label.joined), true].indexOf(true);
  const matches = (label) => (words.length > 0 ? has(label.all) : label.folded.includes(fold(query)));
  return searchable.filter(matches).sort((a, b) => rank(a) - rank(b));
}

function showChoices() {
  if (!view.question) return;
  const query = $("search").value.trim();
  if (query === "") {
  $("choices").replaceChildren(...view.question.choices.map((label, i) => button(label, KEYS[i])), button(project.none, "N"));
    const checks = view.checked ? "Some rows have known answers, and are used to check quality." : "";
    $("hint").textContent = project.expert ? `“${project.none}” leaves the row without a label.` : checks;
    return;
  }
  const matches = search(query);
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

// beginSearch works with no row on screen too, so that the rest of a word never falls on the row that comes next.
function beginSearch() {
  $("question").hidden = false;
  $("search").focus();
}

function endSearch() {
  $("search").value = "";
  $("search").blur();
  $("question").hidden = !view.question;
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
  if (key === "/") return beginSearch;
  if ($("search").value !== "") return key === "escape" ? endSearch : undefined;
  const label = key === "n" ? project.none : view.question?.choices[KEYS.indexOf(key)];
  return label && (() => answer(label));
}

const project = await request("project");
const descriptions = new Map(project.labels?.map((label) => [label.name, label.description]));
const searchable = [...descriptions].map(([name, description]) => {
  const joined = wordsOf(name).join("");
  return { name, folded: fold(name), joined, all: [joined, ...wordsOf(description ?? "")].join(" ") };
});

document.title = `${project.project} · ${project.expert ? "Review" : "Labelling"}`;
$("project").textContent = project.project;
$("person").textContent = project.person;
$("dashboard").hidden = !project.expert;
$("prompt").textContent = project.expert ? "The labellers could not settle this row. Which label is right?" : "Which label fits best?";
$("undo").onclick = undo;
$("expand").onclick = () => expand(!isExpanded());
addEventListener("resize", () => expand(isExpanded()));
$("search").oninput = () => {
  if ($("search").value === "/") $("search").value = ""; // the key that opens the search, pressed once more
  showChoices();
};
addEventListener("keydown", (event) => {
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = event.target === $("search") ? searchKey(event.key) : pageKey(event.key.toLowerCase());
  if (!action) {
    if (/^\p{L}$/u.test(event.key)) beginSearch(); // The letter lands in the box, and so does an N later in the word.
    return;
  }
  event.preventDefault();
  // A key that is held down must not answer row after row.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
next();
