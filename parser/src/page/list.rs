//! A page's list of articles as a reading, or the reason why there is none.

use std::sync::LazyLock;

use shinchaku_shared::message::{ReadAs, Reading};
use shinchaku_shared::outcome::{Failure, Reason};
use url::Url;

use super::dates::Dates;
use super::outline::{Index, Outline};
use super::rows::{Parts, Reader, Row};
use super::{challenge, ranking};
use crate::Input;
use crate::item::{self, Draft, Items};
use crate::warnings::{Warnings, quote};

const REPAIR: &str = "if the site was redesigned, `shinchaku repair` proposes a new selector";

/// Stands for the address of a page that has none, so that its relative links still tell its rows apart.
static NOWHERE: LazyLock<Url> = LazyLock::new(|| Url::parse("http://page.invalid/-").expect("the URL is valid"));

/// Selectors for the page's plausible lists of articles, best first. No two find much the same links.
pub fn lists(input: Input<'_>) -> Result<Vec<String>, Failure> {
    let document = super::parse(input, &mut Warnings::default())?;
    let page = Outline::new(&document, input.url.unwrap_or(&NOWHERE));
    Ok(ranking::selectors(&page, &Dates::new(&page, &input.zone()?)))
}

pub(crate) fn read(input: Input<'_>) -> Result<Reading, Failure> {
    read_list(input).map_err(|failure| challenge::explain(failure, input.bytes))
}

fn read_list(input: Input<'_>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let document = super::parse(input, &mut warnings)?;
    let page = Outline::new(&document, input.url.unwrap_or(&NOWHERE));
    let zone = input.zone()?;
    let dates = Dates::new(&page, &zone);
    let found = || ranking::selectors(&page, &dates).into_iter().next();
    let selector = input.read_as.select.clone().or_else(found).ok_or_else(|| {
        missed(
            "no list of articles was found on the page; a script may build it, or else --select can name its items"
                .into(),
        )
    })?;

    let mut matched = select(&page, &selector)?;
    matched.retain(|item| !is_table_header(&page, *item));
    let part = |selector: &Option<String>| selector.as_deref().map(|selector| select(&page, selector)).transpose();
    let ReadAs { select_link, select_title, select_date, .. } = input.read_as;
    let parts = Parts { link: part(select_link)?, title: part(select_title)?, date: part(select_date)? };
    let rows = Reader { page: &page, dates: &dates, zone: &zone, parts }.read(&matched);
    let rows = linked(rows, &selector, &mut warnings)?;
    // The menu of a wall can pass for a list, but not for one with dates.
    if rows.iter().all(|row| row.published.is_none()) && challenge::is_challenge(input.bytes) {
        return Err(challenge::failure());
    }

    // Many lists have no dates at all. Only the updater can tell whether this one used to.
    if select_date.is_some() || rows.iter().any(|row| row.published.is_some()) {
        warn_of_lack(&rows, "date", |row| row.published.is_none(), &mut warnings);
    }
    warn_of_lack(&rows, "title", |row| row.title.is_empty(), &mut warnings);
    let mut items = Items::new(input);
    for row in rows {
        let link = row.link.filter(|link| link.host() != NOWHERE.host()).map(String::from);
        if link.is_none() {
            warnings.add("the links are relative, and the page's own address is not known; give it with --url");
        }
        items.add(Draft { link, title: Some(row.title), published: row.published, ..Draft::default() })?;
    }
    Ok(Reading {
        root: Some("html".into()),
        title: item::line(&document.select_single("title").text()),
        select: Some(selector),
        ..items.into_reading("html", warnings)
    })
}

fn select(page: &Outline<'_>, selector: &str) -> Result<Vec<Index>, Failure> {
    Ok(page.select(&super::matcher(selector).map_err(missed)?))
}

fn is_table_header(page: &Outline<'_>, item: Index) -> bool {
    page[item].is(&["tr"]) && !page.subtree(item).any(|inner| page[inner].is(&["td"]))
}

/// The rows that have a link. A few notices without one are usual in a list; a majority means that it has changed.
fn linked(mut rows: Vec<Row>, selector: &str, warnings: &mut Warnings) -> Result<Vec<Row>, Failure> {
    let (selector, all) = (quote(selector), rows.len());
    rows.retain(|row| row.link.is_some());
    match all - rows.len() {
        _ if all == 0 => Err(missed(format!("the selector {selector} matches nothing on the page; {REPAIR}"))),
        lost if lost > rows.len() => Err(missed(format!(
            "{lost} of the {all} rows that {selector} matches have no link; {REPAIR}, and if such rows are usual \
             there, end the selector with :has(a)"
        ))),
        0 => Ok(rows),
        lost => {
            warnings.add_line("link", || format!("rows without a link were left out: {lost} of {all}"));
            Ok(rows)
        }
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
