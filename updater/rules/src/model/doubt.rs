//! A source's doubt, and the incident that keeps it on the record.

use serde::{Deserialize, Serialize};
use shinchaku_records::State;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::{Doubt, DoubtReason};
use shinchaku_shared::time::Time;

use crate::why::Incident;

/// A doubt that lasts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenDoubt {
    pub reason: DoubtReason,
    pub incident: Incident,
}

impl OpenDoubt {
    /// `id` is that of its incident.
    pub fn new(id: i64, source: SourceId, doubt: &Doubt, since: Time) -> OpenDoubt {
        let trust = format!("`shinchaku edit {source} --trust`");
        let advice = match doubt.reason {
            DoubtReason::WeakEvidence => {
                format!("look at `shinchaku entries --source {source}`, and if those are the news, run {trust}")
            }
            DoubtReason::Behind | DoubtReason::Moved => {
                format!("`shinchaku repair {source}` proposes another way to watch it, and {trust} keeps this one")
            }
            DoubtReason::UnreadSitemap => format!("add them as sources of their own, or accept that with {trust}"),
        };
        let closed =
            Incident::closed(id, source, State::Doubtful, since, since, format!("{}; {advice}", doubt.message));
        OpenDoubt { reason: doubt.reason, incident: Incident { ended: None, needs_attention: true, ..closed } }
    }

    /// Its incident, as it is stored once the doubt is over.
    pub fn ended(self, now: Time) -> Incident {
        Incident { ended: Some(now), ..self.incident }
    }

    pub fn shown(&self) -> shinchaku_records::Doubt {
        let Incident { message, since, .. } = self.incident.clone();
        shinchaku_records::Doubt { reason: self.reason, message, since }
    }
}
