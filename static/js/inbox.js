// Moving through the queue, and making sure that a key decides only an item that was seen.

import { find, findAll, press, toast } from "./app.js";

// An item takes no answer until it has been on screen this long, with no answer attempted meanwhile.
// Early presses are dropped, never saved up for the next item.
const LOOK_MS = 200;

const main = find("#main");
const list = find("#rows");
const requests = new Map();
let readiness = 0;
let undoWanted = false;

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

// Rows that have not changed stay in place. Laying them all out again would cost more than the item does.
function updateRows(fresh) {
  const known = new Map(findAll("#rows a").map((row) => [row.getAttribute("href"), row]));
  const rows = [...fresh.children].map((row) => {
    const old = known.get(row.getAttribute("href"));
    return old?.className === row.className && old.textContent === row.textContent ? old : row;
  });
  for (const row of findAll("#rows a")) if (!rows.includes(row)) row.remove();
  rows.forEach((row, index) => list.children[index] !== row && list.insertBefore(row, list.children[index] ?? null));
}

// Each response brings a picture of the next item, which is shown while the server is asked for the real one.
// It cannot be answered, and it goes away again if the request fails.
function showUpcoming({ verb, path, elt }) {
  const upcoming = find("#upcoming");
  if (!upcoming || !(verb === "post" ? elt.id === "answer" : path.includes(upcoming.dataset.item))) return;
  const picture = upcoming.content.firstElementChild.cloneNode(true);
  for (const part of [picture, ...picture.querySelectorAll("[id], [form]")]) {
    part.removeAttribute("id");
    part.removeAttribute("form");
  }
  picture.inert = true;
  find(".item[inert]")?.remove();
  find("#item").after(picture);
  find("#item").hidden = true;
}

function markCurrentRow() {
  const current = find(`#rows .row[href*="/${find("#item").dataset.item}/"]`);
  for (const row of findAll("#rows [aria-current]")) if (row !== current) row.ariaCurrent = null;
  if (!current) return;
  current.ariaCurrent = "true";
  const lowest = current.offsetTop + 2 * current.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), current.offsetTop - current.offsetHeight);
}

main.addEventListener("click", (event) => {
  const link = event.target.closest("#rows a, .bar a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // A failure is reported through htmx's events.
  htmx.ajax("GET", link.getAttribute("href"), { source: list }).catch(() => {});
});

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
  showUpcoming(requestConfig);
  xhr.addEventListener("loadend", () => {
    requests.delete(xhr);
    holdAnswers();
    if (requests.size) return;
    find(".item[inert]")?.remove();
    find("#item").hidden = false;
    markCurrentRow();
    // Only if that request was an answer that landed: else it would undo the one before.
    if (undoWanted && xhr.status === 200 && find("#notice [form=undo]")) press("u");
    undoWanted = false;
  });
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "reader") return;
  updateRows(find("#fresh-rows").content);
  if (document.activeElement.matches("[type=search]")) return;
  find("#item").focus({ preventScroll: true });
  if (find("#item").getBoundingClientRect().top < 0) target.scrollIntoView();
});

markCurrentRow();
holdAnswers();
