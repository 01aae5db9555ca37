//! Where a list goes on: its other pages, its other years, and the address that it says it has moved to.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use shinchaku_shared::message::{Lead, LeadKind};
use shinchaku_shared::time::Time;
use url::{Position, Url};

use super::outline::{EDGE, Index, Outline};
use super::roles;
use super::rows::Row;
use super::topics::{self, Topic};
use crate::news_words::names_news;

/// A notice of a move is at most this many bytes long.
const LONGEST_NOTICE: usize = 600;
const NEXT: [&str; 12] = ["next", "older", "次", "weiter", "suivant", "siguiente", "下一", "다음", "»", "›", ">", "→"];

/// That a page or a site has moved. An office that has moved is news, and does not match.
static HAS_MOVED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix)
          (?: ページ | サイト | url | アドレス | ニュース | お知らせ | リリース | 情報 ) [^。]{0,45}
          (?: 移転 | 移動 | 移行 | 引っ?越し | 変更 ) (?: し | いたし | され | になり | となり )
        | 今後[^。]{0,60} (?: 新しい | 新サイト | 新ページ )
        | (?: page | site | news | newsroom | releases | section | blog | announcements | updates ) [^.]{0,60}
          (?: (?:has|have) \x20 (?:been\x20|now\x20)? (?: moved | relocated ) | new \x20 (?: home | address ) | no \x20 longer \x20 (?:be\x20|being\x20)? (?: updated | maintained )
            | (?:is|are) \x20 now \x20 (?: at | on | published | posted ) | umgezogen | déménagé )
        | we (?: \x20 have | .ve ) \x20 moved \x20 (?: our \x20 (?: news | press ) | to \x20 a \x20 new \x20 (?:web)? site )";
    Regex::new(pattern).expect("the pattern is valid")
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));

