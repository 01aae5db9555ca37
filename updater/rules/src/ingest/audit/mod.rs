//! Audits as jobs: beginning one after a poll, going from page to page, and its verdict.
//!
//! An audit reads one page at a time. Each page has a target of its own for as long as its job lasts, and that target
//! holds how far the audit has come. The record of the first page is the audit's own, and is done with the last.

mod lists;
mod successor;

use shinchaku_records::{Audit, Poll, Verdict};
use shinchaku_shared::address;
use shinchaku_shared::ids::{PollId, TargetId};
use shinchaku_shared::message::{Doubt, DoubtReason, JobKind, Kind, Lead, LeadKind};
use shinchaku_shared::overlap::DATE_TOLERANCE;
use url::Url;

pub use self::lists::needs_latest_entries;
pub(super) use self::lists::{compare_list, wanted_entries};
pub use self::successor::successor_source;
use super::change::Change;
use super::draft::Draft;
use super::snapshot::ReportStatus;
use super::{doubts, outcome};
use crate::audit::{AuditRun, Urgency};
use crate::model::{JobRow, PollRow, Priority, Target};
use crate::schedule::History;

/// How many pages one audit reads at most.
const MOST_PAGES: usize = 5;

/// Keeps the address at which a polled page says that its list goes on.
pub(super) fn note_successor(draft: &mut Draft) {
    let Some(reading) = draft.report.reading() else { return };
    let (named, known) =
        (reading.hints.leads.iter().find(|lead| lead.kind.is_successor()), &mut draft.rows.root.state.audit.successor);
    if named != known.as_ref().map(|(lead, _)| lead) {
        *known = named.map(|lead| (lead.clone(), false));
    }
}

/// Begins an audit after this poll, if one is asked for or due. Call it before the poll becomes the last good one.
pub(super) fn begin_if_due(draft: &mut Draft, poll: &mut Poll) {
    let (now, source, state) = (draft.now, &draft.rows.source, &mut draft.rows.root.state);
    let audit = &mut state.audit;
    audit.count_poll();
    let urgency = if !audit.lacking.is_empty() || audit.successor.is_some() {
        Urgency::Behind
    } else if state.history.as_ref().is_some_and(History::is_unusually_silent) {
        Urgency::Silent
    } else {
        Urgency::Routine
    };
    let is_asked = audit.asked.take_if(|asked| *asked <= poll.id).is_some();
    let is_due = matches!(audit.successor, Some((_, false))) || audit.is_due(urgency, source.added, now);
    if source.options.external || !(is_asked || (is_due && poll.is_good())) {
        return;
    }

    audit.began = Some(now);
    let since = match audit.compared {
        // A row is often dated a day or two before it appears.
        Some(compared) => compared - DATE_TOLERANCE,
        None if audit.stands_for_site => source.added,
        None => state.last_good.unwrap_or(now),
    };
    let is_awaited = is_asked || draft.rows.job.as_ref().is_some_and(|job| !job.scheduled);
    let mut run = AuditRun { is_asked, is_awaited, since, ..AuditRun::default() };
    if let Some((lead, is_tried)) = &mut audit.successor {
        *is_tried = true;
        run.waiting.push(lead.clone());
    }
    run.waiting.extend(source.site().map(Lead::to_site));
    let own_feed = source.url.as_ref().filter(|_| source.kind == Kind::Feed).map(address::without_credentials);
    match next_page(&mut run).or(own_feed) {
        Some(url) => poll.pending_audit = Some(add_job(draft, url, run, None)),
        None if is_asked => {
            run.message = "the page that it stands for is not known".into();
            poll.audit = Some(conclude(draft, run));
        }
        None => {}
    }
}

/// Takes the next page that has not been read, and makes it the run's own.
fn next_page(run: &mut AuditRun) -> Option<Url> {
    run.waiting.retain(|lead| !run.visited.contains(&lead.url));
    let lead = (!run.waiting.is_empty() && run.visited.len() < MOST_PAGES).then(|| run.waiting.remove(0))?;
    (run.kind, run.by) = (if lead.kind == LeadKind::Json { Kind::Json } else { Kind::Page }, Some(lead.kind));
    Some(lead.url)
}

fn add_job(draft: &mut Draft, url: Url, mut run: AuditRun, parent: Option<PollId>) -> PollId {
    draft.rows.root.state.audit.count_request();
    run.visited.push(url.clone());
    let (source, host) = (draft.rows.source.id, address::host(&url).to_owned());
    let priority = if run.is_awaited { Priority::FIRST } else { Priority::of(JobKind::Audit) };
    let mut page = Target {
        id: TargetId(draft.next_id()),
        source,
        kind: JobKind::Audit,
        url: Some(url),
        host,
        ..Target::default()
    };
    page.state.audit_run = Some(run);
    let job = JobRow { parent, priority, ..JobRow::waiting(draft.next_id(), &page) };
    let id = job.id;
    draft.changes.extend([Change::AddHost(job.host.clone()), Change::PutJob(job), Change::PutTarget(Box::new(page))]);
    id
}

