//! Adding a source.

use shinchaku_records::{NewSource, Options, Source};
use shinchaku_rules::model::SourceRow;
use shinchaku_rules::options::one_line;
use shinchaku_shared::message::{Doubt, Kind};
use shinchaku_shared::time;
use url::Url;

use super::show::show_one;
use super::{Sources, doubts};
use crate::discovery::Discoveries;
use crate::error::{Error, Result};
use crate::lookup::twin_of;
use crate::options::{checked, checked_kind, checked_name, checked_url};
use crate::scheduling::{ask_polls_of, insert_sources};

impl Sources<'_> {
    /// Finds the best way to watch a URL, and adds it. Also returns whether it is new: adding is safe to repeat.
    pub async fn add(self, new: NewSource) -> Result<(Source, bool)> {
        let kind = checked_kind(new.kind.as_deref())?;
        let (mut source, selected) = (draft(&new, kind)?, new.options.select.is_some());
        // A zone that is only the default contradicts no source that is watched already.
        let asked_zone =
            source.options.time_zone.clone().filter(|zone| Some(zone) != time::or_local_zone(None).as_ref());
        source.options.time_zone = time::or_local_zone(source.options.time_zone.take());
        let mut twin = twin_of(&mut self.context.store.read().await?, &source).await?;
        // A URL is taken at its word when its kind is given, unless it is a bare site that is to have a sitemap.
        let is_bare = source.url.as_ref().is_some_and(|url| url.path() == "/" && url.query().is_none());
        let is_open = (kind.is_none() && !selected) || (kind == Some(Kind::Sitemap) && is_bare);
        let (mut choice, mut doubt) =
            (None, new.doubt.as_deref().map(one_line).filter(|text| !text.is_empty()).map(Doubt::weak));
        if twin.is_none() && is_open && !new.no_fetch && !new.options.external {
            (choice, doubt) = Discoveries::new(self.context).find_way(&mut source, kind).await?;
        }
        let mut tx = self.context.store.write().await?;
        twin = twin_of(&mut tx, &source).await?;
        if let Some(twin) = twin {
            source.options.time_zone = asked_zone;
            let differs = contradicts(&source, &twin, kind);
            let shown = show_one(&mut tx, twin).await?;
            tx.commit().await?;
            if differs {
                let (label, id) = (shown.label(), shown.id);
                let advice = format!("change them with `shinchaku edit {id}`");
                return Err(Error::conflict(
                    "exists",
                    format!("{label} is watched already, with other options; {advice}"),
                ));
            }
            return Ok((shown, false));
        }
        insert_sources(&mut tx, std::slice::from_mut(&mut source)).await?;
        doubts::after_add(&mut tx, &source, doubt, new.trust).await?;
        let polled = Some((source.id, source.host())).filter(|(_, host)| !new.no_fetch && !host.is_empty());
        let pending_poll = ask_polls_of(&mut tx, polled.into_iter().collect()).await?.pop();
        let shown = show_one(&mut tx, source).await?;
        tx.commit().await?;
        Ok((Source { pending_poll, choice, ..shown }, true))
    }
}

/// The source as it is asked for, checked, with the kind that it has if nothing is fetched.
fn draft(new: &NewSource, kind: Option<Kind>) -> Result<SourceRow> {
    let name = checked_name("name", new.name.as_deref().unwrap_or_default())?;
    let url = match (kind, &new.url, &name) {
        (Some(Kind::Push), None, Some(_)) => None,
        (Some(Kind::Push), ..) => return Err(Error::invalid("a push source has a `name`, and no `url`")),
        (_, Some(url), _) => Some(checked_url(url)?),
        (_, None, _) => return Err(Error::invalid("url: it is missing; only a push source has none")),
    };
    let kind = kind.unwrap_or_else(|| guess_kind(url.as_ref(), &new.options));
    let site = new.site.as_deref().filter(|_| url.is_some()).map(doubts::checked_site).transpose()?;
    Ok(SourceRow { site, ..SourceRow::unsaved(url, kind, name, checked(new.options.clone(), kind)?) })
}

fn guess_kind(url: Option<&Url>, options: &Options) -> Kind {
    let file = url.and_then(|url| url.path_segments()?.next_back()).unwrap_or_default().to_ascii_lowercase();
    if options.select.as_deref().is_some_and(shinchaku_parser::is_json_path) {
        Kind::Json
    } else if options.allow_empty
        || [&options.select, &options.select_link, &options.select_title, &options.select_date]
            .iter()
            .any(|text| text.is_some())
    {
        Kind::Page
    } else if file.contains("sitemap") {
        Kind::Sitemap
    } else if options.render && !options.full_text {
        Kind::Page
    } else {
        Kind::Feed
    }
}

/// Whether anything was asked for that the stored source does not have, and that would so be lost.
fn contradicts(asked: &SourceRow, stored: &SourceRow, kind: Option<Kind>) -> bool {
    let [plain, asked_options, stored_options] =
        [&Options::default(), &asked.options, &stored.options].map(|options| serde_json::json!(options));
    let mut fields = asked_options.as_object().into_iter().flatten();
    let has_credentials = asked.url.as_ref().is_some_and(|url| !url.username().is_empty() || url.password().is_some());
    fields.any(|(name, value)| name != "allow_private" && *value != plain[name] && *value != stored_options[name])
        || kind.is_some_and(|kind| kind != stored.kind)
        || (asked.name.is_some() && asked.name != stored.name)
        || (has_credentials && asked.url != stored.url)
}
