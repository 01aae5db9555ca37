//! A notice as one notification in a browser: a title, a few lines, and where a click leads.

use serde_json::json;
use shinchaku_records::Topic;
use shinchaku_store::outbox::OutboxMessage;

use super::Notice;
use super::prose::{headline, link, one_line, remarks};

// In bytes. Escaping doubles them at worst, which leaves a message within the 3,993 that a push service must take.
const MOST_LINES: usize = 4;
const LONGEST_LINE: usize = 200;
const LONGEST_LINK: usize = 800;

/// However many entries there are, there is one message: its title counts them, and it leads to the rest.
pub(super) fn message(notice: &Notice<'_>) -> OutboxMessage {
    let subject = one_line(&notice.subject(notice.entries.len()), LONGEST_LINE);
    let lines = notice.entries.iter().filter_map(|entry| headline(entry)).chain(remarks(notice)).take(MOST_LINES);
    let text = lines.map(|line| one_line(&line, LONGEST_LINE)).collect::<Vec<_>>().join("\n");
    let only = notice.entries.first().filter(|_| notice.entries.len() == 1);
    let url = only.and_then(|entry| link(entry)).filter(|link| link.len() <= LONGEST_LINK);
    // A path is one of the console's, which the service worker belongs to.
    let url = url.unwrap_or_else(|| match (&notice.source, notice.topic) {
        (Some(source), Topic::New | Topic::Updated) => format!("/entries?source={}", source.id),
        (Some(source), _) => format!("/sources/{}", source.id),
        (None, _) => "/".into(),
    });
    let message = notice.outgoing(subject, String::new());
    let body = json!({ "id": message.id, "title": message.subject, "body": text, "url": url }).to_string();
    OutboxMessage { body, ..message }
}

#[cfg(test)]
mod tests {
    use shinchaku_records::Entry;
    use shinchaku_shared::time::Time;

    use super::*;

    #[test]
    fn the_longest_texts_fit_into_one_push() {
        let link = format!("https://a.example/?{}", "\\".repeat(LONGEST_LINK - 20));
        let entry = Entry { title: Some("\"".repeat(9000)), link: Some(link), ..Entry::default() };
        for count in [1, 500] {
            let (entries, remark) = (vec![&entry; count], Some("\\".repeat(9000)));
            let sent = message(&Notice { entries, message: remark, ..Notice::new(Topic::New, Time(0)) });
            assert!((1000..=3993).contains(&sent.body.len()), "{}", sent.body.len());
            assert!(sent.subject.contains(&format!("{count} new entr")));
        }
    }
}
