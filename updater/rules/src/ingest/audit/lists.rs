//! Comparing the list on an audited page with the source's entries, and storing the rows that it lacks.

use std::collections::{HashMap, HashSet};

use shinchaku_records::Verdict;
use shinchaku_shared::figures::count;
use shinchaku_shared::ids::{Cursor, Digest};
use shinchaku_shared::message::{Doubt, DoubtReason, JobKind, Kind, LeadKind, Preview, Reading, Report};
use shinchaku_shared::overlap::{DATE_TOLERANCE, Stories, is_same_site};
use shinchaku_shared::time::{DAY, Time};
use url::Url;

use super::successor;
use crate::audit::{AuditRun, Comparison, Held, LatestEntry, Row, Watched, compare};
use crate::identity::{Change, Identity, LastDocument, Matching, Recognition, Scheme, Standing, Wanted, Write};
use crate::ingest::draft::Draft;
use crate::ingest::snapshot::{ReportStatus, Rows, Snapshot};
use crate::novelty::{date_of, is_after, is_ahead};

/// How many of the entries that show a source to be behind are remembered as such.
const MOST_LACKING: usize = 200;

/// The reading of an audited page, if that shows a list of news beyond doubt.
pub(super) fn list<'a>(rows: &Rows, status: ReportStatus, report: &'a Report) -> Option<&'a Reading> {
    let is_audit = report.ticket.kind == JobKind::Audit && status == ReportStatus::Current;
    let is_page = rows.target().state.audit_run.as_ref().is_some_and(|run| run.kind != Kind::Feed);
    report.reading().filter(|reading| is_audit && is_page && reading.doubt.is_none() && !reading.items.is_empty())
}

/// Whether deciding needs [`Snapshot::latest`].
pub fn needs_latest_entries(snapshot: &Snapshot, report: &Report) -> bool {
    list(&snapshot.rows, snapshot.status, report).is_some()
}

fn matching<'a>(rows: &Rows, reading: &'a Reading, nothing: &'a LastDocument) -> Matching<'a> {
    let recognition = Recognition { ignored_params: &rows.source.options.ignore_params, has_audit_entries: false };
    Matching::with(reading, nothing, Scheme::Audit, Standing::Archive, recognition)
}

pub(in crate::ingest) fn wanted_entries(snapshot: &Snapshot, report: &Report) -> Option<Wanted> {
    Some(matching(&snapshot.rows, list(&snapshot.rows, snapshot.status, report)?, &LastDocument::default()).wanted())
}

/// A row of the list, and the entry that it would become.
struct Listed {
    row: Row,
    write: Option<Write>,
}

/// Stores the rows that the source lacks, and notes on the audit what the list has shown.
pub(in crate::ingest) fn compare_list(draft: &mut Draft, stored: &[Identity], latest: &[LatestEntry]) {
    let Some(reading) = list(&draft.rows, draft.status, draft.report) else { return };
    let page = draft.rows.target();
    let (Some(url), Some(mut run)) = (page.url.clone(), page.state.audit_run.clone()) else { return };
    let listed = look_up(draft, reading, stored, latest);
    let rows: Vec<Row> = listed.iter().map(|listed| listed.row).collect();
    let dates = span(latest.iter().map(|entry| entry.row.published), draft.now);
    let newest = span(rows.iter().map(|row| row.date), draft.now).map(|(_, newest)| newest);

    let tolerance = if run.by == Some(LeadKind::LaterPage) { Default::default() } else { DATE_TOLERANCE };
    let is_recent = newest.zip(dates).is_none_or(|(listed, (_, known))| listed + tolerance >= known);
    let shares_rows = rows.iter().any(|row| row.held == Held::Yes);
    let source = &draft.rows.source;
    let is_at_home = source.site().is_some_and(|site| is_same_site(&site, &url));
    let is_successor = run.by.is_some_and(LeadKind::is_successor) && is_recent && (shares_rows || is_at_home);
    // A feed service gives its items links of its own, and may reword their titles.
    let is_elsewhere = |entry: &LatestEntry| {
        entry.row.link.as_ref().and_then(|link| link.parse().ok()).is_some_and(|link| !is_same_site(&link, &url))
    };
    let is_unlike = !shares_rows && !latest.is_empty() && latest.iter().all(is_elsewhere);
    let is_list = matches!(source.kind, Kind::Page | Kind::Json);
    let is_whole = (is_successor && is_list) || (draft.rows.root.state.audit.stands_for_site && !is_unlike);
    let is_early_page = !is_recent && reading.hints.leads.iter().any(|lead| lead.kind == LeadKind::LaterPage);

    match compare(&rows, Watched { is_whole, is_list, dates }, draft.now) {
        _ if run.by == Some(LeadKind::Moved) && !is_successor => {
            let message = format!("the site says that its news has moved to {url}, where the list is another");
            run.doubt = Some(Doubt { reason: DoubtReason::Moved, message });
        }
        Comparison::Lacks(newer) if !is_early_page => {
            let lacking = store_lacking(draft, &run, reading, listed, &newer);
            run.waiting.clear();
            judge(draft, &mut run, &url, &lacking);
            if is_successor {
                successor::follow(draft, &mut run, &url);
            } else if run.by == Some(LeadKind::Newsroom) {
                draft.rows.source.site = Some(url);
            }
        }
        _ if run.message.is_empty() => {
            run.message = format!("the list on {url} is not the one that the source follows")
        }
        _ => {}
    }
    draft.rows.target_mut().state.audit_run = Some(run);
}

