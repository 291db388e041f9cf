// Pages with a `#live` light renew their `[data-live]` regions.
const REFRESH_MS = 3000;
const URGENT_SECONDS = 300;

// The browser's clock may be wrong, so time left is counted from when the server said it.
const firstSeen = new WeakMap();
function countDown() {
  for (const clock of all(".waiting:not(.gone) [data-seconds-left]")) {
    if (!firstSeen.has(clock)) firstSeen.set(clock, Date.now());
    const left = clock.dataset.secondsLeft - (Date.now() - firstSeen.get(clock)) / 1000;
    if (left < 7200) {
      const seconds = String(Math.floor(left % 60)).padStart(2, "0");
      clock.textContent = left > 0 ? `${Math.floor(left / 60)}:${seconds} left` : "expired";
    }
    clock.classList.toggle("urgent", left < URGENT_SECONDS);
  }
}

// A hold that has left the queue is asked for by itself, to learn who decided it.
async function withDeparted(page) {
  const departed = all(".waiting:not(.gone)").filter((card) => !page.getElementById(card.id));
  const answers = await Promise.all(departed.map((card) => ask(card.dataset.source)));
  return [page, ...answers.map((answer) => answer.page)];
}

function mergeQueue(queue, pages) {
  for (const card of all("[data-row]", queue)) {
    const fresh = pages.map((page) => page.getElementById(card.id)).find(Boolean);
    if (fresh) renewRow(card, fresh);
    fresh?.remove();
  }
  const arrived = all(`#${queue.id} [data-row]`, pages[0]);
  arrived.flatMap((card) => all("[data-part]", card)).forEach((part) => lastSent.set(part, part.innerHTML));
  queue.append(...arrived);
  arrived.forEach(restoreDrafts);
}

let lastPointed = 0;
document.addEventListener("pointermove", () => (lastPointed = Date.now()));

function isInUse(region) {
  const selection = getSelection();
  return (
    region.matches(":focus-within") ||
    one("details[open]", region) ||
    (region.matches(":hover") && Date.now() - lastPointed < 2 * REFRESH_MS) ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

function renewRegions(pages) {
  let state = "live";
  document.title = pages[0].title;
  for (const region of all("[data-live]")) {
    if (region.dataset.live === "queue") mergeQueue(region, pages);
    else if (isInUse(region)) state = "paused";
    else {
      region.replaceChildren(...(pages[0].getElementById(region.id)?.childNodes ?? []));
      restoreDrafts(region);
    }
  }
  showState(state, state === "live" ? "low" : "unknown");
  countDown();
}

const showState = (text, tone) => Object.assign(one("#live"), { textContent: text, className: `key ${tone}` });

async function refresh() {
  try {
    const before = decisionsMade;
    const { status, ok, page } = await ask(location.href);
    if (ok) {
      const pages = await withDeparted(page);
      // An answer from before a decision would undo it on the page.
      const isCurrent = before === decisionsMade && !one("[data-row] form[aria-busy]");
      if (isCurrent) rearranging(() => renewRegions(pages));
    } else showState(status === 401 ? "signed out" : `error ${status}`, "high");
  } catch {
    showState("offline", "high");
  }
  setTimeout(refresh, REFRESH_MS);
}

countDown();
setInterval(countDown, 1000);
if (one("#live")) setTimeout(refresh, REFRESH_MS);
