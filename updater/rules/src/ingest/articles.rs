//! The articles that a poll's new entries ask for, and the end of an article's job.

use shinchaku_shared::ids::TargetId;
use shinchaku_shared::outcome::Outcome;

use super::change::Change;
use super::draft::Draft;
use crate::article::{ArticleFetch, fetchable};
use crate::identity;
use crate::model::PollRow;

/// Asks for the article of every entry that is news. The backlog of the others is asked for when the source's poll
/// ends, since only then is it known which entries of all its sitemaps are the newest.
pub(super) fn request(draft: &mut Draft, record: Option<&PollRow>) {
    if !draft.rows.source.options.full_text {
        return;
    }
    let (mut news, mut has_poll_ended) = (Vec::new(), record.is_some_and(ends_poll));
    for change in &draft.changes {
        match change {
            Change::PutEntry(write) if write.change != identity::Change::New => {}
            Change::PutEntry(write) if write.initial => draft.rows.root.state.is_backlog_owed = true,
            Change::PutEntry(write) => {
                news.extend(fetchable(write.item.link.as_deref()).map(|url| (write.identity.cursor, url)));
            }
            Change::PutPoll(row) => has_poll_ended |= ends_poll(row),
            _ => {}
        }
    }
    for (entry, url) in news {
        let fetch = ArticleFetch {
            entry,
            source: draft.rows.source.id,
            target: TargetId(draft.next_id()),
            url,
            unread_since: Some(draft.now),
            is_news: true,
            failures: 0,
            due_at: Some(draft.now),
            announce_by: Some(draft.now + draft.environment.article_wait),
        };
        draft.changes.push(Change::RequestArticle(fetch));
    }
    if has_poll_ended && std::mem::take(&mut draft.rows.root.state.is_backlog_owed) {
        draft.changes.push(Change::RequestBacklog(draft.rows.source.id, draft.rows.source.options.backlog()));
    }
}

fn ends_poll(row: &PollRow) -> bool {
    row.poll.is_own() && row.poll.done
}

/// An article has a target only while it has a job. Its record reads `updated`, since its entry has gained a text.
pub(super) fn end_job(draft: &mut Draft, PollRow { poll, notes }: &mut PollRow) {
    // A target that is new each time has no earlier robots.txt to differ from.
    notes.robots_changed = false;
    draft.changes.push(Change::DeleteChild(draft.report.ticket.target));
    if poll.is_good() {
        (poll.outcome, poll.reason) = (Some(Outcome::Updated), None);
    }
}
