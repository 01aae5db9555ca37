//! Asking hubs to subscribe, to renew and to unsubscribe.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use reqwest::header::LOCATION;
use shinchaku_shared::guard::{self, Guard};
use shinchaku_shared::response::{headers, status};
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::subscriptions::Subscription;
use url::Url;

use super::{LEASE, WebSub, update_hub};
use crate::context::Mode;
use crate::error::Result;

const AT_ONCE: usize = 8;
const LOOK_EVERY: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_secs(60);
const LAST_RETRY: Duration = Duration::from_hours(24);
/// After this many requests to unsubscribe, the hub is left to learn from our 410.
const UNSUBSCRIBE_ATTEMPTS: u32 = 3;

impl WebSub<'_> {
    /// Keeps the subscriptions as they should be, until the shutdown.
    pub(crate) async fn keep_subscribed(self) {
        let Some(public_url) =
            self.context.settings().public_url.as_ref().filter(|_| self.context.mode != Mode::Command)
        else {
            return;
        };
        let moved = async || {
            let mut tx = self.context.store.write().await?;
            store::subscriptions::move_callbacks(&mut tx, public_url).await?;
            Ok(tx.commit().await?)
        };
        self.context.outages.retry_and_log("moving subscriptions", moved).await;
        let (sender, mut claims) = tokio::sync::mpsc::channel(1);
        // The two run side by side, since a request that has ended may be holding the database's one turn to write.
        let claiming = async move {
            loop {
                let claimed =
                    self.context.outages.retry_and_log("subscribing", || self.claim_subscriptions(public_url)).await;
                let claimed = claimed.unwrap_or_default();
                let is_idle = claimed.is_empty();
                for subscription in claimed {
                    sender.send(subscription).await.ok()?;
                }
                self.context.pause(if is_idle { LOOK_EVERY } else { Duration::ZERO }).await?;
            }
        };
        let asking = async move {
            let mut open = FuturesUnordered::new();
            loop {
                tokio::select! {
                    Some(subscription) = claims.recv(), if open.len() < AT_ONCE => open.push(self.ask_hub(subscription)),
                    Some(()) = open.next() => {}
                    else => break,
                }
            }
        };
        let _: (Option<()>, ()) = tokio::join!(claiming, asking);
    }

    /// Takes the subscriptions that are due, and sets when each is tried again if its hub does not confirm.
    /// That also keeps other updaters from asking for them.
    async fn claim_subscriptions(self, public_url: &Url) -> Result<Vec<Subscription>> {
        if store::subscriptions::due(&mut self.context.store.read().await?, Time::now(), 1).await?.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.context.store.write().await?;
        let (now, mut claimed) = (tx.now, Vec::new());
        for mut subscription in store::subscriptions::due(&mut tx, now, AT_ONCE).await? {
            if subscription.wanted {
                subscription.public_url = Some(public_url.clone());
                if subscription.attempts > 0 {
                    let silent = "it has not confirmed the subscription; can it reach SHINCHAKU_PUBLIC_URL?";
                    update_hub(&mut tx, &subscription, |hub| _ = hub.trouble.get_or_insert(silent.into())).await?;
                }
            } else if subscription.attempts >= UNSUBSCRIBE_ATTEMPTS {
                store::subscriptions::delete(&mut tx, &subscription.key).await?;
                continue;
            }
            let wait = FIRST_RETRY.saturating_mul(4_u32.saturating_pow(subscription.attempts)).min(LAST_RETRY);
            (subscription.due_at, subscription.attempts) = (now + wait, subscription.attempts.saturating_add(1));
            claimed.push(subscription);
        }
        store::subscriptions::put(&mut tx, claimed.clone()).await?;
        tx.commit().await?;
        Ok(claimed)
    }

    async fn ask_hub(self, asked: Subscription) {
        let Some(Err(cause)) = self.context.stage.shutdown.run_until_cancelled(self.send_request(&asked)).await else {
            return;
        };
        tracing::debug!(source = %asked.source, "a request to its hub failed: {cause}");
        let note = async || {
            let mut tx = self.context.store.write().await?;
            // The hub may have confirmed before it failed to answer.
            if let Some(stored) =
                store::subscriptions::get(&mut tx, &asked.key).await?.filter(|stored| stored.attempts > 0)
            {
                update_hub(&mut tx, &stored, |hub| hub.trouble = Some(cause.clone())).await?;
            }
            Ok(tx.commit().await?)
        };
        self.context.outages.retry_and_log("noting a hub's refusal", note).await;
    }

    /// The error holds nothing that the hub has said, since that may repeat the secret.
    async fn send_request(self, subscription: &Subscription) -> std::result::Result<(), String> {
        let (settings, Subscription { key, topic, secret, public_url, .. }) = (self.context.settings(), subscription);
        let base = public_url.as_ref().map_or("", |url| url[..url::Position::AfterPath].trim_end_matches('/'));
        let (callback, lease) = (format!("{base}/websub/{key}"), LEASE.as_secs().to_string());
        let mode = if subscription.wanted { "subscribe" } else { "unsubscribe" };
        let mut form = vec![("hub.mode", mode), ("hub.topic", topic.as_str()), ("hub.callback", &callback)];
        if subscription.wanted {
            form.extend([("hub.secret", secret.as_str()), ("hub.lease_seconds", &lease)]);
        }
        let mut url = subscription.hub.clone();
        for _ in 0..=settings.max_redirects {
            let is_allowed = subscription.allow_private && url.host() == subscription.hub.host();
            let guard = if is_allowed { Guard::open() } else { settings.allow_private.clone() };
            guard.check(&url).map_err(|refusal| refusal.message)?;
            let client = guard.client().user_agent(settings.user_agent()).timeout(settings.timeout).build();
            let sent = async { client?.post(url.clone()).form(&form).send().await }.await;
            let response = sent.map_err(|error| guard::explain(&error).message)?;
            let next = headers::text(response.headers(), LOCATION).and_then(|location| url.join(&location).ok());
            match (response.status().as_u16(), next) {
                (200..=299, _) => return Ok(()),
                (301 | 302 | 307 | 308, Some(next)) if next.scheme() == "https" || next.scheme() == url.scheme() => {
                    url = next
                }
                _ => return Err(format!("it answered {}", status::words(response.status()))),
            }
        }
        Err(format!("it redirects more than {} times (SHINCHAKU_MAX_REDIRECTS)", settings.max_redirects))
    }
}
