// Moving through the queue, and making sure that a key decides only an item that was seen.

import { find, findAll, press, toast } from "./app.js";

// An item takes no answer until it has been on screen this long, with no answer attempted meanwhile.
// Early presses are dropped, never saved up for the next item.
const LOOK_MS = 200;

const main = find("#main");
const requests = new Map();
let readiness = 0;
let undoWanted = false;
let scrolled = 0;

const isWriting = () => [...requests.values()].includes("post");

function holdAnswers() {
  const turn = ++readiness;
  delete main.dataset.ready;
  if (requests.size) return;
  // No frame is drawn in a hidden tab, so the wait starts when the item can be seen.
  requestAnimationFrame(() => setTimeout(() => turn === readiness && (main.dataset.ready = ""), LOOK_MS));
}

function move(step) {
  if (isWriting()) return;
  const rows = findAll("#rows a");
  const at = rows.findIndex((row) => row.ariaCurrent);
  const target = at < 0 ? find(step > 0 ? "[rel=next]" : "[rel=prev]") : rows[at + step];
  if (!target) return;
  // Marked at once, so that quick presses add up while the item is still loading.
  if (at >= 0) [rows[at].ariaCurrent, target.ariaCurrent] = [null, "true"];
  target.click();
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function showCurrentRow() {
  const list = find("#rows");
  const row = list.querySelector("[aria-current]");
  list.scrollTop = scrolled;
  if (!row) return;
  const lowest = row.offsetTop + 2 * row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(scrolled, lowest), row.offsetTop - row.offsetHeight);
}

document.addEventListener("shortcut", (event) => {
  const key = event.detail;
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "u" && isWriting()) undoWanted = true;
  else if (key === "u" && !find("#undo")) toast("#notice", "There is no decision to undo.");
  else if (key !== "m" || !requests.size) return;
  event.preventDefault();
});

document.addEventListener(
  "click",
  (event) => {
    if (!event.target.closest("[data-decides]")) return;
    const inView = findAll(".side").some(isInView);
    if ("ready" in main.dataset && inView && !find(".draft:not([hidden])")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!inView) find("#item").scrollIntoView();
    holdAnswers();
  },
  { capture: true },
);

// A newer request replaces one that only reads, but never one that writes.
document.addEventListener("htmx:confirm", (event) => isWriting() && event.preventDefault());

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  requests.set(xhr, requestConfig.verb);
  holdAnswers();
  xhr.addEventListener("loadend", () => {
    requests.delete(xhr);
    holdAnswers();
    if (requests.size) return;
    for (const row of findAll("#rows a")) {
      row.ariaCurrent = row.matches(".row") && row.href.includes(find("#item").dataset.item) ? "true" : null;
    }
    // Only if that request was an answer that landed: else it would undo the one before.
    if (undoWanted && xhr.status === 200 && find("#notice [form=undo]")) press("u");
    undoWanted = false;
  });
});

document.addEventListener("htmx:beforeSwap", () => (scrolled = find("#rows").scrollTop));
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "panes") return;
  showCurrentRow();
  if (document.activeElement.matches("[type=search]")) return;
  find("#item").focus({ preventScroll: true });
  if (find("#item").getBoundingClientRect().top < 0) find(".reader").scrollIntoView();
});

showCurrentRow();
holdAnswers();
