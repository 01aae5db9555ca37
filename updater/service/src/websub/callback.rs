//! What hubs send to a subscription's callback: verifications of intent, denials and content.

use std::time::Duration;

use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use http::StatusCode;
use serde::Deserialize;
use shinchaku_shared::body::Body;
use shinchaku_store as store;
use shinchaku_store::subscriptions::Subscription;
use url::Url;
use utoipa::IntoParams;

use super::{LEASE, WebSub, update_hub};
use crate::admission::Admission;
use crate::error::{Error, Result};
use crate::ingest::{Arrival, ingest};
use crate::push::Pushes;
use crate::scheduling::ask_polls_of;

/// A longer lease is renewed as if it were this long.
const LONGEST_LEASE: Duration = Duration::from_hours(30 * 24);
const SOONEST_RENEWAL: Duration = Duration::from_secs(1);
const AFTER_A_DENIAL: Duration = Duration::from_hours(7 * 24);
const LONGEST_REASON: usize = 200;

/// The query with which a hub verifies our intent, or denies a subscription.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct Intent {
    /// `subscribe`, `unsubscribe` or `denied`.
    #[serde(rename = "hub.mode")]
    mode: String,
    #[serde(rename = "hub.topic")]
    topic: String,
    #[serde(rename = "hub.challenge")]
    challenge: Option<String>,
    #[serde(rename = "hub.lease_seconds")]
    lease_seconds: Option<String>,
    #[serde(rename = "hub.reason")]
    reason: Option<String>,
}

impl WebSub<'_> {
    /// Returns the challenge, if the hub is about to do what we want.
    pub async fn verify_intent(self, key: &str, intent: Intent) -> Result<String> {
        let refusal = || Error::not_found("no such request has been made");
        let is_meant = |subscription: &Subscription| {
            let is_asked = subscription.public_url.is_some();
            let is_for_topic = intent.topic.parse::<Url>().is_ok_and(|topic| topic == subscription.topic);
            let mode = if subscription.wanted { "subscribe" } else { "unsubscribe" };
            is_asked && is_for_topic && (intent.mode == "denied" || intent.mode == mode && intent.challenge.is_some())
        };
        // Anyone may call, so the turn to write is only taken for a caller who has the key.
        store::subscriptions::get(&mut self.context.store.read().await?, key)
            .await?
            .filter(is_meant)
            .ok_or_else(refusal)?;
        let mut tx = self.context.store.write().await?;
        let Some(mut subscription) = store::subscriptions::get(&mut tx, key).await?.filter(is_meant) else {
            tx.commit().await?;
            return Err(refusal());
        };
        let (now, is_denied) = (tx.now, intent.mode == "denied");
        if subscription.wanted {
            let lease = intent.lease_seconds.and_then(|text| text.trim().parse().ok()).map(Duration::from_secs);
            let lease = lease.unwrap_or(LEASE).min(LONGEST_LEASE);
            let wait = if is_denied { AFTER_A_DENIAL } else { until_renewal(lease) };
            let standing =
                if is_denied { (None, Some(denial(intent.reason, &subscription))) } else { (Some(now + lease), None) };
            update_hub(&mut tx, &subscription, |hub| (hub.until, hub.trouble) = standing).await?;
            (subscription.due_at, subscription.attempts) = (now + wait, 0);
            store::subscriptions::put(&mut tx, vec![subscription]).await?;
        } else {
            store::subscriptions::delete(&mut tx, key).await?;
        }
        tx.commit().await?;
        Ok(intent.challenge.filter(|_| !is_denied).unwrap_or_default())
    }

    /// Stores what a hub distributes. A wrong signature is ignored without a word, so that nobody can try secrets out.
    /// The body is only read once the key is known.
    pub async fn take_content(
        self,
        key: &str,
        signature: Option<String>,
        content_type: Option<String>,
        body: impl Future<Output = Result<Bytes>>,
    ) -> Result<()> {
        let gone = || Error::new(StatusCode::GONE, "gone", "there is no such subscription");
        let mut db = self.context.store.read().await?;
        let subscription = store::subscriptions::get(&mut db, key)
            .await?
            .filter(|subscription| subscription.wanted)
            .ok_or_else(gone)?;
        let source = store::sources::get(&mut db, subscription.source).await?.ok_or_else(gone)?;
        drop(db);
        let body = body.await?;
        if !signature.is_some_and(|signature| is_signed(&body, &subscription.secret, &signature)) {
            tracing::warn!(source = %source.id, "content from its hub is ignored: the signature is missing or wrong");
            return Ok(());
        }
        let _admission = Admission::of(&Body::plain(body.clone())).await;
        match Pushes::new(self.context).read_pushed(&source, source.kind, body, content_type).await {
            Ok((fetch, reading)) => {
                ingest(self.context, &[Arrival::pushed(&source, fetch, reading, false)]).await.map(drop)
            }
            // Something has changed all the same, and a poll will show what.
            Err(error) => {
                tracing::debug!(source = %source.id, "content from its hub cannot be read: {error}");
                let mut tx = self.context.store.write().await?;
                let polled = store::sources::get(&mut tx, source.id).await?.map(|source| (source.id, source.host()));
                ask_polls_of(&mut tx, polled.into_iter().collect()).await?;
                Ok(tx.commit().await?)
            }
        }
    }
}

