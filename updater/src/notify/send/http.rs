//! Posting a letter to a webhook, Slack, Discord or ntfy.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use shinchaku_records::Channel;
use shinchaku_shared::guard::{Guard, explain};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;

use super::{Undelivered, signature};
use crate::store::{Letter, Recipient};

/// Proxies refuse long headers.
const LONGEST_CLICK: usize = 2000;

pub(super) async fn send(
    recipient: &Recipient,
    letter: &Letter,
    guard: &Guard,
    settings: &Settings,
) -> Result<(), Undelivered> {
    let failed = |error: reqwest::Error| Undelivered::unreached(explain(&error));
    guard.check(&recipient.url).map_err(Undelivered::unreached)?;
    let client = guard.client().user_agent(settings.user_agent()).build().map_err(failed)?;
    let mut request = client.post(recipient.url.clone()).body(letter.body.clone());
    if recipient.format == Channel::Ntfy {
        request = request.header(CONTENT_TYPE, "text/plain; charset=utf-8").header("title", title(&letter.subject));
        if let Some(link) = letter.link.as_ref().filter(|link| link.len() <= LONGEST_CLICK) {
            request = request.header("click", link);
        }
    } else {
        request = request.header(CONTENT_TYPE, "application/json");
    }
    if let Some(secret) = &recipient.secret {
        let seconds = Time::now().0 / 1000;
        request = request
            .header("webhook-id", &letter.id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", signature::sign(secret, &letter.id, seconds, &letter.body));
    }
    let response = request.send().await.map_err(failed)?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let hint = if status.is_redirection() { "; redirects are not followed, so add the new address" } else { "" };
    let refusal = Undelivered::refused(format!("the server answered {status}{hint}"));
    Err(Undelivered { retry_after: retry_after(&response), ..refusal })
}

/// ntfy reads a header in the encoding of RFC 2047, so what only looks like that must be encoded too.
fn title(subject: &str) -> String {
    if subject.is_ascii() && !subject.contains("=?") {
        return subject.to_owned();
    }
    format!("=?UTF-8?B?{}?=", STANDARD.encode(subject))
}

/// Seconds (Discord's have a fraction), or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => date().map(|date| Time::from(date).since(Time::now())),
    }
}