/// The links that may lead on from a list: those that are in none of its rows.
pub(super) struct Neighbours<'a> {
    page: &'a Outline<'a>,
    links: Vec<(Index, &'a Url)>,
    is_oldest_first: bool,
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(page: &'a Outline<'a>, rows: &[Row]) -> Self {
        let in_rows: HashSet<Index> = rows.iter().flat_map(|row| page.subtree(row.element)).collect();
        let outside =
            (0..page.elements.len()).filter(|index| !in_rows.contains(index) && !roles::is_to_itself(page, *index));
        let dates: Vec<Time> = rows.iter().filter_map(|row| row.published).collect();
        let rising = dates.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let falling = dates.windows(2).filter(|pair| pair[0] > pair[1]).count();
        let links = outside.filter_map(|index| Some((index, page[index].link.as_ref()?))).collect();
        Neighbours { page, links, is_oldest_first: rising >= 2 && rising > falling * 4 }
    }

    /// Where newer rows than these are, or will be.
    pub(super) fn successors(&self) -> Vec<Lead> {
        let later_page = || self.last_page().or_else(|| self.next_page()).filter(|_| self.is_oldest_first);
        let newer_year = self.other_years().filter(|(ahead, _)| *ahead > 0).max_by_key(|(ahead, _)| *ahead);
        [
            (LeadKind::Moved, self.new_address()),
            (LeadKind::NewerYear, newer_year.map(|(_, url)| url)),
            (LeadKind::LaterPage, later_page()),
        ]
        .into_iter()
        .filter_map(|(kind, url)| Some(Lead { kind, url: url?.clone(), title: None }))
        .collect()
    }

    /// The page with the rows before these.
    pub(super) fn older(&self) -> Option<Url> {
        let paged = if self.is_oldest_first { self.related("prev") } else { self.next_page() };
        paged.or_else(|| self.other_years().find(|(ahead, _)| *ahead == -1).map(|(_, url)| url)).cloned()
    }

    fn label(&self, link: Index) -> String {
        self.page.label(link).to_lowercase()
    }

    fn on_site(&self) -> impl Iterator<Item = (Index, &'a Url)> {
        self.links.iter().copied().filter(|(_, url)| url.origin() == self.page.url.origin())
    }

    fn related(&self, relation: &str) -> Option<&'a Url> {
        let is_related = |link: Index| self.page[link].attribute("rel").is_some_and(|rel| rel.contains(relation));
        self.on_site()
            .find(|(link, _)| is_related(*link) || self.page[*link].is_called(&[relation]))
            .map(|(_, url)| url)
    }

    fn next_page(&self) -> Option<&'a Url> {
        let says_next = |link: Index| {
            let label = self.label(link);
            label.chars().count() <= 16 && NEXT.iter().any(|word| label.starts_with(word))
        };
        let named = || self.on_site().find(|(link, url)| says_next(*link) && url.as_str().contains(char::is_numeric));
        let numbered = || {
            let numbers: Vec<_> = self.numbered().collect();
            // A pager links to every page near this one, and leaves this one's number out.
            let least = numbers.iter().map(|(number, _)| *number).min().filter(|least| *least != 2).unwrap_or(1);
            let own = (least..).find(|own| numbers.iter().all(|(number, _)| number != own))?;
            numbers.iter().find(|(number, _)| *number == own + 1).map(|(_, url)| *url)
        };
        self.related("next").or_else(|| named().map(|(_, url)| url)).or_else(numbered)
    }

    /// `None` on the last page, which has no next one.
    fn last_page(&self) -> Option<&'a Url> {
        self.next_page()?;
        let says_last =
            |link: Index| ["last", "最後", "最終", "末页"].iter().any(|word| self.label(link).starts_with(word));
        let named = self.on_site().find(|(link, url)| says_last(*link) && url.as_str().contains(char::is_numeric));
        named.map(|(_, url)| url).or_else(|| self.numbered().max_by_key(|(number, _)| *number).map(|(_, url)| url))
    }

    /// The links of a pager, by the page numbers that they show.
    fn numbered(&self) -> impl Iterator<Item = (u16, &'a Url)> {
        self.on_site().filter_map(|(link, url)| {
            Some((self.label(link).parse().ok().filter(|number| (1..1000).contains(number))?, url))
        })
    }

    /// The links that differ from the page's own address in its year alone, and by how many years they are ahead.
    fn other_years(&self) -> impl Iterator<Item = (i32, &'a Url)> {
        let own = year_in(self.page.url);
        self.on_site().filter_map(move |(_, url)| {
            let ((own_year, own_rest), (year, rest)) = (own.as_ref()?, year_in(url)?);
            (rest == *own_rest).then_some((year - own_year, url))
        })
    }

    fn new_address(&self) -> Option<&'a Url> {
        let page = self.page;
        let is_in_notice = |link: Index| {
            let mut around = page.upwards(link).take(4).take_while(|outer| page[*outer].text.len() <= LONGEST_NOTICE);
            around.any(|outer| {
                let links = page.subtree(outer).filter(|inner| page[*inner].link.is_some()).count();
                // The words stand around the link. A link that says them itself is a headline.
                let notice = page.text_of(outer).replace(EDGE, "");
                links <= 2
                    && HAS_MOVED.is_match(&notice)
                    && !topics::is_of_other_things(&notice)
                    && !HAS_MOVED.is_match(&self.label(link))
            })
        };
        let named: Vec<_> = self.links.iter().filter(|(link, _)| is_in_notice(*link)).collect();
        let to_news = named
            .iter()
            .find(|(link, url)| topics::of_text(&self.label(*link)) == Topic::News || names_news(url.path()));
        to_news.or(named.first()).map(|(_, url)| *url)
    }
}

/// The first year in an address, and the rest of the address without an index file.
fn year_in(url: &Url) -> Option<(i32, String)> {
    let address = &url[Position::BeforePath..Position::AfterQuery];
    let address = address
        .rsplit_once("/index.")
        .filter(|(_, rest)| !rest.contains(['/', '?']))
        .map_or(address, |(folder, _)| folder);
    let year = NUMBER.find_iter(address).find(|digits| digits.len() == 4 && digits.as_str().starts_with("20"))?;
    Some((
        year.as_str().parse().ok()?,
        format!("{}*{}", &address[..year.start()], address[year.end()..].trim_end_matches('/')),
    ))
}
