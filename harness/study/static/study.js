// Leads a participant from consent through the rounds. The operator's words are only set as text.

import { record } from "./recorder.js";

const NUMBERS = 8, COLUMNS = 5, ROWS = 4, PICTURES = 4;
const COPIED = 0.85; // of the text's pairs of letters

const $ = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const clicked = (element) => new Promise((resolve) => { element.onclick = resolve; });
const shuffled = (items) =>
  items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((pair) => pair[1]);

function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  $("running").hidden = !["copy", "point", "view", "choose"].includes(id);
  scrollTo(0, 0);
}

function say(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
  if (text) scrollTo(0, 0);
}

// Tries until the server answers. A refusal is shown, and gives null.
async function ask(path, post) {
  const headers = { "Content-Type": "application/json" };
  const request = post && { method: "POST", headers, body: JSON.stringify(post) };
  for (let wait = 250; ; wait = Math.min(2 * wait, 4000)) {
    const signal = AbortSignal.timeout(60000);
    const response = await fetch(path, { ...request, signal }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok ? answer : response?.status < 500) {
      say(response.ok ? "" : answer?.error ?? response.statusText);
      return response.ok ? answer : null;
    }
    say("The server is not answering. Keep this page open: it will try again.");
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

function pairs(text) {
  const letters = text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return [...letters.slice(1)].map((_, index) => letters.slice(index, index + 2));
}

function copy(text) {
  $("passage").textContent = text;
  $("typed").value = "";
  $("typed").onpaste = $("typed").ondrop = (event) => event.preventDefault();
  $("typed").oninput = () => {
    const typed = new Set(pairs($("typed").value)), wanted = pairs(text);
    $("copied").disabled = wanted.filter((pair) => typed.has(pair)).length < COPIED * wanted.length;
  };
  $("copied").disabled = true;
  show("copy");
  $("typed").focus();
  return clicked($("copied"));
}

function point() {
  const cells = shuffled([...Array(COLUMNS * ROWS).keys()]).slice(0, NUMBERS);
  const targets = cells.map((cell, index) => {
    const target = make("span", { textContent: index + 1, className: index ? "" : "next" });
    target.style.left = `${100 * (cell % COLUMNS + 0.5) / COLUMNS}%`;
    target.style.top = `${100 * (Math.floor(cell / COLUMNS) + 0.5) / ROWS}%`;
    target.onmousemove = () => {
      if (target.className !== "next") return;
      target.className = "hit";
      targets[index + 1]?.classList.add("next");
      $("pointed").disabled = index + 1 < NUMBERS;
    };
    return target;
  });
  $("board").replaceChildren(...targets);
  $("pointed").disabled = true;
  show("point");
  return clicked($("pointed"));
}

// The first round shows one picture of each category.
function view(category) {
  const pictures = category?.pictures ?? study.categories.map((each) => shuffled(each.pictures)[0]);
  const shown = shuffled(pictures).slice(0, PICTURES);
  $("gallery").replaceChildren(...shown.map((src) => make("img", { src, alt: category?.name ?? "" })));
  show("view");
  return clicked($("viewed"));
}

function choose() {
  $("categories").replaceChildren();
  show("choose");
  return Promise.race(study.categories.map((category) => {
    const button = $("categories").appendChild(make("button"));
    button.append(make("img", { src: category.pictures[0], alt: "" }), category.name);
    return clicked(button).then((event) => [category, event]);
  }));
}

// Gives the chosen category and the click that chose it.
async function tasks(recorder, text, category, opened) {
  recorder.visit("copy", opened);
  recorder.visit("point", await copy(text));
  recorder.visit(category ? `view/${category.name}` : "view", await point());
  const viewed = await view(category), choice = await choose();
  recorder.visit(`choose/${choice[0].name}`, viewed);
  return choice;
}

async function takePart(visit) {
  for (const place of document.querySelectorAll(".code")) place.textContent = visit.code;
  show("welcome");
  const begun = await clicked($("begin")), texts = shuffled(study.texts), stopped = clicked($("stop"));
  let choice = [null, begun], saved = 0;
  onbeforeunload = (event) => event.preventDefault();
  while (saved < study.rounds) {
    $("round").textContent = `Round ${saved + 1} of ${study.rounds}`;
    const recorder = record($("typed"), begun.timeStamp, study.maxEvents);
    const finished = tasks(recorder, texts[saved % texts.length], ...choice);
    choice = await Promise.race([finished, stopped.then(() => null)]);
    const page = recorder.stop();
    if (!choice) break;
    show("saving");
    // A refused round is done again, under the server's reason.
    if (await ask("round", { ...visit, round: saved + 1, ...page })) $("progress").value = ++saved;
  }
  onbeforeunload = null;
  $("saved").textContent = `Rounds saved: ${saved} of ${study.rounds}. Nothing more is being recorded.`;
  show("done");
}

async function send(path, post) {
  $("consent").inert = true; // a second click would make a second participant
  const answer = await ask(path, post);
  $("consent").inert = false;
  return answer;
}

async function start(code) {
  const visit = await send("visit", { consent: $("agree").checked, code });
  if (visit) takePart(visit);
}

const study = await ask("study");
$("wording").textContent = study.consent;
$("progress").max = study.rounds;
$("consent").oninput = () => {
  $("join").disabled = !$("agree").checked || Boolean($("code").value.trim());
  $("erase").disabled = !$("code").value.trim();
  $("return").disabled = !$("agree").checked || $("erase").disabled;
};
$("join").onclick = () => start(null);
$("return").onclick = () => start($("code").value);
$("erase").onclick = async () => {
  if (!confirm("Erase everything recorded under this code? This cannot be undone.")) return;
  if (await send("erase", { code: $("code").value })) say("Your recordings are erased.");
};
$("consent").oninput();
show("consent");
