// The entries that are shown: those of a source, of all sources, the starred or the pinned.

import { render, showMarks } from "./entry.js";
import { complain, part, showState } from "./page.js";
import { get, send } from "./server.js";
import * as list from "./sources.js";

const PAGE = 20;
const SOURCES_AHEAD = 2;
const LISTS = ["all", "starred", "pinned"];

// The first pages of the next sources, as promises, by the sources' ids.
const ahead = new Map();
const pane = part("pane");
const blank = { name: null, query: {}, entries: [], place: -1, more: false };
export let view = blank;
// Counts the views that were asked for, so that a slow answer does not replace a later one.
let requests = 0;

function queryOf(name) {
  if (name === "starred" || name === "pinned") return { [name]: true };
  return name === "all" ? { read: false, folder: list.folder() } : { read: false, source: name };
}

const fetchPage = (query) => get("entries", { ...query, limit: PAGE });

export const isView = (name) => LISTS.includes(name) || list.sources.has(name);

export async function open(name, query = null, newer = null) {
  const request = ++requests;
  const early = query ? null : ahead.get(name);
  query ??= queryOf(name);
  ahead.delete(name);
  view.isLeft = true;
  list.select(name);
  list.reveal();
  const page = (await early) ?? (await fetchPage(query));
  if (request !== requests) return;
  view = { ...blank, name, query, newer, entries: [], isLeft: false };
  history.replaceState(null, "", `#${name}`);
  document.body.classList.add("reading");
  part("entries").replaceChildren();
  append(page);
  showHead();
  pane.scrollTop = 0;
  pane.focus({ preventScroll: true });
  fetchAhead();
}

export function fetchAhead({ afresh = false } = {}) {
  const wanted = list.following().slice(0, SOURCES_AHEAD).map((source) => source.source);
  for (const id of ahead.keys()) if (afresh || !wanted.includes(id)) ahead.delete(id);
  // One that fails is fetched again when it is opened, and the error is shown then.
  for (const id of wanted) if (!ahead.has(id)) ahead.set(id, fetchPage(queryOf(id)).catch(() => null));
}

export function showHead() {
  const source = list.sources.get(view.name);
  const named = part("list").querySelector("[aria-current] bdi")?.textContent;
  part("title").textContent = view.query.folder ?? named ?? "";
  showState(part("trouble").querySelector(".state"), source?.trouble);
  part("trouble-text").textContent = source?.message ?? "";
  part("trouble").hidden = !source?.trouble;
  const troubled = view.name === "all" ? list.chosen().filter((one) => one.trouble).length : 0;
  part("troubled").hidden = !troubled;
  part("troubled").querySelector("b").textContent = troubled;
  part("edit").hidden = !source;
  part("read-all").disabled = view.entries.length === 0;
  part("newer").hidden = !view.newer;
  part("older").hidden = !view.query.source && view.name !== "all";
  part("nothing").hidden = view.entries.length > 0;
}

function append(page) {
  for (const entry of page.items) {
    entry.element = render(entry, view.query.source ? null : list.sources.get(entry.source)?.title);
    part("entries").append(entry.element);
  }
  view.entries.push(...page.items);
  Object.assign(view, { more: page.more, next: page.next, loading: null });
  // Observing anew reports the end of the list even if it has stayed in sight.
  nearEnd.disconnect();
  if (view.more) nearEnd.observe(part("end"));
}

function loadMore() {
  const asking = view;
  if (!asking.more) return;
  return (asking.loading ??= fetchPage({ ...asking.query, after: asking.next })
    .then((page) => view === asking && append(page))
    .finally(() => (asking.loading = null)));
}

const nearEnd = new IntersectionObserver((ends) => ends.at(-1).isIntersecting && loadMore()?.catch(complain), {
  root: pane,
  rootMargin: "100%",
});

export const current = () => view.entries[Math.max(view.place, 0)];

export function moveTo(place) {
  view.entries[view.place]?.element.classList.remove("current");
  view.place = place;
  view.entries[place].element.classList.add("current");
}

// The title always lands in one place, with no animation.
export async function step(by) {
  if (view.place + by >= view.entries.length) await loadMore();
  const entry = view.entries[view.place + by];
  if (!entry) return;
  moveTo(view.place + by);
  entry.element.scrollIntoView({ block: "start", behavior: "instant" });
  view.steppedTo = pane.scrollTop;
  await markSeen([entry]);
}

// What is scrolled past is read, and the keys act on the entry at the top.
export function followScrolling() {
  if (pane.scrollTop === 0 || pane.scrollTop === view.steppedTo || view.entries.length === 0) return;
  view.steppedTo = null;
  const top = pane.getBoundingClientRect().top + 1;
  const passed = view.entries.filter((entry) => entry.element.getBoundingClientRect().bottom <= top);
  moveTo(Math.min(passed.length, view.entries.length - 1));
  return markSeen(passed);
}

// An entry that the reader has marked as unread stays so.
const markSeen = (entries) => mark(entries.filter((entry) => !entry.isKept), "read", true);

function show(entries, name, value) {
  const differences = new Map();
  for (const entry of entries.filter((one) => one[name] !== value)) {
    entry[name] = value;
    if (entry.element) showMarks(entry.element, entry);
    if (name === "read") differences.set(entry.source, (differences.get(entry.source) ?? 0) + (value ? -1 : 1));
    ahead.delete(entry.source);
  }
  differences.forEach((difference, source) => list.addUnread(source, difference));
}

// Shows the mark at once, and takes it back if the server has not saved it.
export async function mark(entries, name, value) {
  const changed = entries.filter((entry) => entry[name] !== value);
  if (changed.length === 0) return;
  show(changed, name, value);
  try {
    await send("POST", "marks", { cursors: changed.map((entry) => entry.cursor), [name]: value });
  } catch (error) {
    show(changed, name, !value);
    throw error;
  }
}

export function toggle(name, entry = current()) {
  if (!entry) return;
  if (name === "read") entry.isKept = entry.read;
  return mark([entry], name, !entry[name]);
}

// As in livedoor Reader, going on to the next source marks what was shown of this one.
export function nextSource() {
  const marked = view.query.source && !view.isLeft && markSeen(view.entries);
  const [next] = list.following();
  return Promise.all([marked, open(next?.source ?? (list.sources.get(view.name)?.unread ? view.name : "all"))]);
}

// The first entry is the newest, so whatever has come since it was shown stays unread.
export async function readAll() {
  const { entries, query } = view;
  if (entries.length === 0) return;
  if (query.starred || query.pinned) return mark(entries, "read", true);
  await send("POST", "read-all", { until: entries[0].cursor, source: query.source, folder: query.folder });
  show(entries, "read", true);
}

// Older entries, the read ones too.
export function older() {
  const { name, query, entries } = view;
  if (part("older").hidden || (entries.length === 0 && query.read == null)) return;
  return open(name, { ...query, read: null, after: entries.at(-1)?.cursor }, view);
}

export const newer = () => view.newer && open(view.name, view.newer.query, view.newer.newer);
