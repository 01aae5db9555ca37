//! A notification's address: checking it, telling its format, and showing it without its secrets.

use shinchaku_records::Channel;
use shinchaku_shared::address;
use shinchaku_store::notifications::Recipient;
use url::Url;

use crate::send::Account;

/// The URL that was typed, and the format that it takes. No error repeats the URL, which may be a secret.
pub fn checked_address(typed: &str, format: Option<Channel>) -> Result<(Url, Channel), String> {
    let scheme = typed.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    if matches!(scheme.as_deref(), Some("smtp" | "smtps")) {
        let url = Url::parse(typed.trim()).map_err(|error| format!("url: {error}"))?;
        Account::of(&url).map_err(|cause| format!("url: {cause}"))?;
        return match format {
            None | Some(Channel::Mail) => Ok((url, Channel::Mail)),
            Some(other) => Err(format!("format: an SMTP server takes mail, not {other}")),
        };
    }
    let url = address::parse(typed).map_err(
        |_| "url: write it as https://example.com/hook, or as smtps://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS",
    )?;
    match format.unwrap_or_else(|| format_of(&url)) {
        Channel::Mail => Err("format: mail needs a URL that starts with smtp:// or smtps://".into()),
        Channel::Ntfy if url.path() == "/" => Err("url: name a topic, as in https://ntfy.sh/my-topic".into()),
        format => Ok((url, format)),
    }
}

fn format_of(url: &Url) -> Channel {
    let host = address::host(url);
    let is_within = |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if is_within("hooks.slack.com") || is_within("hooks.slack-gov.com") {
        Channel::Slack
    } else if is_within("discord.com") || is_within("discordapp.com") {
        Channel::Discord
    } else if host.starts_with("ntfy.") {
        Channel::Ntfy
    } else {
        Channel::Webhook
    }
}

/// The address without what would let a reader send to it.
pub fn shown(recipient: &Recipient) -> String {
    let mut url = recipient.url.clone();
    let has_token = |format| matches!(format, Channel::Slack | Channel::Discord);
    if recipient.format == Channel::WebPush {
        url.set_path("/***");
    } else if has_token(recipient.format) || has_token(format_of(&url)) {
        let kept: Vec<&str> = recipient.url.path().split('/').take(3).collect();
        let kept = &kept[..kept.len().min(recipient.url.path().trim_end_matches('/').matches('/').count())];
        url.set_path(&format!("{}/***", kept.join("/")));
    }
    if recipient.format != Channel::Mail && url.query().is_some() {
        url.set_query(Some("***"));
    }
    address::redact(url.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_told_from_the_address_and_its_secrets_are_hidden() {
        for (typed, expected, hidden) in [
            ("https://hooks.slack.com/services/T1/B2/key", Channel::Slack, "https://hooks.slack.com/services/T1/***"),
            ("https://discord.com/api/webhooks/1/key", Channel::Discord, "https://discord.com/api/webhooks/***"),
            ("https://discord.com/key/", Channel::Discord, "https://discord.com/***"),
            ("ntfy.sh/beer?auth=key", Channel::Ntfy, "https://ntfy.sh/beer?***"),
            ("https://me:key@notdiscord.com/hook", Channel::Webhook, "https://***@notdiscord.com/hook"),
            (
                "smtps://me:key@m.example?from=a@b.c&to=d@e.f",
                Channel::Mail,
                "smtps://***@m.example?from=a@b.c&to=d@e.f",
            ),
        ] {
            let (url, format) = checked_address(typed, None).unwrap();
            let recipient = serde_json::json!({"url": url, "format": format, "on": []});
            assert_eq!((format, shown(&serde_json::from_value(recipient).unwrap()).as_str()), (expected, hidden));
        }
    }

    #[test]
    fn mistakes_are_refused_with_their_cause() {
        for (typed, format, cause) in [
            ("ftp://example.com/", None, "write it as"),
            ("https://ntfy.sh", None, "topic"),
            ("https://example.com/", Some(Channel::Mail), "smtp://"),
            ("smtp://m.example?from=a@b.c&to=d@e.f", Some(Channel::Slack), "takes mail"),
            ("smtp://m.example?from=a@b.c", None, "to=ADDRESS"),
            ("smtp://m.example?from=a@b.c&to=d@e.f%0D%0ABcc:g@h.i", None, "not a mail address"),
            ("smtp://m.example?from=a@b.c&to=d@e.f&password=x", None, "password"),
        ] {
            assert!(checked_address(typed, format).unwrap_err().contains(cause), "{typed}");
        }
    }
}
