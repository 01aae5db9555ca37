//! Doing without the browser: the one answer that a drawn list came from, if a plain GET gets it too.

use shinchaku_shared::body::Body;
use shinchaku_shared::message::{Effort, Kind, Preview, ReadAs, Via};
use shinchaku_shared::overlap::{Stories, plain_link};
use url::Url;

use super::reading::{DocumentContext, Findings, Found};
use crate::render::{Data, Drawing};
use crate::web::{Visit, Web};

/// How many of the answers that hold the list are asked for again.
const TRIES: usize = 3;

/// Marks a drawn page's lists as needing a browser, and puts a way to do without one before them.
pub(super) async fn prefer(
    web: &Web,
    mut visit: Visit<'_>,
    page: &DocumentContext,
    drawing: Drawing,
    drawn: &mut Findings,
) {
    if let Some(failure) = drawing.failure {
        drawn.found.clear();
        (drawn.verdict, drawn.undrawn) = (failure.message.clone(), Some(failure));
        return;
    }
    drawn.found.iter_mut().for_each(|found| found.candidate.render = found.candidate.kind == Kind::Page);
    let Some(list) = drawn.found.first().filter(|list| list.candidate.items > 0) else { return };
    let (rows, mut material) = (list.candidate.preview.clone(), drawing.material.into_iter());
    if let Some(sent) = material.next()
        && let Some(found) =
            holding(web, DocumentContext { kinds: vec![Kind::Page], ..page.clone() }, sent, &rows).await
    {
        drawn.found[0] = found;
        return;
    }
    // A selector is for the page, and says nothing about what the page is drawn from.
    if page.read_as.select.is_some() || page.read_as.select_link.is_some() || list.candidate.doubt.is_some() {
        return;
    }
    let read_as = ReadAs { time_zone: page.read_as.time_zone.clone(), ..ReadAs::default() };
    let kinds = vec![Kind::Feed, Kind::Json, Kind::Page];
    let data = DocumentContext { via: Via::Link, kinds, read_as, ..page.clone() };
    let mut tries = 0;
    for answer in material {
        let Some(address) = lasting_address(&answer.url).filter(|_| tries < TRIES) else { continue };
        if holding(web, data.clone(), answer, &rows).await.is_none() {
            continue;
        }
        tries += 1;
        let Some(again) = get(web, &mut visit, &address).await else { continue };
        if let Some(mut found) = holding(web, DocumentContext { address, ..data.clone() }, again, &rows).await {
            (found.is_drawn_from, found.candidate.doubt) = (true, None);
            found.candidate.title = found.candidate.title.or_else(|| drawn.found[0].candidate.title.clone());
            drawn.found.insert(0, found);
            return;
        }
    }
}

async fn get(web: &Web, visit: &mut Visit<'_>, url: &Url) -> Option<Data> {
    let answer = web.get(visit, url).await.ok()?;
    let body = web.open(answer.response.body, <[u8]>::to_vec).await.ok()?.into();
    Some(Data { url: answer.url, content_type: visit.fetch.content_type.clone(), body })
}

/// The list in `data`, if it has all of these rows.
async fn holding(web: &Web, context: DocumentContext, data: Data, rows: &[Preview]) -> Option<Found> {
    let context = DocumentContext { url: data.url, content_type: data.content_type, effort: Effort::First, ..context };
    let findings = web.open(Body::plain(data.body), move |bytes| context.examine(bytes)).await.ok()?;
    findings.found.into_iter().next().filter(|found| has_all(&found.candidate.preview, rows))
}

/// A row with a link must have the same one, or the entries would lose the links that the script makes.
fn has_all(list: &[Preview], rows: &[Preview]) -> bool {
    let link = |row: &Preview| row.link.as_deref().and_then(plain_link);
    let (links, stories): (Vec<_>, Stories) = (list.iter().filter_map(link).collect(), list.iter().collect());
    rows.iter().all(|row| link(row).map_or_else(|| stories.has(row), |link| links.contains(&link)))
}

/// The address without the parameters that hold the time of the request. `None` if its path names one build of the
/// site, and so will not get later news.
fn lasting_address(url: &Url) -> Option<Url> {
    let is_hash = |part: &str| {
        let count = |test: fn(&u8) -> bool| part.bytes().filter(test).count();
        part.len() >= 8 && count(u8::is_ascii_digit) >= 3 && count(u8::is_ascii_alphabetic) >= 2
    };
    if url.path().split(['/', '.', '-', '_']).any(is_hash) || url.path().contains("/_next/data/") {
        return None;
    }
    let is_time = |pair: &&str| {
        let value = pair.rsplit('=').next().unwrap_or_default();
        value.bytes().filter(u8::is_ascii_digit).count() >= 8
            && ["0.", "1", "20"].iter().any(|it| value.starts_with(it))
    };
    let kept: Vec<&str> = url.query().unwrap_or_default().split('&').filter(|pair| !is_time(pair)).collect();
    let mut lasting = url.clone();
    lasting.set_query(Some(kept.join("&").as_str()).filter(|query| !query.is_empty()));
    Some(lasting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_watched_without_its_time_and_not_if_it_names_a_build() {
        for (asked, watched) in [
            ("/api/v2/news?lang=ja&limit=20", Some("/api/v2/news?lang=ja&limit=20")),
            ("/news.json?_=1798320125478", Some("/news.json")),
            ("/news.json?0.5234872394&page=1", Some("/news.json?page=1")),
            ("/news?until=2026-08-04&kind=ir", Some("/news?kind=ir")),
            ("/data/news.5f2c09ab.json", None),
            ("/_next/data/build/news.json", None),
        ] {
            let url = |path| Url::parse("https://example.com").unwrap().join(path).unwrap();
            assert_eq!(lasting_address(&url(asked)), watched.map(url), "{asked}");
        }
    }
}
