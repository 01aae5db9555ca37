//! A source: what a person has asked for.

use shinchaku_records::Options;
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::{Access, JobKind, Kind};
use shinchaku_shared::time::Time;
use shinchaku_shared::{address, codec, duration};
use url::Url;

use super::target::Target;
use crate::filter::Filter;
use crate::options::{access, read_as};
use crate::schedule::Policy;

#[derive(Clone, Debug, PartialEq)]
pub struct SourceRow {
    pub id: SourceId,
    /// With its credentials. A push source has none.
    pub url: Option<Url>,
    pub former_key: Option<Digest>,
    /// As stored: see [`SourceRow::site`].
    pub site: Option<Url>,
    pub kind: Kind,
    pub name: Option<String>,
    pub added: Time,
    /// What `added` was before a wrong clock was corrected.
    pub first_added: Option<Time>,
    pub paused: Option<Time>,
    /// With the values of its headers.
    pub options: Options,
}

impl SourceRow {
    /// A source that has no id yet.
    pub fn unsaved(url: Option<Url>, kind: Kind, name: Option<String>, options: Options) -> SourceRow {
        let (id, added) = (SourceId(0), Time(0));
        SourceRow { id, url, former_key: None, site: None, kind, name, added, first_added: None, paused: None, options }
    }

    /// The time that tells it from another source with the same id, which a restored backup may have given out again.
    pub fn added_in_tickets(&self) -> Time {
        self.first_added.unwrap_or(self.added)
    }

    pub fn shown_url(&self) -> Option<String> {
        self.url.as_ref().map(|url| address::redact(url.as_str()))
    }

    /// The page that it stands for. Unless another is known, a page stands for itself, and a sitemap for its front page.
    pub fn site(&self) -> Option<Url> {
        let own = || self.url.as_ref().map(address::without_credentials);
        self.site.clone().or_else(|| match self.kind {
            Kind::Page => own(),
            Kind::Sitemap => own()?.join("/").ok(),
            Kind::Feed | Kind::Json | Kind::Push => None,
        })
    }

    /// What to call it: its name, else its URL.
    pub fn label(&self) -> String {
        self.name.clone().or_else(|| self.shown_url()).unwrap_or_default()
    }

    /// A digest of all that bears on what a poll of it reads. It is stored, and an option that is added later changes
    /// it only for the sources that use that option.
    pub fn options_digest(&self) -> Digest {
        let access =
            self.url.as_ref().map(|url| Access { render: self.renders(JobKind::Poll), ..access(url, &self.options) });
        let mut bytes = codec::encode(&(access, read_as(self.kind, &self.options)));
        bytes.extend(self.options.ignore_params.join("&").bytes());
        Digest::of(bytes)
    }

    /// Whether its jobs of this kind need a browser.
    pub fn renders(&self, job: JobKind) -> bool {
        self.options.render && (job != JobKind::Poll || (self.kind == Kind::Page && !self.options.plain_polls))
    }

    pub fn filter(&self) -> Filter {
        // The query was checked when it was stored.
        let query = self.options.query.as_deref().and_then(|query| query.parse().ok());
        Filter::new(&self.options.include, &self.options.exclude).and(query)
    }

    /// What its settings say about its schedule. `root` is its own target.
    pub fn policy(&self, root: &Target, now: Time) -> Policy {
        let every = self.options.every.as_deref().and_then(|every| duration::parse(every).ok());
        let pushed = root.state.hub.as_ref().is_some_and(|hub| hub.until > Some(now));
        Policy { kind: self.kind, every, pushed }
    }

    /// The host under which our fetchers poll it; empty if they do not.
    pub fn host(&self) -> String {
        self.url.as_ref().map(|url| self.host_of(url)).unwrap_or_default()
    }

    /// As [`SourceRow::host`], for one of its children.
    pub fn host_of(&self, url: &Url) -> String {
        if self.options.external { String::new() } else { address::host(url).to_owned() }
    }

    /// Whether its requests carry credentials or headers of its own.
    pub fn has_secrets(&self) -> bool {
        !self.options.headers.is_empty()
            || self.url.as_ref().is_some_and(|url| *url != address::without_credentials(url))
    }
}

/// The digest by which a URL is looked up. Credentials play no part in it.
pub fn url_key(url: &Url) -> Digest {
    Digest::of_parts([url.scheme(), &url[url::Position::BeforeHost..]])
}
