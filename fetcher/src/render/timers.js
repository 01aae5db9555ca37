// Runs before a page's own scripts, and keeps the set of its timers that are still to fire.
(() => {
  const pending = (window[Symbol.for("shinchaku.timers")] = new Set());
  const { setTimeout: once, setInterval: repeat, clearTimeout: clear } = window;
  const note = (id, delay) => {
    if (!(delay > 60000)) pending.add(id);
    return id;
  };
  window.setTimeout = (work, delay, ...rest) => {
    const id = once(work, delay, ...rest);
    once(() => pending.delete(id), delay);
    return note(id, delay);
  };
  window.setInterval = (work, delay, ...rest) => note(repeat(work, delay, ...rest), delay);
  window.clearTimeout = window.clearInterval = (id) => {
    pending.delete(id);
    clear(id);
  };
})();
