// The parts of the page. Its words are all in the HTML.

export const part = (id) => document.getElementById(id);

export const copyOf = (template) => part(template).content.firstElementChild.cloneNode(true);

export function complain(error) {
  part("error-text").textContent = error.message;
  part("error").hidden = false;
}

// A state of `why`, as the rest of the console shows it. Without one, the badge is hidden.
export function showState(badge, state) {
  badge.hidden = !state;
  badge.className = `state ${state ?? ""}`;
  badge.textContent = state ? (part("states").dataset[state] ?? state) : "";
}

// `null` unless it is an address on the web.
export const webLink = (address) => (/^https?:\/\//i.test(address ?? "") ? address : null);
