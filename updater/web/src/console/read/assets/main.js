// The keys, the buttons and the forms.

import { complain, part, webLink } from "./page.js";
import { get, send } from "./server.js";
import * as list from "./sources.js";
import * as shown from "./view.js";

const REFRESH_EVERY = 60_000;
const PINS_AT_ONCE = 10;

const attempt = (action) => (async () => action())().catch(complain);
const openSource = (source) => source && shown.open(source.source);
const scroll = (pages) => part("pane").scrollBy({ top: pages * part("pane").clientHeight, behavior: "instant" });

async function refresh() {
  await list.load();
  if (shown.view.name) shown.showHead();
  shown.fetchAhead({ afresh: true });
}

// Returns whether the browser allowed it.
function openTab(address) {
  const tab = open("about:blank");
  if (!tab) return false;
  tab.opener = null;
  tab.location.replace(address);
  return true;
}

// The pins that could not be opened stay, and are listed.
async function openPins() {
  const { items } = await get("entries", { pinned: true, oldest_first: true, limit: PINS_AT_ONCE });
  const opened = items.filter((pin) => webLink(pin.link) && openTab(pin.link));
  const onPage = (pin) => shown.view.entries.find((entry) => entry.cursor === pin.cursor) ?? pin;
  await shown.mark(opened.map(onPage), "pinned", false);
  if (opened.length < items.length) await shown.open("pinned");
}

function edit() {
  const [source, fields] = [list.sources.get(shown.view.name), part("subscription").querySelector("form").elements];
  if (!source) return;
  fields.title.value = source.title;
  fields.folders.value = source.folders.join("\n");
  fields.rating.value = source.rating;
  fields.subscribed.checked = source.subscribed;
  part("subscription").showModal();
}

const actions = {
  next: () => shown.step(1),
  previous: () => shown.step(-1),
  nextSource: shown.nextSource,
  previousSource: () => openSource(list.previous()),
  firstSource: () => openSource(list.unread()[0]),
  lastSource: () => openSource(list.unread().at(-1)),
  down: () => scroll(0.8),
  up: () => scroll(-0.8),
  pin: () => shown.toggle("pinned"),
  star: () => shown.toggle("starred"),
  read: () => shown.toggle("read"),
  readAll: () => shown.readAll().then(refresh),
  openPins,
  original: () => webLink(shown.current()?.link) && openTab(shown.current().link),
  older: shown.older,
  newer: shown.newer,
  async reload() {
    await refresh();
    if (shown.isView(shown.view.name)) await shown.open(shown.view.name);
  },
  fold() {
    document.body.classList.toggle("folded");
    shown.current()?.element.scrollIntoView({ block: "start" });
    shown.view.steppedTo = part("pane").scrollTop;
  },
  find() {
    document.body.classList.remove("wide", "reading");
    part("find").select();
  },
  hideList: () => document.body.classList.toggle("wide"),
  showList: () => document.body.classList.remove("wide", "reading"),
  help: () => part("help").showModal(),
  add: () => part("subscribe").showModal(),
  edit,
  close: () => document.querySelector("dialog[open]")?.close(),
  dismiss: () => (part("error").hidden = true),
  signOut: () => send("POST", "logout").then(() => location.assign("/login?next=%2Fread")),
};

// The table of keys that `?` shows is also what defines them.
const keys = new Map([...part("help").querySelectorAll("kbd")].map((key) => [key.dataset.key, key.dataset.does]));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog[open]") || event.target.closest("input:not([type=checkbox]), select")) return;
  if (event.key === " " && event.target.closest("button, input, audio, video")) return;
  const action = actions[keys.get(event.key === " " && event.shiftKey ? "Shift+ " : event.key)];
  if (!action) return;
  event.preventDefault();
  attempt(action);
});

addEventListener("click", (event) => {
  const place = shown.view.entries.findIndex((entry) => entry.element.contains(event.target));
  if (place >= 0) shown.moveTo(place);
  const { action, view, mark } = event.target.closest("[data-action], [data-view], [data-mark]")?.dataset ?? {};
  if (action) attempt(actions[action]);
  if (mark) attempt(() => shown.toggle(mark));
  if (view && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    attempt(() => shown.open(view));
  }
});

part("find").addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  const found = event.key === "Enter" && list.listed()[0];
  event.target.value = "";
  event.target.blur();
  list.narrow();
  attempt(() => openSource(found));
});
for (const id of ["find", "folder", "show-all"]) part(id).addEventListener("input", list.narrow);
part("folder").addEventListener("change", (event) => {
  event.target.blur();
  shown.fetchAhead();
});
part("pane").addEventListener("scroll", () => attempt(shown.followScrolling), { passive: true });

// A dialog stays open, with the cause, until its form is accepted.
function onSubmit(id, save) {
  const [dialog, form] = [part(id), part(id).querySelector("form")];
  const [refusal, button] = [form.querySelector(".notice"), form.querySelector(".primary")];
  dialog.addEventListener("close", () => (refusal.hidden = true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.setAttribute("aria-busy", "true");
    try {
      await save(form.elements);
      form.reset();
      dialog.close();
    } catch (error) {
      Object.assign(refusal, { textContent: error.message, hidden: false });
    }
    button.removeAttribute("aria-busy");
  });
}

// Only what was changed is sent, so that the rest goes on following the source's name and tags.
onSubmit("subscription", async ({ title, folders, rating, subscribed }) => {
  const source = list.sources.get(shown.view.name);
  await send("PATCH", `subscriptions/${source.source}`, {
    title: title.value === source.title ? null : title.value,
    folders: folders.value === source.folders.join("\n") ? null : folders.value.split("\n"),
    rating: Number(rating.value),
    subscribed: subscribed.checked,
  });
  await refresh();
});

onSubmit("subscribe", async ({ url, file }) => {
  if (file.files.length > 0) {
    const { rejected } = await send("POST", "import", file.files[0]);
    await refresh();
    if (rejected.length > 0) throw new Error(rejected.map((line) => `${line.url}: ${line.cause}`).join("\n"));
  } else {
    const added = await send("POST", "subscriptions", { url: url.value });
    await refresh();
    await openSource(added);
  }
});

const named = () => location.hash.slice(1);
addEventListener("hashchange", () => shown.isView(named()) && attempt(() => shown.open(named())));
// Marks that an app has set meanwhile show when the reader comes back.
document.addEventListener("visibilitychange", () => document.hidden || attempt(refresh));
setInterval(() => document.hidden || attempt(refresh), REFRESH_EVERY);

attempt(async () => {
  await refresh();
  // A phone shows the list or the entries, and begins with the list.
  const hasRoom = part("pane").offsetWidth > 0;
  if (shown.isView(named())) await shown.open(named());
  else if (hasRoom) await shown.open(list.unread()[0]?.source ?? "all");
});
