//! Subscriptions, and folders, which the API calls labels or tags.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use shinchaku_records::{NewSubscription, Subscription, SubscriptionChange};
use shinchaku_service::{Error, Result};
use shinchaku_shared::time::Time;

use super::OK;
use super::call::Call;
use super::names::{self, READING_LIST, STARRED};
use crate::feeds::atom::escaped;

async fn subscribed(call: &Call) -> Result<Vec<Subscription>> {
    Ok(call.reading().subscriptions(None).await?.into_iter().filter(|one| one.subscribed).collect())
}

/// Apps tell feeds apart by their addresses, so a push source is given one.
fn address(subscription: &Subscription) -> String {
    subscription.url.clone().unwrap_or_else(|| format!("urn:shinchaku:source:{}", subscription.source))
}

/// The source that the reader sees under this id or address.
pub(super) async fn resolve(call: &Call, feed: &str) -> Result<Option<Subscription>> {
    Ok(match feed.parse() {
        Ok(id) => call.reading().subscriptions(Some(&[id])).await?.pop(),
        Err(_) => call.reading().subscriptions(None).await?.into_iter().find(|one| address(one) == feed),
    })
}

pub(super) async fn list(call: Call) -> Result<Json<Value>> {
    let show = |one: &Subscription| {
        let label = |name: &String| json!({ "id": names::label(name), "label": name, "type": "folder" });
        json!({
            "id": names::feed(one.source),
            "title": one.title,
            "url": address(one),
            "htmlUrl": one.site.as_deref().unwrap_or_default(),
            "iconUrl": "",
            "categories": one.folders.iter().map(label).collect::<Vec<_>>(),
        })
    };
    Ok(Json(json!({ "subscriptions": subscribed(&call).await?.iter().map(show).collect::<Vec<_>>() })))
}

pub(super) async fn quick_add(call: Call) -> Result<Json<Value>> {
    let query = call.parameters.required("quickadd")?;
    Ok(Json(match subscribe(&call, query.strip_prefix("feed/").unwrap_or(query), None, None).await {
        Ok(new) => {
            json!({ "numResults": 1, "query": query, "streamId": names::feed(new.source), "streamName": new.title })
        }
        // Apps say "no feed was found" for this, and "the server has failed" for an error.
        Err(error) if error.0.status == StatusCode::UNPROCESSABLE_ENTITY => {
            json!({ "numResults": 0, "query": query, "error": error.to_string() })
        }
        Err(error) => return Err(error),
    }))
}

async fn subscribe(
    call: &Call,
    feed: &str,
    title: Option<String>,
    folders: Option<Vec<String>>,
) -> Result<Subscription> {
    match resolve(call, feed).await? {
        Some(known) => {
            let change = SubscriptionChange { subscribed: Some(true), title, folders, rating: None };
            call.reading().change(known.source, change).await
        }
        None if feed.bytes().all(|byte| byte.is_ascii_digit()) => Err(unknown(feed)),
        None => call.reading().subscribe(NewSubscription { url: feed.to_owned(), title, folders }).await,
    }
}

fn unknown(feed: &str) -> Error {
    Error::not_found(format!("this reader has no feed {:?}", shinchaku_shared::address::redact(feed)))
}

pub(super) async fn edit(call: Call) -> Result<&'static str> {
    let parameters = &call.parameters;
    let (action, _) = (parameters.required("ac")?, parameters.required("s")?);
    let [added, removed]: [Vec<String>; 2] =
        ["a", "r"].map(|name| parameters.all(name).filter_map(names::folder).map(str::to_owned).collect());
    let (feeds, titles): (Vec<_>, Vec<_>) = (parameters.all("s").collect(), parameters.all("t").collect());
    for (index, feed) in feeds.into_iter().enumerate() {
        let (feed, title) = (feed.strip_prefix("feed/").unwrap_or(feed), titles.get(index).map(|&title| title.into()));
        if action == "subscribe" {
            subscribe(&call, feed, title, Some(added.clone()).filter(|added| !added.is_empty())).await?;
            continue;
        }
        let old = resolve(&call, feed).await?.ok_or_else(|| unknown(feed))?;
        let change = match action {
            "unsubscribe" => SubscriptionChange { subscribed: Some(false), ..Default::default() },
            "edit" => {
                let kept = old.folders.iter().filter(|name| !removed.contains(name));
                let folders = Some(kept.chain(&added).cloned().collect()).filter(|folders| *folders != old.folders);
                SubscriptionChange { title, folders, ..Default::default() }
            }
            _ => return Err(Error::invalid("ac: it is subscribe, unsubscribe or edit")),
        };
        call.reading().change(old.source, change).await?;
    }
    Ok(OK)
}

