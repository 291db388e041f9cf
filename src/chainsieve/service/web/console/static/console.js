// Keys, live updates and dropped files. Every page also works without this script.
"use strict";

const REFRESH_MS = 3000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key !== "Escape") return;
    event.target.blur();
    event.target.closest("[data-row]")?.focus();
    return;
  }
  const rows = all("[data-row]");
  const row = event.target.closest("[data-row]");
  const at = rows.indexOf(row);
  const action = {
    "/": () => one("#search")?.focus(),
    j: () => rows[Math.min(at + 1, rows.length - 1)]?.focus(),
    k: () => rows[Math.max(at - 1, 0)]?.focus(),
    n: () => row?.querySelector("[name=note]")?.focus(),
    e: () => row && all("details", row).forEach((details) => (details.open = !details.open)),
    Escape: () => event.target.blur(),
    o: () => row?.querySelector("a[href]")?.click(),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  // The second half of a double click can land on the next hold, on the page that the first loaded.
  const tooSoon = event.target.closest(".waiting") && performance.now() < 700;
  if (tooSoon || (question && !confirm(question))) event.preventDefault();
});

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

// The browser's clock may be wrong, so time left is counted from when the server said it.
const firstSeen = new WeakMap();
function countDown() {
  for (const clock of all("[data-seconds-left]")) {
    if (!firstSeen.has(clock)) firstSeen.set(clock, Date.now());
    const left = clock.dataset.secondsLeft - (Date.now() - firstSeen.get(clock)) / 1000;
    if (left < 7200) {
      const seconds = String(Math.floor(left % 60)).padStart(2, "0");
      clock.textContent = left > 0 ? `${Math.floor(left / 60)}:${seconds} left` : "expired";
    }
    clock.classList.toggle("urgent", left < 300);
  }
}

// A hold never moves or vanishes, or a click meant for it could release its neighbour.
function mergeQueue(queue, fresh) {
  for (const card of all("[data-row]", queue)) {
    const waiting = fresh.querySelector(`[id="${card.id}"]`);
    card.classList.toggle("gone", !waiting);
    card.inert = !waiting;
    waiting?.remove();
  }
  queue.append(...all("[data-row]", fresh));
}

let lastPointed = 0;
document.addEventListener("pointermove", () => (lastPointed = Date.now()));

function isInUse(region) {
  const selection = getSelection();
  return (
    region.matches(":focus-within") ||
    region.querySelector("details[open]") ||
    (region.matches(":hover") && Date.now() - lastPointed < 2 * REFRESH_MS) ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

async function refresh() {
  const status = one("#live");
  try {
    const signal = AbortSignal.timeout(10 * REFRESH_MS);
    const reply = await fetch(location.href, { headers: { "x-refresh": "1" }, signal });
    if (!reply.ok) throw new Error(reply.status === 401 ? "signed out" : `error ${reply.status}`);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    document.title = page.title;
    let state = "live";
    for (const region of all("[data-live]")) {
      const fresh = page.getElementById(region.id);
      if (region.dataset.live === "queue") mergeQueue(region, fresh);
      else if (isInUse(region)) state = "paused";
      else region.replaceChildren(...fresh.childNodes);
    }
    status.textContent = state;
    status.className = state === "live" ? "key low" : "key unknown";
  } catch (error) {
    status.textContent = error.name === "Error" ? error.message : "offline";
    status.className = "key high";
  }
  countDown();
  setTimeout(refresh, REFRESH_MS);
}

countDown();
setInterval(countDown, 1000);
if (one("#live")) setTimeout(refresh, REFRESH_MS);