/// A hub that grants no time at all would else be asked without end.
fn until_renewal(lease: Duration) -> Duration {
    if lease.is_zero() { AFTER_A_DENIAL } else { (lease * 3 / 4).max(SOONEST_RENEWAL) }
}

fn denial(reason: Option<String>, subscription: &Subscription) -> String {
    let reason = reason.map(|text| text.replace(&subscription.key, "***").replace(&subscription.secret, "***"));
    let reason = reason.map(|text| format!(": {:?}", text.chars().take(LONGEST_REASON).collect::<String>()));
    format!("it has denied the subscription{}", reason.unwrap_or_default())
}

/// Checks an `X-Hub-Signature`, in constant time.
fn is_signed(body: &[u8], secret: &str, header: &str) -> bool {
    fn verifies<M: Mac + KeyInit>(body: &[u8], secret: &str, signature: &[u8]) -> bool {
        M::new_from_slice(secret.as_bytes()).is_ok_and(|mac| mac.chain_update(body).verify_slice(signature).is_ok())
    }
    let Some((method, digits)) = header.split_once('=') else { return false };
    let verify = match method.to_ascii_lowercase().as_str() {
        "sha1" => verifies::<Hmac<sha1::Sha1>>,
        "sha256" => verifies::<Hmac<sha2::Sha256>>,
        "sha384" => verifies::<Hmac<sha2::Sha384>>,
        "sha512" => verifies::<Hmac<sha2::Sha512>>,
        _ => return false,
    };
    hex::decode(digits).is_ok_and(|signature| verify(body, secret, &signature))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Test case 2 of RFC 2202 and of RFC 4231.
    const SIGNATURES: [&str; 4] = [
        "sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79",
        "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
        "sha384=af45d2e376484031617f78d2b58a6b1b9c7ef464f5a01b47e42ec3736322445e8e2240ca5e69e2c78b3239ecfab21649",
        "sha512=164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea2505549758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737",
    ];

    #[test]
    fn a_lease_is_renewed_before_its_end_unless_it_is_none() {
        assert_eq!(until_renewal(Duration::from_secs(400)), Duration::from_secs(300));
        assert_eq!(until_renewal(Duration::ZERO), AFTER_A_DENIAL);
    }

    #[test]
    fn each_registered_algorithm_is_checked_in_full() {
        let body = b"what do ya want for nothing?";
        for header in SIGNATURES {
            assert!(is_signed(body, "Jefe", header) && is_signed(body, "Jefe", &header.to_uppercase()), "{header}");
            assert!(!is_signed(body, "jefe", header) && !is_signed(b"what", "Jefe", header), "{header}");
            assert!(!is_signed(body, "Jefe", &header[..header.len() - 2]), "{header}");
        }
        for header in ["", "sha1=", "sha256", "md5=750c783e6ab0b503eaa86e310a5db738"] {
            assert!(!is_signed(body, "Jefe", header), "{header}");
        }
    }
}
