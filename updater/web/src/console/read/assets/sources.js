// The list of sources, with their unread counts.

import { copyOf, part, showState } from "./page.js";
import { getAll } from "./server.js";

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const folded = (text) => text.normalize("NFKC").toLowerCase();

// By id, in the order of the list: the highest rating first, then by title.
export let sources = new Map();
let current = null;

export async function load() {
  const all = await getAll("subscriptions");
  all.sort((one, other) => other.rating - one.rating || collator.compare(one.title, other.title));
  sources = new Map(all.map((source) => [source.source, { ...source, row: row(source) }]));
  const hadFocus = part("sources").contains(document.activeElement) && document.activeElement.dataset.view;
  part("sources").replaceChildren(...[...sources.values()].map((source) => source.row));
  const [menu, chosen] = [part("folder"), part("folder").value];
  const folders = [...new Set(all.flatMap((source) => (source.subscribed ? source.folders : [])))];
  menu.replaceChildren(menu.options[0], ...folders.sort(collator.compare).map((name) => new Option(name, name)));
  menu.value = folders.includes(chosen) ? chosen : "";
  select(current);
  narrow();
  if (hadFocus) link(hadFocus)?.focus({ preventScroll: true });
}

function row(source) {
  const item = copyOf("source-row");
  Object.assign(item.firstElementChild, { href: `#${source.source}`, title: source.message ?? "" });
  item.firstElementChild.dataset.view = source.source;
  item.classList.toggle("unsubscribed", !source.subscribed);
  item.querySelector("bdi").textContent = source.title;
  item.querySelector(".count").textContent = source.unread || "";
  showState(item.querySelector(".state"), source.trouble);
  return item;
}

const link = (view) => part("list").querySelector(`[data-view="${CSS.escape(view)}"]`);

export const folder = () => part("folder").value || null;

// The subscriptions in the chosen folder.
export function chosen() {
  const name = folder();
  return [...sources.values()].filter((source) => source.subscribed && (!name || source.folders.includes(name)));
}

// A source in trouble is listed even with nothing unread, so that an empty list can be believed.
export function narrow() {
  const [words, showsAll, inFolder] = [folded(part("find").value.trim()), part("show-all").checked, new Set(chosen())];
  for (const source of sources.values()) {
    const wantsAttention = source.unread > 0 || source.trouble || source.source === current;
    const isListed = inFolder.has(source) ? showsAll || wantsAttention : showsAll && !source.subscribed;
    source.row.hidden = words ? !folded(source.title).includes(words) : !isListed;
  }
  part("no-sources").hidden = sources.size > 0;
  showTotal();
}

function showTotal() {
  const total = chosen().reduce((sum, source) => sum + source.unread, 0);
  link("all").querySelector(".count").textContent = total || "";
  document.title = document.title.replace(/^(\(\d+\) )?/, total ? `(${total}) ` : "");
}

export function addUnread(id, difference) {
  const source = sources.get(id);
  if (!source?.subscribed) return;
  source.unread = Math.max(0, source.unread + difference);
  source.row.querySelector(".count").textContent = source.unread || "";
  showTotal();
}

export function select(view) {
  part("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  current = view;
  if (sources.has(view)) sources.get(view).row.hidden = false;
  if (view) link(view)?.setAttribute("aria-current", "true");
}

export const reveal = () => part("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });

export const listed = () => [...sources.values()].filter((source) => !source.row.hidden);

export const unread = () => listed().filter((source) => source.unread > 0);

// The sources with something unread that follow the open one, round to those before it.
export function following() {
  const all = listed();
  const place = all.indexOf(sources.get(current));
  return [...all.slice(place + 1), ...all.slice(0, Math.max(place, 0))].filter((source) => source.unread > 0);
}

// The one before may have been read just now, so this does not pass over those with nothing unread.
export function previous() {
  const all = listed();
  return all[all.indexOf(sources.get(current)) - 1];
}
