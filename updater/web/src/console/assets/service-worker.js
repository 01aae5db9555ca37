// Shows the messages of Web Push. It caches nothing, and no request passes through it.

addEventListener("install", () => skipWaiting());

addEventListener("push", (event) => {
  const { id, title, body, url } = event.data.json();
  // A message that is delivered twice has the same tag, and so is shown once.
  event.waitUntil(registration.showNotification(title, { body, tag: id, data: url, icon: "/assets/icon.svg" }));
});

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(clients.openWindow(event.notification.data));
});
