//! Sessions, which live in a cookie that is signed with the admin token. Any updater with that token can check one.

use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use shinchaku_records::Token;
use shinchaku_service::{Context, Error, Result};
use shinchaku_shared::time::Time;
use subtle::ConstantTimeEq;

const LIFE: Duration = Duration::from_secs(30 * 86_400);
/// What a cookie is signed for, so that a reader's can never pass for the admin's.
const ADMIN: &str = "session";
const READER: &str = "reader";

/// A browser that is signed in.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Session {
    /// What each of its forms must send.
    pub csrf: String,
}

/// Gives out and checks an installation's cookies.
pub(super) struct Cookies<'a> {
    token: &'a str,
    secure: bool,
}

pub(super) fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

impl Cookies<'_> {
    pub(super) fn of(context: &Context) -> Cookies<'_> {
        let secure = context.settings().public_url.as_ref().is_some_and(|url| url.scheme() == "https");
        Cookies { token: &context.token, secure }
    }

    /// The `Set-Cookie` that signs in.
    pub(super) fn begin(&self, now: Time) -> Result<String> {
        self.issue(ADMIN, "", now)
    }

    /// As [`Cookies::begin`], with a reader's token.
    pub(super) fn begin_reading(&self, token: &Token, now: Time) -> Result<String> {
        self.issue(READER, &format!(".{}.{}", token.id, token.created.0), now)
    }

    fn issue(&self, purpose: &str, holder: &str, now: Time) -> Result<String> {
        let claim = format!("{}.{:x}{holder}", (now + LIFE).0, getrandom::u64().map_err(Error::internal)?);
        Ok(self.setting(&format!("{claim}.{}", self.sign(purpose, &claim)), LIFE))
    }

    /// The `Set-Cookie` that signs out.
    pub(super) fn end(&self) -> String {
        self.setting("", Duration::ZERO)
    }

    /// The admin's session.
    pub(super) fn session(&self, headers: &HeaderMap, now: Time) -> Option<Session> {
        self.verify(ADMIN, headers, now).map(|(session, _)| session)
    }

    /// A reader's session, with its token's id and the time at which that was made.
    pub(super) fn reader_session(&self, headers: &HeaderMap, now: Time) -> Option<(Session, i64, Time)> {
        let (session, claim) = self.verify(READER, headers, now)?;
        let mut holder = claim.split('.').skip(2).map(|number| number.parse::<i64>().ok());
        Some((session, holder.next()??, Time(holder.next()??)))
    }

    fn verify<'h>(&self, purpose: &str, headers: &'h HeaderMap, now: Time) -> Option<(Session, &'h str)> {
        let name = self.name();
        // Another program on this host may have set a cookie that is not ASCII.
        let cookies = headers.get_all(COOKIE).iter().flat_map(|header| header.as_bytes().split(|byte| *byte == b';'));
        let values =
            cookies.filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(&name)?.strip_prefix('='));
        values.filter_map(|value| value.rsplit_once('.')).find_map(|(claim, signature)| {
            let end = Time(claim.split_once('.')?.0.parse().ok()?);
            (is_same(signature, &self.sign(purpose, claim)) && now < end)
                .then(|| (Session { csrf: self.sign("form", claim) }, claim))
        })
    }

    /// Browsers share cookies among the ports of a host, so each installation has a name of its own.
    fn name(&self) -> String {
        format!("shinchaku-{}", &self.sign("name", "")[..8])
    }

    /// `Lax`, so that a link in a notification opens signed in. No GET changes anything.
    fn setting(&self, value: &str, life: Duration) -> String {
        let secure = if self.secure { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{secure}", self.name(), life.as_secs())
    }

    fn sign(&self, purpose: &str, claim: &str) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.token.as_bytes()).expect("HMAC takes a key of any length");
        mac.update(format!("console {purpose} {claim}").as_bytes());
        hex::encode(mac.finalize().into_bytes())
    }
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    #[test]
    fn a_session_holds_under_its_own_token_until_its_end_and_cannot_be_lengthened() {
        let (ours, now) = (Cookies { token: "ours", secure: false }, Time(1000));
        let cookie = ours.begin(now).unwrap().split(';').next().unwrap().to_owned();
        let sent = |cookie: &str| {
            HeaderMap::from_iter([(COOKIE, HeaderValue::from_bytes(format!("other=é; {cookie}").as_bytes()).unwrap())])
        };
        assert!(ours.session(&sent(&cookie), now).is_some());
        assert_eq!(ours.session(&sent(&cookie), now + LIFE), None);
        assert_eq!(ours.session(&sent(&cookie.replace('=', "=9")), now), None);
        let theirs = Cookies { token: "theirs", secure: false };
        assert_eq!(theirs.session(&sent(&cookie.replace(&ours.name(), &theirs.name())), now), None);
    }
}
