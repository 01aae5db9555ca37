// Keeps Today up to date, previews a query as it is typed, and shows that a form is at work. Every screen works without it.

const PAUSE = 1000;
const RETRY = 5000;
const TYPING = 250;

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

function showLive(isLive) {
  const sign = document.querySelector(".live");
  if (sign) sign.hidden = !isLive;
}

// A part that the reader is using stays as it is until the next round.
function isInUse(part) {
  const selection = getSelection();
  return part.querySelector("[aria-busy]") || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

// Changes only what differs, so that the focus and the place of scrolling stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  if (old.matches(".entries") && fresh.matches(".entries")) return updateEntries(old, fresh);
  if (!old.cloneNode().isEqualNode(fresh.cloneNode())) return old.replaceWith(fresh);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  before.slice(after.length).forEach((node) => node.remove());
  after.forEach((node, place) => (before[place] ? update(before[place], node) : old.append(node)));
}

function updateEntries(old, fresh) {
  const known = new Map([...old.children].map((row) => [row.id, row]));
  let next = null;
  for (const row of [...fresh.children].reverse()) {
    const kept = known.get(row.id);
    known.delete(row.id);
    if (kept) {
      [...row.children].forEach((part, place) => update(kept.children[place], part));
    } else {
      row.classList.add("arrived");
      old.insertBefore(row, next);
    }
    next = kept ?? row;
  }
  known.forEach((row) => row.remove());
}

// The server holds each request until an entry is stored, or for some seconds.
async function follow(today) {
  showLive(true);
  for (let seen = today.dataset.seen; ; await sleep(PAUSE)) {
    if (document.hidden) continue;
    try {
      const response = await fetch(`/?seen=${seen}`);
      if (response.redirected) return showLive(false);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("today");
      seen = fresh.dataset.seen;
      fresh.querySelector(".live")?.removeAttribute("hidden");
      [...fresh.children].forEach((part, place) => isInUse(today.children[place]) || update(today.children[place], part));
    } catch {
      showLive(false);
      await sleep(RETRY);
    }
  }
}

// Shows what Entries finds for the query in the box. A newer query gives up the request for an older one.
function previewWhileTyping(box, preview) {
  const isSearchForm = box.form.method === "get";
  let timer, request;
  async function show() {
    request?.abort();
    request = new AbortController();
    const fields = new URLSearchParams(isSearchForm ? new FormData(box.form) : box.dataset.preview);
    fields.set("query", box.value);
    fields.set("preview", "on");
    if (!isSearchForm && !box.value.trim()) return preview.replaceChildren();
    try {
      const response = await fetch(`/entries?${fields}`, { signal: request.signal });
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("preview");
      if (fresh) preview.replaceChildren(...fresh.childNodes);
    } catch {
      // The next key tries again.
    }
  }
  function showSoon(event) {
    clearTimeout(timer);
    // What an input method is still converting is not yet the query.
    if (!event.isComposing) timer = setTimeout(show, TYPING);
  }
  box.addEventListener("input", showSoon);
  box.addEventListener("compositionend", showSoon);
  if (box.value && !preview.childElementCount) show();
}

addEventListener("submit", (event) => event.submitter?.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => {
  document.querySelectorAll("[aria-busy]").forEach((button) => button.removeAttribute("aria-busy"));
});

const today = document.getElementById("today");
if (today) follow(today);
if (document.getElementById("web-push")) import(`./web-push.js${new URL(import.meta.url).search}`);

const queryBox = document.querySelector("[data-preview]");
if (queryBox) previewWhileTyping(queryBox, document.getElementById("preview"));
