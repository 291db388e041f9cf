// The console's script is these files, joined. Every page also works without it.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector, root = document) => root.querySelector(selector);

const ANSWER_MS = 90_000;
const SETTLE_MS = 1000;

async function ask(url, options = {}) {
  const signal = AbortSignal.timeout(ANSWER_MS);
  const reply = await fetch(url, { headers: { "x-in-place": "1" }, signal, ...options });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return { status: reply.status, ok: reply.ok, page };
}

const problemIn = (page) => one("[role=alert] .sentence", page)?.textContent ?? "That did not work";

// A button that has just moved or changed takes no tap: the tap was meant for what was there before.
const settling = new WeakMap();
function settle(form) {
  form.classList.add("settling");
  clearTimeout(settling.get(form));
  settling.set(form, setTimeout(() => form.classList.remove("settling"), SETTLE_MS));
}

function rearranging(change) {
  const forms = () => all("main form[method=post]");
  const key = (form) => form.getAttribute("action");
  const place = (form) => Math.round(form.getBoundingClientRect().bottom);
  const before = new Map(forms().map((form) => [key(form), place(form)]));
  change();
  forms().filter((form) => before.get(key(form)) !== place(form)).forEach(settle);
}

if (document.body.dataset.standsFor) history.replaceState(null, "", document.body.dataset.standsFor);
if (one("main > .message")) all("main form[method=post]").forEach(settle);

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    event.preventDefault();
  } else if (form.closest("[data-decided-in-place]")) {
    event.preventDefault();
    decide(form, event.submitter);
  } else if (form.method === "post") {
    form.ariaBusy = "true";
  }
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

const upload = one("input[type=file]");
if (upload) {
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    upload.files = event.dataTransfer.files;
    upload.form.requestSubmit();
  });
}

// Sections that are slow to look up arrive after the page.
all("[data-load]").forEach(async (section) => {
  const waiting = one("p", section);
  const link = [...waiting.childNodes];
  waiting.textContent = "Looking them up…";
  const { ok, page } = await ask(section.dataset.load).catch(() => ({}));
  const why = page ? problemIn(page) : "the service did not answer";
  rearranging(() => {
    if (ok) section.replaceWith(page.getElementById(section.id));
    else waiting.replaceChildren(`Not known: ${why}. `, ...link);
  });
});

