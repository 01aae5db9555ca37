//! Poll records.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use shinchaku_records::Poll;
use shinchaku_shared::ids::{PollId, SourceId};

use super::sql::{Json, Row, Value, values};
use super::{Db, Result, Tx};

#[derive(Clone, Debug)]
pub(crate) struct PollRow {
    pub poll: Poll,
    pub notes: PollNotes,
}

/// What we keep about a poll and do not show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PollNotes {
    /// Whether robots.txt, or its decision, was another than before. Such a record is never rolled up.
    pub robots_changed: bool,
    /// Whether it was given up for lost or parked, so that its report may still come.
    pub awaits_report: bool,
    pub round: Option<Round>,
}

/// The children that a poll still waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Round {
    pub pending: u64,
    /// Whether the schedule has yet to learn from it.
    pub unobserved: bool,
}

impl Db {
    async fn polls_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<PollRow>> {
        let read = |row: &mut Row| {
            Ok(PollRow {
                poll: row.json()?,
                notes: row.take::<Option<Json<_>>>()?.map_or_else(PollNotes::default, |notes| notes.0),
            })
        };
        self.all(&format!("SELECT record, notes FROM polls WHERE {rest}"), values, read).await
    }

    pub(crate) async fn polls(&mut self, ids: Vec<PollId>) -> Result<HashMap<PollId, PollRow>> {
        let rows =
            if ids.is_empty() { Vec::new() } else { self.polls_where("id = ANY($1)", vec![Value::list(ids)]).await? };
        Ok(rows.into_iter().map(|row| (row.poll.id, row)).collect())
    }

    /// The polls of one source or of all, from `after` onwards or backwards.
    pub(crate) async fn poll_log(
        &mut self,
        source: Option<SourceId>,
        after: PollId,
        backwards: bool,
        limit: usize,
    ) -> Result<Vec<Poll>> {
        let order = if backwards { "id < $1 ORDER BY id DESC LIMIT $2" } else { "id > $1 ORDER BY id LIMIT $2" };
        let rows = match source {
            Some(source) => {
                self.polls_where(&format!("source = $3 AND {order}"), values![after, limit, source]).await?
            }
            None => self.polls_where(order, values![after, limit]).await?,
        };
        Ok(rows.into_iter().map(|row| row.poll).collect())
    }

    /// By source, then in order.
    pub(crate) async fn polls_between(&mut self, sources: Vec<SourceId>, ids: Range<i64>) -> Result<Vec<PollRow>> {
        let rest = "source = ANY($1) AND id >= $2 AND id < $3 ORDER BY source, id";
        self.polls_where(rest, vec![Value::list(sources), ids.start.into(), ids.end.into()]).await
    }
}

impl Tx {
    pub(crate) async fn put_polls(&mut self, polls: Vec<PollRow>) -> Result<()> {
        let row = |PollRow { poll, notes }| {
            values![poll.id, poll.source, Json(poll), (notes != PollNotes::default()).then_some(Json(notes))]
        };
        self.upsert("polls", "id, source, record, notes", polls.into_iter().map(row).collect()).await
    }

    pub(crate) async fn delete_polls(&mut self, ids: Vec<PollId>) -> Result<()> {
        self.run("DELETE FROM polls WHERE id = ANY($1)", vec![Value::list(ids)]).await
    }
}
