//! A page's list of articles as a reading, or the reason why there is none.

use shinchaku_shared::message::{Doubt, Hints, ReadAs, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use super::evidence::{self, Choice};
use super::rows::{Parts, Reader, Row};
use super::scripts::Scripts;
use super::succession::Neighbours;
use super::{NOWHERE, Page, challenge, empty, leads, prose, roles};
use crate::item::{self, Draft, Items};
use crate::warnings::{Warnings, quote};
use crate::{Input, json};

const REPAIR: &str = "if the site was redesigned, `shinchaku repair` proposes a new selector";
const NO_LIST: &str = "no list of articles was found on the page; --select can name its items";
const NO_LIST_YET: &str = "no list of articles was found on the page; if a script draws it, give `add` or `edit` --render, or else --select can name its items";

/// The rows that were read, and how.
#[derive(Default)]
struct Selected {
    rows: Vec<Row>,
    selector: Option<String>,
    doubt: Option<Doubt>,
    /// How many of the selector's matches have neither a link nor a date.
    lost: usize,
}

/// Selectors for the page's plausible lists of articles, best first, each with the doubt about it.
pub fn lists(input: Input<'_>) -> Result<Vec<(String, Option<Doubt>)>, Failure> {
    let parsed = super::parse(input, &mut Warnings::default())?;
    let page = Page::new(&parsed, input)?;
    let judged = |list: evidence::List| (list.selector.clone(), evidence::doubt(&page, &[list]));
    Ok(evidence::lists(&page).into_iter().map(judged).collect())
}

pub(crate) fn read(input: Input<'_>) -> Result<Reading, Failure> {
    read_list(input).map_err(|failure| challenge::explain(failure, input.bytes))
}

fn read_list(input: Input<'_>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let parsed = super::parse(input, &mut warnings)?;
    let page = Page::new(&parsed, input)?;
    let title = item::line(&page.outline.title());
    let selected = match input.read_as.select.as_deref() {
        Some(path) if json::is_path(path) => {
            return Ok(Reading { title, ..json::read_embedded(&parsed.document, input)? });
        }
        Some(selector) => with_selector(&page, selector, input.read_as)?,
        None => {
            let choice = evidence::choose(&page);
            let is_sure = choice.as_ref().is_some_and(|choice| choice.doubt.is_none());
            let may_be_list = || roles::is_news_section(page.outline.url) || !prose::is_article(&page.outline);
            let embedded =
                (!is_sure && may_be_list()).then(|| json::read_embedded(&parsed.document, input).ok()).flatten();
            if let Some(mut reading) = embedded.filter(|reading| reading.doubt.is_none() && reading.select.is_some()) {
                reading.hints.leads = if input.read_as.survey { leads::all(&page.outline, &[]) } else { Vec::new() };
                return Ok(Reading { title, ..reading });
            }
            without_selector(&page, choice, input.read_as, Scripts::of(&parsed.document))?
        }
    };
    let Selected { rows, selector, doubt, lost } = selected;
    if lost > 0 && !rows.is_empty() {
        warnings.add_line("link", || {
            format!("rows without a link or a date were left out: {lost} of {}", lost + rows.len())
        });
    }
    // The menu of a wall can pass for a list, but not for one with dates.
    if rows.iter().all(|row| row.published.is_none()) && challenge::is_challenge(input.bytes) {
        return Err(challenge::failure());
    }

    // Many lists have no dates at all. Only the updater can tell whether this one used to.
    if input.read_as.select_date.is_some() || rows.iter().any(|row| row.published.is_some()) {
        warn_of_lack(&rows, "date", |row| row.published.is_none(), &mut warnings);
    }
    warn_of_lack(&rows, "title", |row| row.title.is_empty(), &mut warnings);
    let news = if doubt.is_none() { &rows[..] } else { &[] };
    let neighbours = Neighbours::new(&page.outline, news);
    let mut hints = Hints { older: neighbours.older(), leads: neighbours.successors(), ..Hints::default() };
    if input.read_as.survey {
        hints.leads.extend(leads::all(&page.outline, news));
    }
    let mut items = Items::new(input);
    for row in rows {
        if row.link.as_ref().is_some_and(|link| link.host() == NOWHERE.host()) {
            warnings.add("the links are relative, and the page's own address is not known; give it with --url");
        }
        let link = row.link.filter(|link| link.host() != NOWHERE.host()).map(String::from);
        items.add(Draft { link, title: Some(row.title), published: row.published, ..Draft::default() })?;
    }
    Ok(Reading {
        root: Some("html".into()),
        title,
        select: selector,
        hints,
        doubt,
        ..items.into_reading("html", warnings)
    })
}

fn without_selector(
    page: &Page<'_>,
    choice: Option<Choice>,
    read_as: &ReadAs,
    scripts: Scripts,
) -> Result<Selected, Failure> {
    let no_list = if scripts == Scripts::None { NO_LIST } else { NO_LIST_YET };
    let is_empty = || read_as.allow_empty || (empty::says_so(&page.outline) && !prose::is_article(&page.outline));
    match choice {
        Some(choice) if choice.doubt.is_none() || !is_empty() => {
            let mut doubt = choice.doubt.clone();
            if let Some(doubt) = doubt.as_mut().filter(|_| scripts == Scripts::Awaited) {
                doubt.message += "; part of the page waits for a script, and --render would show it";
            }
            Ok(Selected { doubt, ..with_selector(page, &choice.selector(), read_as)? })
        }
        _ if is_empty() => Ok(Selected::default()),
        // A survey goes on to the page's leads. The doubt tells this page from one that says it is empty.
        _ if read_as.survey => Ok(Selected { doubt: Some(Doubt::weak(no_list)), ..Selected::default() }),
        _ => Err(missed(no_list.into())),
    }
}

/// A row needs a link or a date. A few others are usual in a list; a majority means that the list has changed.
fn with_selector(page: &Page<'_>, selector: &str, read_as: &ReadAs) -> Result<Selected, Failure> {
    let select = |selector: &str| Ok(page.outline.select(&super::matcher(selector).map_err(missed)?));
    let part = |selector: &Option<String>| selector.as_deref().map(select).transpose();
    let ReadAs { select_link, select_title, select_date, .. } = read_as;
    let parts = Parts { link: part(select_link)?, title: part(select_title)?, date: part(select_date)? };
    let mut rows = Reader { page: &page.outline, dates: &page.dates, zone: &page.zone, parts }.read(&select(selector)?);
    let all = rows.len();
    let is_bare_anchor = |at| page.outline[at].is(&["a"]) && page.outline[at].attribute("href").is_none();
    if all > 1 && rows.iter().all(|row| row.link.is_none() && page.outline.subtree(row.element).any(is_bare_anchor)) {
        return Err(missed(format!(
            "the links of the rows that {} matches have no addresses; {REPAIR}",
            quote(selector)
        )));
    }
    rows.retain(|row| row.link.is_some() || (row.is_dated && !row.title.is_empty()));
    // A list that stands elsewhere on the page shows a redesign, whatever else the page says.
    let is_empty = || {
        (read_as.allow_empty || empty::says_so(&page.outline))
            && evidence::choose(page).is_none_or(|choice| choice.doubt.is_some())
    };
    let (quoted, lost) = (quote(selector), all - rows.len());
    if rows.is_empty() && all <= 1 && is_empty() || lost <= rows.len() && all > 0 {
        Ok(Selected { rows, selector: Some(selector.to_owned()), doubt: None, lost })
    } else if all == 0 {
        Err(missed(format!(
            "the selector {quoted} matches nothing on the page; {REPAIR}, and if the list is empty, use --allow-empty"
        )))
    } else {
        Err(missed(format!(
            "{lost} of the {all} rows that {quoted} matches have no link and no date; {REPAIR}, and if such rows are \
             usual there, end the selector with :has(a)"
        )))
    }
}

fn warn_of_lack(rows: &[Row], part: &'static str, lacks: impl Fn(&Row) -> bool, warnings: &mut Warnings) {
    let (lacking, all) = (rows.iter().filter(|row| lacks(row)).count(), rows.len());
    if lacking > 0 {
        warnings.add_line(part, || format!("rows without a {part} that can be read: {lacking} of {all}"));
    }
}

fn missed(message: String) -> Failure {
    Failure { root: Some("html".into()), ..Failure::new(Reason::SelectorMissed, message) }
}
