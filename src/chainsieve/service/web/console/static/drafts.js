// What was typed or ticked outlasts a reload, a step back and a new sign-in, within this tab.
const DRAFTED = "form[data-drafts] :is(textarea, input:not([type=file], [type=hidden]))";
const isTick = (field) => field.type === "checkbox";
const draftKey = (field) => [field.form.getAttribute("action"), field.name, isTick(field) && field.value].join(" ");

document.addEventListener("input", ({ target: field }) => {
  if (!field.matches(DRAFTED)) return;
  sessionStorage.removeItem(draftKey(field));
  try {
    sessionStorage.setItem(draftKey(field), isTick(field) ? field.checked : field.value);
  } catch {
    // A paste that is too large to keep is still in its field.
  }
});

function restoreDrafts(root) {
  for (const field of all(DRAFTED, root)) {
    const draft = sessionStorage.getItem(draftKey(field));
    if (draft === null) continue;
    if (isTick(field)) field.checked = draft === "true";
    else field.value = draft;
  }
}

const forgetDrafts = (root) => all(DRAFTED, root).forEach((field) => sessionStorage.removeItem(draftKey(field)));

// A page with a message follows a form that went through.
if (one("main > .message")) all("form[data-drafts=until-sent]").forEach(forgetDrafts);
restoreDrafts(document);
one("form[action='/sign-out']")?.addEventListener("submit", () => sessionStorage.clear());

