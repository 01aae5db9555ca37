// One entry on the page.

import { copyOf, webLink } from "./page.js";

const dates = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
const PLAYERS = [
  ["audio", /^audio\/|\.(aac|flac|m4a|mp3|oga|ogg|opus|wav)$/i],
  ["video", /^video\/|\.(m4v|mov|mp4|ogv|webm)$/i],
  ["img", /^image\//i],
];

export function render(entry, sourceTitle) {
  const element = copyOf("entry");
  const within = (selector) => element.querySelector(selector);
  const heading = within("h2 a");
  if (entry.title ?? entry.link) heading.textContent = entry.title ?? entry.link;
  if (webLink(entry.link)) heading.href = entry.link;
  if (/[ぁ-ヺ]/.test(entry.title)) element.lang = "ja";
  const time = entry.published ?? entry.updated ?? entry.first_seen;
  Object.assign(within("time"), { dateTime: time, textContent: dates.format(new Date(time)) });
  const origin = new Set([sourceTitle, ...entry.authors, entry.mail?.from].filter(Boolean));
  within(".byline bdi").textContent = [...origin].map((text) => `${text} · `).join("");
  const leave = entry.mail?.list_unsubscribe.find((address) => /^(https?|mailto):/i.test(address));
  if (leave) Object.assign(within(".leave"), { href: leave, hidden: false });
  within(".text").append(text(entry.article?.content ?? entry.content ?? entry.summary ?? ""));
  within(".files").append(...entry.enclosures.filter((file) => webLink(file.url)).map(enclosure));
  showMarks(element, entry);
  return element;
}

export function showMarks(element, entry) {
  element.classList.toggle("read", entry.read);
  for (const button of element.querySelectorAll("[data-mark]")) {
    button.setAttribute("aria-pressed", entry[button.dataset.mark]);
  }
}

// The server has sanitized it, and the page's policy forbids inline scripts and styles besides.
function text(html) {
  const inert = document.createElement("template");
  inert.innerHTML = html;
  const each = (selector, values) => inert.content.querySelectorAll(selector).forEach((it) => Object.assign(it, values));
  each("a", { target: "_blank", rel: "noopener noreferrer" });
  each("img", { loading: "lazy" });
  each("audio, video", { controls: true, preload: "none" });
  return inert.content;
}

function enclosure(file) {
  const item = copyOf("enclosure");
  const path = file.url.split(/[?#]/)[0];
  Object.assign(item.querySelector("a"), { href: file.url, textContent: path.split("/").at(-1) || file.url });
  const fitting = (text) => PLAYERS.find(([, pattern]) => pattern.test(text ?? ""));
  const [tag] = fitting(file.type) ?? fitting(path) ?? [];
  const options = tag === "img" ? { loading: "lazy", alt: "" } : { controls: true, preload: "none" };
  if (tag) item.prepend(Object.assign(document.createElement(tag), options, { src: file.url }));
  return item;
}
