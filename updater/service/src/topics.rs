//! Topics, and turning a typed query or a topic's name into conditions.

use shinchaku_records::{Page, Paging, SavedTopic};
use shinchaku_rules::folding::fold;
use shinchaku_rules::query::Query;
use shinchaku_store as store;
use shinchaku_store::Db;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::options::{checked_name, checked_query};
use crate::paging::Window;

/// A report tries every topic on every entry of its period.
const MOST_TOPICS: usize = 200;

/// Listing, adding and removing topics.
#[derive(Clone, Copy)]
pub struct Topics<'a> {
    context: &'a Context,
}

impl<'a> Topics<'a> {
    pub fn new(context: &'a Context) -> Self {
        Topics { context }
    }

    /// In the order of a report's sections.
    pub async fn all(self) -> Result<Vec<SavedTopic>> {
        Ok(store::topics::all(&mut self.context.store.read().await?).await?)
    }

    /// A cursor here is the number of topics before the page.
    pub async fn list(self, paging: &Paging) -> Result<Page<SavedTopic>> {
        let window = Window::of(paging)?;
        let numbered = self.all().await?.into_iter().zip(1..).filter(|(_, place)| *place > window.start(false));
        let Page { items, next, more } = window.page(numbered.collect(), |(_, place): &(_, i64)| place.to_string());
        Ok(Page { items: items.into_iter().map(|(topic, _)| topic).collect(), next, more })
    }

    /// Adds a topic, or gives the one with that name a new query.
    pub async fn put(self, topic: SavedTopic) -> Result<SavedTopic> {
        let name = checked_name("name", &topic.name)?.ok_or_else(|| Error::invalid("name: a topic needs one"))?;
        checked_query(&topic.query)?;
        let mut tx = self.context.store.write().await?;
        let topics = store::topics::all(&mut tx).await?;
        let name = match named(&topics, &name) {
            Ok(known) => known.name.clone(),
            Err(_) if topics.len() < MOST_TOPICS => name,
            Err(_) => return Err(Error::invalid(format!("there may be {MOST_TOPICS} topics; remove one first"))),
        };
        let topic = SavedTopic { name, query: topic.query.trim().to_owned() };
        store::topics::put(&mut tx, &topic).await?;
        tx.commit().await?;
        Ok(topic)
    }

    /// A topic that a notification or a feed follows is not removed, since that would silence it.
    pub async fn remove(self, name: &str) -> Result<SavedTopic> {
        let mut tx = self.context.store.write().await?;
        let topic = named(&store::topics::all(&mut tx).await?, name)?.clone();
        let mut notifications = store::notifications::all(&mut tx).await?.into_iter();
        let follower = match notifications.find(|row| row.recipient.topic.as_ref() == Some(&topic.name)) {
            Some(row) => Some(("notification", "notify", row.id)),
            None => store::feeds::of_topic(&mut tx, &topic.name).await?.map(|row| ("feed", "feed", row.id)),
        };
        if let Some((what, command, id)) = follower {
            let detail = format!("{what} {id} follows this topic; first run `shinchaku {command} remove {id}`");
            return Err(Error::conflict("in_use", detail));
        }
        store::topics::delete(&mut tx, &topic.name).await?;
        tx.commit().await?;
        Ok(topic)
    }
}

/// The topic with this name, whatever its case and width.
pub(crate) fn named<'t>(topics: &'t [SavedTopic], name: &str) -> Result<&'t SavedTopic> {
    let unknown = || Error::not_found(format!("no topic has the name {name:?}; `shinchaku topic list` shows them"));
    topics.iter().find(|topic| fold(&topic.name) == fold(name)).ok_or_else(unknown)
}

/// The name of a topic as it is stored, if one is given.
pub(crate) async fn stored_name(db: &mut Db, name: Option<&str>) -> Result<Option<String>> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(named(&store::topics::all(db).await?, name)?.name.clone()))
}

/// The conditions of a query and of a topic, as far as they are given.
pub(crate) async fn conditions(db: &mut Db, query: Option<&str>, topic: Option<&str>) -> Result<Vec<Query>> {
    let mut conditions: Vec<Query> = query.map(checked_query).transpose()?.into_iter().collect();
    if let Some(name) = topic {
        conditions.push(checked_query(&named(&store::topics::all(db).await?, name)?.query)?);
    }
    Ok(conditions)
}
