// The first page: consent, coming back with a code, and erasing.

import { memory, remember } from "./memory.js";
import { $, bar, make, say, show } from "./screen.js";
import { ask } from "./server.js";
import { takePart } from "./visit.js";

const TAB = 8; // spaces, as in the style sheet

async function send(path, post) {
  const focused = document.activeElement;
  $("consent").inert = $("erase").disabled = true;
  for (const id of ["join", "return"]) bar(id, "Waiting for the server…");
  const answer = await ask(path, post);
  $("consent").inert = false;
  offer();
  focused?.focus({ preventScroll: true });
  return answer;
}

// The server makes a new code from the token, so asking twice makes no second participant.
async function start(study, code) {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))], { edition } = study;
  remember({ token: memory.token ?? bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("") });
  const visit = await send("visit", { consent: $("agree").checked, code, token: memory.token, edition });
  if (!visit.error) {
    remember({ visit: { ...visit, edition } });
    $("code").value = "";
    return takePart(study);
  }
  // What was agreed to may no longer be the wording.
  const now = await ask("study"), isChanged = now.edition && now.edition !== edition;
  if (isChanged) greet(now);
  say(isChanged ? "The study has changed. Please read this page again." : visit.error);
}

async function erase() {
  if (!confirm("Erase everything recorded under this code? This cannot be undone.")) return;
  if ((await send("erase", { code: $("code").value })).error) return;
  $("code").value = "";
  offer();
  say("Your recordings are erased.");
}

function offer() {
  const hasCode = Boolean($("code").value.trim()), agrees = $("agree").checked;
  bar("join", hasCode ? "You have entered a code below. Clear it to start as someone new."
    : !agrees && "Tick the box to start.");
  bar("return", !hasCode ? "Enter your code first." : !agrees && "To take part again, tick the box above too.");
  $("erase").disabled = !hasCode;
}

// An indented line stays indented where it wraps.
function indented(line) {
  const spaces = [...line.match(/^[ \t]*/)[0]]
    .reduce((sum, blank) => sum + (blank === " " ? 1 : TAB - sum % TAB), 0);
  const span = make("span", { textContent: line, dir: "auto" });
  span.style.setProperty("--spaces", spaces);
  return span;
}

function greet(study) {
  $("wording").replaceChildren();
  for (const part of study.consent.split(/(\r\n?|\n)/)) $("wording").append(part.trim() ? indented(part) : part);
  $("agree").checked = false;
  $("consent").oninput = offer;
  $("join").onclick = () => start(study, null);
  $("return").onclick = () => start(study, $("code").value);
  $("erase").onclick = erase;
  $("code").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    if ($("return").disabled) say($("return-why").textContent);
    else $("return").click();
  };
  offer();
  show("consent");
}

const study = await ask("study");
if (!study.error) {
  if (memory.visit) takePart(study);
  else greet(study);
}
