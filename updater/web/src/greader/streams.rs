//! Listing and marking items.

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use shinchaku_records::{MarkedEntry, MarkedEntryQuery, Marks, Page, ReadAll};
use shinchaku_service::{Error, Result};
use shinchaku_shared::ids::Cursor;

use super::OK;
use super::call::Call;
use super::items::Items;
use super::names::{self, READING_LIST, Stream};
use super::subscriptions::resolve;

const USUAL_COUNT: i64 = 20;

pub(super) async fn ids(call: Call) -> Result<Json<Value>> {
    let page = match query(&call).await? {
        Some(query) => call.reading().cursors(&query).await?,
        None => nothing(),
    };
    let references: Vec<Value> = page.items.iter().map(|cursor| json!({ "id": cursor })).collect();
    Ok(continued(json!({ "itemRefs": references }), page.more.then_some(page.next)))
}

pub(super) async fn items(call: Call) -> Result<Json<Value>> {
    let entries = call.reading().by_cursors(&cursors(&call)?).await?;
    Ok(Json(Items::load(call.reading(), entries).await?.json(READING_LIST)))
}

pub(super) async fn contents(call: Call) -> Result<Json<Value>> {
    let Page { items, next, more } = entries(&call).await?;
    Ok(continued(Items::load(call.reading(), items).await?.json(stream(&call)), more.then_some(next)))
}

pub(super) async fn atom(call: Call) -> Result<impl IntoResponse> {
    let title = match Stream::parse(stream(&call)) {
        Stream::Feed(feed) => resolve(&call, feed).await?.map(|subscription| subscription.title),
        _ => None,
    };
    let items = Items::load(call.reading(), entries(&call).await?.items).await?;
    let xml = items.atom(stream(&call), title.as_deref().unwrap_or(stream(&call)));
    Ok(([(CONTENT_TYPE, "application/atom+xml; charset=utf-8")], xml))
}

pub(super) async fn edit_tag(call: Call) -> Result<&'static str> {
    let mut marks = Marks { cursors: cursors(&call)?, ..Marks::default() };
    for (name, is_added) in [("r", false), ("a", true)] {
        for tag in call.parameters.all(name) {
            match Stream::parse(tag) {
                Stream::Read => marks.read = Some(is_added),
                Stream::Unread => marks.read = marks.read.or(Some(!is_added)),
                Stream::Starred => marks.starred = Some(is_added),
                _ => {}
            }
        }
    }
    call.reading().mark(&marks).await.map(|()| OK)
}

/// `ts` is compared with when an entry was first seen, so that one which the app has never shown stays unread.
pub(super) async fn mark_all_as_read(call: Call) -> Result<&'static str> {
    call.parameters.required("s")?;
    let (Some(query), reading) = (query(&call).await?, call.reading()) else { return Ok(OK) };
    let seen_until = call.parameters.positive("ts")?.map(names::end_of);
    if query.starred == Some(true) {
        let unread = MarkedEntryQuery { read: Some(false), seen_until, limit: Some(u32::MAX), ..query };
        loop {
            let page = reading.cursors(&unread).await?;
            reading.mark(&Marks { cursors: page.items, read: Some(true), ..Marks::default() }).await?;
            if !page.more {
                break;
            }
        }
    } else if query.read != Some(true) {
        let until = match seen_until {
            Some(time) => reading.last_cursor_at(time).await?,
            None => Cursor(i64::MAX),
        };
        reading.read_all(&ReadAll { until, source: query.source, folder: query.folder }).await?;
    }
    Ok(OK)
}

fn stream(call: &Call) -> &str {
    call.parameters.get("s").unwrap_or(READING_LIST)
}

fn cursors(call: &Call) -> Result<Vec<Cursor>> {
    let parse =
        |text| names::parse_item(text).ok_or_else(|| Error::invalid(format!("i: {text:?} is not an item's id")));
    call.parameters.all("i").map(parse).collect()
}

async fn entries(call: &Call) -> Result<Page<MarkedEntry>> {
    match query(call).await? {
        Some(query) => call.reading().entries(&query).await,
        None => Ok(nothing()),
    }
}

fn nothing<T>() -> Page<T> {
    Page { items: Vec::new(), next: String::new(), more: false }
}

fn continued(mut answer: Value, continuation: Option<String>) -> Json<Value> {
    if let Some(continuation) = continuation {
        answer["continuation"] = continuation.into();
    }
    Json(answer)
}

/// The entries that are in the stream `s` and in each `it`, and in no `xt`. `None` if there can be no such entry.
async fn query(call: &Call) -> Result<Option<MarkedEntryQuery>> {
    let parameters = &call.parameters;
    let mut query = MarkedEntryQuery {
        after: parameters.get("c").filter(|continuation| *continuation != "0").map(str::to_owned),
        limit: Some(parameters.positive("n")?.unwrap_or(USUAL_COUNT).try_into().unwrap_or(u32::MAX)),
        oldest_first: parameters.get("r") == Some("o"),
        seen_since: parameters.positive("ot")?.map(names::start_of),
        seen_until: parameters.positive("nt")?.map(names::end_of),
        ..MarkedEntryQuery::default()
    };
    let included = [stream(call)].into_iter().chain(parameters.all("it")).map(|name| (name, true));
    let conditions: Vec<_> = included.chain(parameters.all("xt").map(|name| (name, false))).collect();
    for (name, is_in) in conditions {
        let is_possible = match (Stream::parse(name), is_in) {
            (Stream::Read, _) => narrow(&mut query.read, is_in),
            (Stream::Unread, _) => narrow(&mut query.read, !is_in),
            (Stream::Starred, _) => narrow(&mut query.starred, is_in),
            (Stream::Label(name), true) => narrow(&mut query.folder, name.to_owned()),
            (Stream::Feed(feed), true) => {
                resolve(call, feed).await?.is_some_and(|subscription| narrow(&mut query.source, subscription.source))
            }
            (Stream::Other, true) => false,
            _ => true,
        };
        if !is_possible {
            return Ok(None);
        }
    }
    Ok(Some(query))
}

/// Sets a condition, and returns whether it agrees with what was set before.
fn narrow<T: PartialEq + Clone>(condition: &mut Option<T>, wanted: T) -> bool {
    *condition.get_or_insert_with(|| wanted.clone()) == wanted
}
