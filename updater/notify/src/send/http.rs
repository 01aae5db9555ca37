//! Posting a message to a webhook, Slack, Discord or ntfy.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use shinchaku_records::Channel;
use shinchaku_shared::guard::{Guard, explain};
use shinchaku_shared::response::headers;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_store::notifications::Recipient;
use shinchaku_store::outbox::OutboxMessage;

use super::{Fault, Undelivered, signature, web_push};

/// Proxies refuse long headers.
const LONGEST_CLICK: usize = 2000;
/// Discord's own header, always in seconds.
const RESET_AFTER: &str = "x-ratelimit-reset-after";

pub(super) async fn send(
    recipient: &Recipient,
    outgoing: &OutboxMessage,
    guard: &Guard,
    settings: &Settings,
) -> Result<(), Undelivered> {
    let failed = |error: reqwest::Error| Undelivered::unreached(explain(&error));
    guard.check(&recipient.url).map_err(Undelivered::unreached)?;
    let client = guard.client().user_agent(settings.user_agent()).build().map_err(failed)?;
    let mut request = client.post(recipient.url.clone()).body(outgoing.body.clone());
    if let Some(subscription) = &recipient.subscription {
        request = web_push::seal(request, &recipient.url, subscription, &outgoing.body, settings)?;
    } else if recipient.format == Channel::Ntfy {
        request = request.header(CONTENT_TYPE, "text/plain; charset=utf-8").header("title", title(&outgoing.subject));
        if let Some(link) = outgoing.link.as_ref().filter(|link| link.len() <= LONGEST_CLICK) {
            request = request.header("click", link);
        }
    } else {
        request = request.header(CONTENT_TYPE, "application/json");
    }
    if let Some(secret) = &recipient.secret {
        let seconds = Time::now().0 / 1000;
        request = request
            .header("webhook-id", &outgoing.id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", signature::sign(secret, &outgoing.id, seconds, &outgoing.body));
    }
    let response = request.send().await.map_err(failed)?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let hint = if status.is_redirection() { "; redirects are not followed, so add the new address" } else { "" };
    let fault = match status.as_u16() {
        410 => Fault::Gone,
        404 if recipient.format == Channel::WebPush => Fault::Gone,
        429 => Fault::RateLimited,
        // A 500 may be the receiver's own code failing on this one message.
        400 | 409 | 413 | 415 | 422 | 500 => Fault::Message,
        _ => Fault::Unavailable,
    };
    let refusal = Undelivered::new(fault, format!("the server answered {status}{hint}"));
    Err(Undelivered { retry_after: retry_after(recipient, response.headers()), ..refusal })
}

/// ntfy reads a header in the encoding of RFC 2047, so what only looks like that must be encoded too.
fn title(subject: &str) -> String {
    if subject.is_ascii() && !subject.contains("=?") {
        return subject.to_owned();
    }
    format!("=?UTF-8?B?{}?=", STANDARD.encode(subject))
}

/// Discord's API gives `Retry-After` in milliseconds before version 8, and so does a webhook URL with no version,
/// which is how Discord hands them out. Its firewall answers with a page of HTML, and counts in seconds.
fn retry_after(recipient: &Recipient, answer: &HeaderMap) -> Option<Duration> {
    let is_old_api =
        ["/api/webhooks/", "/api/v6/", "/api/v7/"].iter().any(|start| recipient.url.path().starts_with(start));
    let is_discord = recipient.format == Channel::Discord || answer.contains_key(RESET_AFTER);
    let is_firewall = headers::text(answer, CONTENT_TYPE).is_some_and(|media_type| media_type.contains("html"));
    if !is_discord || !is_old_api || is_firewall {
        return headers::retry_after(answer);
    }
    let seconds = |name: &str| headers::seconds(&headers::text(answer, name)?);
    // The longer of the two, since a limit on the channel shows in `Retry-After` only.
    seconds(RETRY_AFTER.as_str()).map(|time| time / 1000).max(seconds(RESET_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discords_wait_is_in_milliseconds_only_where_its_api_has_no_new_version() {
        for (format, path, lines, milliseconds) in [
            ("discord", "/api/webhooks/1/key", "retry-after: 1857", 1857),
            ("discord", "/api/webhooks/1/key", "retry-after: 600000\nx-ratelimit-reset-after: 2", 600_000),
            ("discord", "/api/webhooks/1/key", "retry-after: 2\nx-ratelimit-reset-after: 1.5", 1500),
            ("discord", "/api/webhooks/1/key", "retry-after: 600\ncontent-type: text/html", 600_000),
            ("discord", "/api/v10/webhooks/1/key", "retry-after: 2.5", 2500),
            ("slack", "/api/webhooks/1/key/slack", "retry-after: 1857\nx-ratelimit-reset-after: 1", 1857),
            ("webhook", "/api/webhooks/1", "retry-after: 30", 30_000),
        ] {
            let recipient =
                serde_json::json!({"url": format!("https://chat.example{path}"), "format": format, "on": []});
            let answer = lines.lines().filter_map(|line| line.split_once(": "));
            let answer = answer.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            let wait = retry_after(&serde_json::from_value(recipient).unwrap(), &answer);
            assert_eq!(wait, Some(Duration::from_millis(milliseconds)), "{path}: {lines}");
        }
    }
}
