// Subscribes this browser to Web Push, and then sends the form with the subscription.

const form = document.getElementById("web-push");
const [button, refusal] = [form.querySelector("button"), form.querySelector("[role=alert]")];

const bytes = (base64) => Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt());

async function subscribe() {
  if (!("serviceWorker" in navigator && "PushManager" in window)) throw new Error(form.dataset.unsupported);
  // First of all, since some browsers ask only in direct answer to a click.
  if ((await Notification.requestPermission()) !== "granted") throw new Error(form.dataset.denied);
  const body = new URLSearchParams({ csrf: form.elements.csrf.value });
  const answer = await fetch("/operations/web-push/key", { method: "POST", body });
  if (!answer.ok || answer.redirected) throw new Error(form.dataset.stale);
  const applicationServerKey = bytes((await answer.json()).public_key);
  await navigator.serviceWorker.register("/service-worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that was made for an earlier database has another key, and stands in the way.
  const earlier = await pushManager.getSubscription();
  if (earlier && `${new Uint8Array(earlier.options.applicationServerKey)}` !== `${applicationServerKey}`) {
    await earlier.unsubscribe();
  }
  return (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const { endpoint, keys } = await subscribe();
    for (const [name, value] of Object.entries({ endpoint, p256dh: keys.p256dh, auth: keys.auth })) {
      form.elements[name].value = value;
    }
    form.submit();
  } catch (error) {
    Object.assign(refusal, { textContent: error.message, hidden: false });
    button.removeAttribute("aria-busy");
  }
});
button.disabled = false;
