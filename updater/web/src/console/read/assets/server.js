// Calls to the server. They are made in order, so a list never lacks a mark that was set before it was asked for.

const { csrf, reader } = document.body.dataset;
let writes = Promise.resolve();

async function call(method, path, query, body) {
  const given = Object.entries({ ...query, reader }).filter(([, value]) => value != null);
  const response = await fetch(`/read/${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { "x-csrf-token": csrf },
    body: body instanceof Blob ? body : JSON.stringify(body),
    // A mark is saved even if the tab is closed at once.
    keepalive: path === "read-all" || body?.cursors?.length < 1000,
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = isJson ? await response.json() : null;
  if (!response.ok) throw new Error(answer?.detail ?? `HTTP ${response.status}`);
  return answer;
}

export const get = (path, query) => writes.then(() => call("GET", path, query));

export function send(method, path, body) {
  const sent = writes.then(() => call(method, path, {}, body));
  writes = sent.catch(() => {});
  return sent;
}

export async function getAll(path, query) {
  const items = [];
  for (let page = { more: true }; page.more; items.push(...page.items)) {
    page = await get(path, { ...query, after: page.next, limit: 1000 });
  }
  return items;
}
