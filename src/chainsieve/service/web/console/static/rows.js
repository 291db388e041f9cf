// Holds and alerts are decided where they stand. A decided one keeps its place and its size,
// so that a second tap cannot land on its neighbour.
const lastSent = new WeakMap();
all("[data-part]").forEach((part) => lastSent.set(part, part.innerHTML));

// The note field is in no part, so whoever is typing there is never interrupted.
function renewPart(row, part, fresh) {
  if ((lastSent.get(part) ?? part.innerHTML) === fresh.innerHTML) return false;
  lastSent.set(part, fresh.innerHTML);
  if (part.contains(document.activeElement)) row.focus({ preventScroll: true });
  part.replaceChildren(...fresh.childNodes);
  restoreDrafts(part);
  return true;
}

function renewRow(row, fresh) {
  const gone = fresh.matches(".gone");
  let isOvertaken = false; // A refusal stays until what it was about has changed.
  for (const part of all("[data-part]", row)) {
    const name = part.dataset.part;
    const freshPart = one(`[data-part=${name}]`, fresh);
    if (gone ? name !== "outcome" : name === "refusal" && !isOvertaken && !freshPart.children.length) continue;
    if (renewPart(row, part, freshPart) && ["obstacles", "outcome"].includes(name)) isOvertaken = true;
  }
  if (gone !== row.matches(".gone")) {
    for (const control of all("button[name], [type=checkbox]", row)) {
      if (control === document.activeElement) row.focus({ preventScroll: true });
      control.disabled = gone;
    }
    all("[name=note]", row).forEach((note) => (note.readOnly = gone));
  }
  row.className = fresh.className;
}

function showRefusal(row, text) {
  const part = one("[data-part=refusal]", row);
  const note = Object.assign(document.createElement("p"), { className: "problem", textContent: text });
  rearranging(() => part.replaceChildren(note));
  lastSent.set(part, part.innerHTML);
}

let decisionsMade = 0;

async function decide(form, button) {
  const row = form.closest("[data-row]");
  const body = new URLSearchParams(new FormData(form, button));
  form.ariaBusy = button.ariaBusy = "true";
  try {
    const { status, ok, page } = await ask(form.getAttribute("action"), { method: "POST", body });
    if (status === 401) {
      const then = `${location.pathname}${location.search}#${row.id}`;
      return location.assign(`/sign-in?${new URLSearchParams({ then })}`);
    }
    const fresh = page.getElementById(row.id);
    if (!fresh) return showRefusal(row, problemIn(page));
    if (ok) forgetDrafts(form);
    if (ok && !fresh.matches(".gone")) form.reset();
    rearranging(() => renewRow(row, fresh));
    if (ok) row.focus({ preventScroll: true });
    settle(form);
  } catch {
    showRefusal(row, "No answer came, so it may or may not have been done. Reload to see.");
  } finally {
    decisionsMade++;
    form.ariaBusy = button.ariaBusy = null;
  }
}

if (location.hash) document.getElementById(location.hash.slice(1))?.closest("[data-row]")?.focus();

