//! Documents that are pushed to us: JSON entries, a feed document or mail.

mod entries;
mod mail;

use shinchaku_shared::message::{Kind, ReadAs, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use crate::warnings::{Warnings, quote};
use crate::{Input, encoding};

/// Tells the three apart by their bytes, since `curl` and mail servers label them at random.
pub(crate) fn read(input: Input<'_>) -> Result<Reading, Failure> {
    if mail::is_mail(input.bytes) {
        return mail::read(input, input.bytes);
    }
    let mut warnings = Warnings::default();
    let text = encoding::decode(input.bytes, input.content_type, &mut warnings);
    let feed = || crate::read(Input { read_as: &ReadAs { kind: Kind::Feed, ..input.read_as.clone() }, ..input });
    let unknown = || {
        let start = quote(text.trim_start().lines().next().unwrap_or_default());
        unreadable(format!(
            "this is not JSON (an entry, a list, or one a line), a feed or a mail message; it begins {start}"
        ))
    };
    match text.trim_start().chars().next() {
        None => Err(unreadable("nothing was pushed: the document is empty")),
        Some('{' | '[') => entries::read(input, &text, warnings)?.map_or_else(feed, Ok),
        Some(_) if mail::is_mail(text.as_bytes()) => mail::read(input, text.as_bytes()),
        Some('<') => feed(),
        // A feed may follow a script's warning.
        Some(_) if text.contains('<') => {
            feed().map_err(|failure| if failure.reason == Reason::NotAFeed { unknown() } else { failure })
        }
        Some(_) => Err(unknown()),
    }
}

fn unreadable(message: impl Into<String>) -> Failure {
    Failure::new(Reason::Unreadable, message)
}

#[cfg(test)]
mod tests;
