//! Signing a webhook as in Standard Webhooks.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "whsec_";
/// The fewest bytes that the specification gives a key.
const SHORTEST_KEY: usize = 24;

/// The secret that was given, if it can be used, or else a new one.
pub fn checked_secret(given: Option<String>) -> Result<String, String> {
    let Some(secret) = given else {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(|error| format!("secret: none can be generated: {error}"))?;
        return Ok(format!("{PREFIX}{}", STANDARD.encode(key)));
    };
    if secret.trim().is_empty() {
        return Err("secret: it is blank; leave it out to have one generated".into());
    }
    if keys(&secret).is_empty() {
        return Err(format!("secret: what follows {PREFIX} must be base64"));
    }
    Ok(secret)
}

/// A secret without the prefix is its own key. But the specification's libraries read one as base64, so if it can be
/// a key in that way too, it stands for both.
fn keys(secret: &str) -> Vec<Vec<u8>> {
    let decoded = |text: &str| STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok().filter(|key| !key.is_empty());
    match secret.strip_prefix(PREFIX) {
        Some(encoded) => decoded(encoded).into_iter().collect(),
        None => [secret.into()].into_iter().chain(decoded(secret).filter(|key| key.len() >= SHORTEST_KEY)).collect(),
    }
}

/// The value of `webhook-signature`.
pub(super) fn sign(secret: &str, id: &str, seconds: i64, body: &str) -> String {
    let signature = |key: Vec<u8>| {
        let mac =
            Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(format!("{id}.{seconds}.")).chain_update(body);
        Some(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
    };
    keys(secret).into_iter().filter_map(signature).collect::<Vec<_>>().join(" ")
}