/// The oldest and the newest of these dates, those of coming events aside.
fn span(dates: impl Iterator<Item = Option<Time>> + Clone, now: Time) -> Option<(Time, Time)> {
    let past = dates.flatten().filter(|date| !is_ahead(*date, now));
    past.clone().min().zip(past.max())
}

/// Finds each row among the source's entries: by its keys, or else by its link or headline among the latest.
fn look_up(draft: &mut Draft, reading: &Reading, stored: &[Identity], latest: &[LatestEntry]) -> Vec<Listed> {
    let nothing = LastDocument::default();
    let verdict = matching(&draft.rows, reading, &nothing).decide(stored, || draft.ids.next_cursor(draft.now));
    let state = &draft.rows.root.state;
    let is_audited = |key: Option<Digest>| key.is_some_and(|key| state.audit.lacking.contains(&key));
    let audited: HashSet<Cursor> = stored.iter().filter(|it| is_audited(it.id_key)).map(|it| it.cursor).collect();
    let [own, by_audit] = [false, true].map(|wanted| {
        latest.iter().filter(|entry| is_audited(entry.id_key) == wanted).map(|entry| &entry.row).collect::<Stories>()
    });
    // Beyond the latest entries, a feed's may be stored under ids that a row cannot be looked up by.
    let is_partial = draft.rows.source.kind == Kind::Feed && state.entries > latest.len() as u64;
    let oldest = span(latest.iter().map(|entry| entry.row.published), draft.now).map(|(oldest, _)| oldest);
    let unknown_before = oldest.or(state.last_good).filter(|_| is_partial);

    let known: HashMap<usize, Cursor> = verdict.known.into_iter().collect();
    let mut writes: HashMap<usize, Write> = verdict
        .writes
        .into_iter()
        .filter(|write| write.change == Change::New)
        .map(|write| (write.item, write))
        .collect();
    let listed = reading.items.iter().enumerate().filter_map(|(index, item)| {
        let (preview, write, date) = (Preview::from(item), writes.remove(&index), date_of(item));
        let held = match known.get(&index) {
            Some(cursor) if audited.contains(cursor) => Held::ByAudit,
            Some(_) => Held::Yes,
            // It repeats an earlier row.
            None if write.is_none() => return None,
            None if own.has(&preview) => Held::Yes,
            None if by_audit.has(&preview) => Held::ByAudit,
            None if date.zip(unknown_before).is_some_and(|(date, bound)| !is_after(date, bound)) => return None,
            None => Held::No,
        };
        Some(Listed { row: Row { date, held }, write: write.filter(|_| held == Held::No) })
    });
    listed.collect()
}

/// Stores every row that is no entry yet. Returns the rows that show the source to be behind: those of `newer`, and any
/// other that is news.
fn store_lacking<'a>(
    draft: &mut Draft<'a, '_>,
    run: &AuditRun,
    reading: &'a Reading,
    listed: Vec<Listed>,
    newer: &[usize],
) -> Vec<Row> {
    let (newer, audit): (HashSet<&usize>, _) = (newer.iter().collect(), &draft.rows.root.state.audit);
    let (is_first, stands_for_site) = (audit.compared.is_none(), audit.stands_for_site);
    let (mut lacking, mut writes) = (Vec::new(), Vec::new());
    for (index, Listed { row, write }) in listed.into_iter().enumerate() {
        let is_news = write.is_some()
            && match row.date.filter(|date| !is_ahead(*date, draft.now)) {
                Some(date) => is_after(date, run.since),
                None => !is_first || (stands_for_site && newer.contains(&index)),
            };
        let is_evidence = is_news || newer.contains(&index);
        lacking.extend(is_evidence.then_some(row));
        writes.extend(write.map(|write| (write, is_news, is_evidence)));
    }

    let filter = draft.rows.source.filter();
    writes.sort_unstable_by_key(|(write, ..)| write.identity.cursor);
    for (write, is_news, is_evidence) in writes {
        let audit = &mut draft.rows.root.state.audit;
        audit.has_entries = true;
        audit.lacking.extend(write.identity.id_key.filter(|_| is_evidence));
        draft.put_entry(&reading.items[write.item], write, &filter, !is_news, false);
    }
    let audit = &mut draft.rows.root.state.audit;
    let kept = if lacking.is_empty() { 0 } else { MOST_LACKING };
    audit.lacking.drain(..audit.lacking.len().saturating_sub(kept));
    audit.compared = Some(draft.now);
    lacking
}

fn judge(draft: &mut Draft, run: &mut AuditRun, url: &Url, lacking: &[Row]) {
    run.doubt.take_if(|doubt| doubt.reason == DoubtReason::Behind);
    if lacking.is_empty() {
        (run.verdict, run.message) = (Verdict::Agrees, format!("it has the newest rows of {url}"));
        return;
    }
    let rows = count(lacking.len() as u64, "row", "rows");
    let latest =
        lacking.iter().filter_map(|row| row.date).max().map(|date| format!(", the latest dated {}", date.plain()));
    run.verdict = Verdict::Behind;
    run.message = format!("{url} shows {rows} that only audits have found{}", latest.unwrap_or_default());
    // A person's trust was for the rows that they saw.
    draft.rows.root.state.trusted.take_if(|reason| *reason == DoubtReason::Behind && draft.matches.news > 0);
    // A feed may lag its page by a cache's lifetime, so a scheduled audit leaves the doubt to the next one.
    let may_lag = |row: &Row| row.held == Held::No && row.date.is_none_or(|date| is_after(date, draft.now - DAY));
    if run.is_asked || !lacking.iter().all(may_lag) {
        run.doubt.get_or_insert(Doubt { reason: DoubtReason::Behind, message: run.message.clone() });
    }
}
