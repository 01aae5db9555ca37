// The page as it is drawn now: shadow trees in their places, and without its scripts. `html` is null past `limit`.
(limit) => {
  // Elements of a document without a window neither load nor run anything.
  const inert = document.implementation.createHTMLDocument("");
  const isCode = (node) =>
    node.localName === "noscript" || (node.localName === "script" && node.type !== "application/ld+json");
  const copy = (node) => {
    const twin = inert.importNode(node, false);
    // Only the browser knows in which charset such a link is sent.
    if (node instanceof HTMLAnchorElement && /[^\0-\x7f]/.test(node.getAttribute("href"))) {
      twin.setAttribute("href", node.href);
    }
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) {
      if (!isCode(child)) twin.appendChild(copy(child));
    }
    return twin;
  };
  const html = `<!DOCTYPE html>${copy(document.documentElement).outerHTML}`.toWellFormed();
  return {
    html: html.length > limit ? null : html,
    url: location.href,
    is_loaded: document.readyState === "complete",
    has_timers: window[Symbol.for("shinchaku.timers")]?.size > 0,
  };
}