/// Apps show nothing but whether it went well, so it is an error if any address was left out.
pub(super) async fn import(call: Call) -> Result<&'static str> {
    let imported = call.reading().import(call.body.clone()).await?;
    let Some(first) = imported.rejected.first() else { return Ok(OK) };
    let (taken, rejected) = (imported.added + imported.existing, imported.rejected.len());
    let detail = format!("{taken} imported and {rejected} left out, such as {}: {}", first.url, first.cause);
    Err(Error::new(StatusCode::UNPROCESSABLE_ENTITY, "rejected", detail))
}

pub(super) async fn export(call: Call) -> Result<impl IntoResponse> {
    let mut folders: BTreeMap<Option<String>, String> = BTreeMap::new();
    for one in subscribed(&call).await? {
        let Some(url) = &one.url else { continue };
        let (title, url) = (escaped(&one.title), escaped(url));
        let outline = format!("<outline type=\"rss\" text=\"{title}\" title=\"{title}\" xmlUrl=\"{url}\"/>\n");
        for folder in one.folders.iter().cloned().map(Some).chain(one.folders.is_empty().then_some(None)) {
            *folders.entry(folder).or_default() += &outline;
        }
    }
    let outlines = folders.into_iter().map(|(folder, outlines)| match folder {
        Some(name) => format!("<outline text=\"{}\">\n{outlines}</outline>\n", escaped(&name)),
        None => outlines,
    });
    let opml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opml version=\"2.0\">\n<head><title>{}</title></head>\n\
         <body>\n{}</body>\n</opml>\n",
        escaped(&call.reader.name),
        outlines.collect::<String>()
    );
    Ok(([(CONTENT_TYPE, "text/x-opml; charset=utf-8")], opml))
}

pub(super) async fn tags(call: Call) -> Result<Json<Value>> {
    let folders = call.reading().folders().await?.into_iter();
    let labels =
        folders.map(|folder| json!({ "id": names::label(&folder.name), "label": folder.name, "type": "folder" }));
    let tags: Vec<Value> = [json!({ "id": STARRED })].into_iter().chain(labels).collect();
    Ok(Json(json!({ "tags": tags })))
}

fn folder(text: &str) -> Result<&str> {
    let name = names::folder(text).filter(|name| !name.trim().is_empty());
    name.ok_or_else(|| Error::invalid(format!("{text:?} is not a label")))
}

pub(super) async fn rename_tag(call: Call) -> Result<&'static str> {
    let (from, to) = (folder(call.parameters.required("s")?)?, folder(call.parameters.required("dest")?)?);
    call.reading().rename_folder(from, Some(to)).await.map(|()| OK)
}

pub(super) async fn disable_tag(call: Call) -> Result<&'static str> {
    for label in call.parameters.all("s").collect::<Vec<_>>() {
        call.reading().rename_folder(folder(label)?, None).await?;
    }
    Ok(OK)
}

pub(super) async fn unread_count(call: Call) -> Result<Json<Value>> {
    let mut counts = BTreeMap::from([(READING_LIST.to_owned(), (0, Time(0)))]);
    for status in call.reading().statuses(subscribed(&call).await?).await? {
        let labels = status.subscription.folders.iter().map(|name| names::label(name));
        for stream in labels.chain([names::feed(status.subscription.source), READING_LIST.to_owned()]) {
            let (count, newest) = counts.entry(stream).or_insert((0, Time(0)));
            (*count, *newest) = (*count + status.unread, status.newest.unwrap_or(Time(0)).max(*newest));
        }
    }
    let total = counts.get(READING_LIST).map_or(0, |(count, _)| *count);
    let counts = counts.into_iter().map(|(id, (count, newest))| {
        json!({ "id": id, "count": count, "newestItemTimestampUsec": names::microseconds(newest) })
    });
    Ok(Json(json!({ "max": total, "unreadcounts": counts.collect::<Vec<_>>() })))
}