/// Goes on to the next page, or ends the audit. A list on this page has been compared already.
pub(super) fn end_job(draft: &mut Draft, row: &mut PollRow) {
    // A target that is new each time has no earlier robots.txt to differ from.
    (row.notes.robots_changed, row.notes.awaits_report) = (false, false);
    draft.changes.push(Change::DeleteChild(draft.report.ticket.target));
    let Some(mut run) = draft.rows.target().state.audit_run.clone() else { return };
    run.new += row.poll.new;
    if draft.status == ReportStatus::Current {
        follow_leads(draft, &mut run, &row.poll);
    } else {
        run =
            AuditRun { message: "the source was changed during the audit".into(), new: run.new, ..AuditRun::default() };
    }

    let first = row.poll.parent.unwrap_or(row.poll.id);
    let audit = match next_page(&mut run) {
        Some(url) => {
            add_job(draft, url, run, Some(first));
            None
        }
        None => Some(conclude(draft, run)),
    };
    if row.poll.parent.is_none() {
        (row.poll.done, row.poll.audit) = (audit.is_some(), audit);
    } else if let Some(mut first) = draft.rows.related.take() {
        first.poll.new += row.poll.new;
        first.poll.matched += row.poll.matched;
        (first.poll.done, first.poll.audit) = (audit.is_some(), audit);
        outcome::judge(&mut first.poll);
        draft.changes.push(Change::PutPoll(Box::new(first)));
    }
}

/// Puts the page's leads before those that are waiting, and says why a page without a list settles nothing.
fn follow_leads(draft: &mut Draft, run: &mut AuditRun, poll: &Poll) {
    let (url, reading) = (poll.url.as_deref().unwrap_or_default(), draft.report.reading());
    let leads = reading.map_or(&[][..], |reading| &reading.hints.leads);
    let has_list = lists::list(&draft.rows, draft.status, draft.report).is_some();
    let is_wanted = |lead: &&Lead| match lead.kind {
        LeadKind::Site => run.kind == Kind::Feed,
        // The list on a front page may be of other things than its newsroom's.
        LeadKind::Newsroom => run.verdict == Verdict::Unchecked && run.by != Some(LeadKind::Newsroom),
        kind => kind.is_successor() || (kind.is_part_of_page() && !has_list),
    };
    let wanted: Vec<Lead> = leads.iter().filter(is_wanted).cloned().collect();
    if run.kind == Kind::Feed {
        // Some feeds give their own address as that of their site.
        draft.rows.source.site = wanted.iter().map(|lead| lead.url.clone()).find(|site| !run.visited.contains(site));
        if draft.rows.source.site.is_some() {
            run.waiting = wanted;
            return;
        }
    }
    run.waiting.splice(..0, wanted);
    if has_list {
        return;
    }
    let cause = match &poll.message {
        Some(message) if !poll.is_good() => format!("{url} could not be read: {message}"),
        _ if run.kind == Kind::Feed => "the feed does not name the page that it stands for".into(),
        _ => format!("{url} shows no list of news to compare it with"),
    };
    if run.by == Some(LeadKind::Moved) {
        run.doubt = Some(Doubt {
            reason: DoubtReason::Moved,
            message: format!("the site says that its news has moved, but {cause}"),
        });
    } else if run.message.is_empty() {
        run.message = cause;
    }
}

/// Sets or ends the source's doubt.
fn conclude(draft: &mut Draft, run: AuditRun) -> Audit {
    let AuditRun { mut verdict, mut message, doubt, new, .. } = run;
    let is_dropped =
        |doubt: &Doubt| doubt.reason == DoubtReason::Moved && draft.rows.root.state.trusted == Some(doubt.reason);
    match doubt.filter(|doubt| !is_dropped(doubt)) {
        Some(doubt) => {
            doubts::raise(draft, &doubt);
            (verdict, message) = (Verdict::Behind, doubt.message);
        }
        None if verdict == Verdict::Agrees => {
            doubts::end(draft, &[DoubtReason::WeakEvidence, DoubtReason::Behind, DoubtReason::Moved]);
        }
        None => {}
    }
    let audit = Audit { source: draft.rows.source.id, at: draft.now, verdict, new, message };
    draft.rows.root.state.audit.last = Some(audit.clone());
    audit
}
