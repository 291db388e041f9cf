// Keys move and open things. None of them decides anything.
function neighbour(row, step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(row);
  const beyond = step > 0 ? rows.slice(at + 1) : rows.slice(0, Math.max(at, 0)).reverse();
  return beyond.find((each) => !each.matches(".gone"));
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const row = event.target.closest("[data-row]");
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key !== "Escape") return;
    event.target.blur();
    row?.focus();
    return;
  }
  const action = {
    "/": () => one("#search")?.focus(),
    j: () => neighbour(row, 1)?.focus(),
    k: () => neighbour(row, -1)?.focus(),
    n: () => row && one("[name=note]", row)?.focus(),
    e: () => row && all("details", row).forEach((details) => (details.open = !details.open)),
    o: () => row && one("a[href]", row)?.click(),
    Escape: () => event.target.blur(),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

