//! Web Push: encrypting a message for one browser (RFC 8291), and signing the request to its push service (RFC 8292).

use std::time::Duration;

use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::agreement::{self, ECDH_P256, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use aws_lc_rs::rand::{self, SystemRandom};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use reqwest::RequestBuilder;
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use serde_json::json;
use shinchaku_records::PushKeys;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_store::notifications::PushSubscription;
use url::Url;

use super::{Fault, Undelivered};

/// How long the push service keeps a message for a browser that is offline.
const TIME_TO_LIVE: Duration = Duration::from_hours(72);
/// A push service refuses a token that lasts more than a day.
const TOKEN_LIFE: Duration = Duration::from_hours(12);
const RECORD_SIZE: u32 = 4096;
/// Ends the plain text of the last record (RFC 8188).
const LAST_RECORD: u8 = 2;
/// An uncompressed point of P-256.
const PUBLIC_KEY_BYTES: usize = 65;
const AUTH_BYTES: usize = 16;

/// A new key pair for signing, as PKCS #8.
pub fn new_vapid_key() -> Result<Vec<u8>, String> {
    let key = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new());
    Ok(key.map_err(|_| "no key for Web Push could be made")?.as_ref().to_vec())
}

/// What a browser takes as its `applicationServerKey`.
pub fn vapid_public_key(pkcs8: &[u8]) -> Result<String, String> {
    let pair = EcdsaKeyPair::from_pkcs8(&ES256, pkcs8).map_err(|_| "the stored key for Web Push is damaged")?;
    Ok(BASE64.encode(pair.public_key()))
}

/// Fails unless a message can be encrypted with them.
pub fn check_push_keys(keys: &PushKeys) -> Result<(), String> {
    let advice = "keys: give `p256dh` and `auth` as the browser's PushSubscription has them, in base64url";
    encrypt(keys, b"").map(drop).map_err(|_| advice.into())
}

/// Gives a request to `endpoint` its body and its headers.
pub(super) fn seal(
    request: RequestBuilder,
    endpoint: &Url,
    subscription: &PushSubscription,
    text: &str,
    settings: &Settings,
) -> Result<RequestBuilder, Undelivered> {
    let damaged = |_| Undelivered::new(Fault::Unavailable, "the subscription's keys are damaged; subscribe again");
    Ok(request
        .header(AUTHORIZATION, authorization(&subscription.vapid_key, endpoint, settings).map_err(damaged)?)
        .header(CONTENT_ENCODING, "aes128gcm")
        .header(CONTENT_TYPE, "application/octet-stream")
        .header("ttl", TIME_TO_LIVE.as_secs())
        .body(encrypt(&subscription.keys, text.as_bytes()).map_err(damaged)?))
}

fn authorization(pkcs8: &[u8], endpoint: &Url, settings: &Settings) -> Result<String, Unspecified> {
    let pair = EcdsaKeyPair::from_pkcs8(&ES256, pkcs8)?;
    let (audience, expiry) = (endpoint.origin().ascii_serialization(), (Time::now() + TOKEN_LIFE).0 / 1000);
    let mut claims = json!({ "aud": audience, "exp": expiry });
    if let Some(subject) = subject(settings) {
        claims["sub"] = subject.into();
    }
    let signed =
        [json!({ "typ": "JWT", "alg": "ES256" }), claims].map(|part| BASE64.encode(part.to_string())).join(".");
    let signature = pair.sign(&SystemRandom::new(), signed.as_bytes())?;
    Ok(format!("vapid t={signed}.{}, k={}", BASE64.encode(signature), BASE64.encode(pair.public_key())))
}

/// How the push service can reach the operator: a `mailto:` or an `https:` address.
fn subject(settings: &Settings) -> Option<String> {
    let contact = settings.contact().and_then(|contact| match contact.split_once(':') {
        Some(("mailto" | "https", _)) => Some(contact.to_owned()),
        Some(_) => None,
        None => contact.contains('@').then(|| format!("mailto:{contact}")),
    });
    let public_url = settings.public_url.as_ref().filter(|url| url.scheme() == "https");
    contact.or_else(|| public_url.map(|url| url.origin().ascii_serialization()))
}

fn encrypt(keys: &PushKeys, text: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let (theirs, auth) = (decode(&keys.p256dh, PUBLIC_KEY_BYTES)?, decode(&keys.auth, AUTH_BYTES)?);
    let (private, mut salt) = (PrivateKey::generate(&ECDH_P256)?, [0; 16]);
    rand::fill(&mut salt)?;
    let ours = private.compute_public_key()?;
    let peer = UnparsedPublicKey::new(&ECDH_P256, &theirs);
    let secret = agreement::agree(&private, peer, Unspecified, |shared| {
        derive(&auth, shared, &[b"WebPush: info\0", &theirs, ours.as_ref()])
    })?;
    let key = derive(&salt, &secret, &[b"Content-Encoding: aes128gcm\0"])?;
    let nonce = derive(&salt, &secret, &[b"Content-Encoding: nonce\0"])?;
    let (key, nonce) = (UnboundKey::new(&AES_128_GCM, &key[..16])?, Nonce::try_assume_unique_for_key(&nonce[..12])?);
    let mut record = [text, &[LAST_RECORD]].concat();
    LessSafeKey::new(key).seal_in_place_append_tag(nonce, Aad::empty(), &mut record)?;
    Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &[PUBLIC_KEY_BYTES as u8], ours.as_ref(), &record].concat())
}

/// One block of HKDF with SHA-256. A shorter key is the start of it.
fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Result<[u8; 32], Unspecified> {
    let mut key = [0; 32];
    Salt::new(HKDF_SHA256, salt).extract(secret).expand(info, HKDF_SHA256)?.fill(&mut key)?;
    Ok(key)
}

/// Takes padding and the standard alphabet too, which is what `btoa` gives.
fn decode(text: &str, length: usize) -> Result<Vec<u8>, Unspecified> {
    let bytes = BASE64.decode(text.trim().trim_end_matches('=').replace('+', "-").replace('/', "_"));
    bytes.ok().filter(|bytes| bytes.len() == length).ok_or(Unspecified)
}
