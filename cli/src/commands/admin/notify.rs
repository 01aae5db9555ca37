//! `notify`.

use anyhow::Result;
use axum::http::Method;
use clap::{Args, Subcommand};
use shinchaku_records::{Channel, Event, Language, NewNotification, Notification, NotificationTest, Paging};

use crate::client::{Api, Need, segment};
use crate::commands::{examples, listing};
use crate::error::Fault;
use crate::input;
use crate::terminal::{Column, Table, Terminal, Tone};
use crate::views::{cell, listed};

/// Choose where news is sent: a webhook, Slack, Discord, ntfy or mail
#[derive(Subcommand)]
#[command(after_help = examples(&["notify add https://ntfy.sh/my-topic", "notify list"]))]
pub(crate) enum Notify {
    Add(Box<Target>),
    /// List the places that news is sent to
    #[command(after_help = examples(&["notify list"]))]
    List,
    /// Send a test message now
    #[command(after_help = examples(&["notify test 1"]))]
    Test {
        /// As `notify list` shows it
        id: String,
    },
    /// Stop sending to a place
    #[command(after_help = examples(&["notify remove 1"]))]
    Remove {
        /// As `notify list` shows it
        id: String,
    },
}

/// Send news to a place
#[derive(Args)]
#[command(after_help = examples(&[
    "notify add https://ntfy.sh/my-topic --tag beer",
    "notify add https://example.com/hook --on new,updated,problem",
    "notify add 'smtps://me:password@mail.example.com?from=me@example.com&to=me@example.com' --on digest",
    "notify add 'smtp://localhost?from=me@example.com&to=team@example.com' --on report --at 07:30 --lang ja",
]))]
pub(crate) struct Target {
    /// http(s)://…, or smtp(s)://USER:PASSWORD@HOST:PORT?from=ADDRESS&to=ADDRESS
    url: String,

    /// Only for this source: an id, a URL or a name; repeatable
    #[arg(long = "source", value_name = "SOURCE")]
    sources: Vec<String>,

    /// Only for sources with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Only for entries with one of these words; repeatable
    #[arg(long, value_name = "WORD")]
    include: Vec<String>,

    /// Only for entries that match this query
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    query: Option<String>,

    /// Only for entries of this topic
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// With --on report: when to send it each day [default: 07:00]
    #[arg(long, value_name = "HH:MM")]
    at: Option<String>,

    /// The zone of --at [default: SHINCHAKU_TIME_ZONE, or UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,

    /// With --on report: its language [default: en]
    #[arg(long, value_parser = one_of!(Language::ALL, Language))]
    lang: Option<Language>,

    /// Leave out the reprints of a story that it has had
    #[arg(long)]
    once: bool,

    /// What to send, with commas between [default: new,problem]
    #[arg(long, value_name = "EVENTS", value_delimiter = ',', value_parser = one_of!(Event::ALL, Event))]
    on: Vec<Event>,

    /// The key of a webhook's signatures [default: generated, and shown once]
    #[arg(long)]
    secret: Option<String>,

    /// The form of the messages [default: told from the URL]
    #[arg(long, value_parser = one_of!(Channel::ALL, Channel))]
    format: Option<Channel>,
}

impl Notify {
    pub(crate) fn need(&self) -> Need {
        if matches!(self, Notify::List) { Need::Read } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Notify::Add(target) => target.add(api, terminal).await?,
            Notify::List => {
                let empty = "News is sent nowhere. `shinchaku notify add URL` adds a place.";
                listing::print(api.list("/notifications", &Paging::default())?, terminal, table, empty).await?;
            }
            Notify::Test { id } => {
                let route = format!("/notifications/{}/test", segment(&id));
                let test: NotificationTest = api.call(Method::POST, &route).record().await?;
                if !test.delivered {
                    return Err(Fault::new("undelivered", test.message).into());
                }
                terminal.show(&test, |terminal, test| terminal.line(&test.message));
            }
            Notify::Remove { id } => {
                let removed: Notification = api.delete(&format!("/notifications/{}", segment(&id))).await?;
                terminal
                    .show(&removed, |terminal, removed| terminal.line(format!("No longer sending to {}", removed.url)));
            }
        }
        Ok(())
    }
}

impl Target {
    async fn add(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let Target { url, sources, tags, include, once, on, secret, format, query, topic, at, time_zone, lang } = self;
        let time_zone = shinchaku_shared::time::or_local_zone(time_zone);
        let (allow_private, own_secret) = (input::is_private(&url), secret.is_some());
        let request = NewNotification {
            url,
            format,
            sources,
            tags,
            include,
            once,
            on,
            secret,
            allow_private,
            query,
            topic,
            at,
            time_zone,
            lang,
            keys: None,
        };
        let added: Notification = api.post("/notifications", &request).await?;
        terminal.show(&added, |terminal, added| {
            let id = Tone::Faint.of(format!(" (notification {})", added.id));
            terminal.spans(&["Sending to ".into(), Tone::Strong.of(&added.url), id]);
            let generated = added.secret.as_ref().filter(|_| !own_secret);
            terminal.table(&Table::fields([
                ("format", Some(added.format.to_string())),
                ("on", listed(&added.on)),
                (
                    "report",
                    added.report.as_ref().map(|it| format!("each day at {} {}, in {}", it.at, it.time_zone, it.lang)),
                ),
                ("for", Some(choice(added))),
                ("secret", generated.map(|secret| format!("{secret}  (shown only now)"))),
            ]));
            let sample = if added.report.is_some() { "the report of the last 24 hours now" } else { "a test message" };
            terminal.note(format!("`shinchaku notify test {}` sends {sample}.", added.id));
        });
        Ok(())
    }
}

/// Which news a place gets.
fn choice(notification: &Notification) -> String {
    let Notification { sources, tags, include, .. } = notification;
    let limits = [
        ("source", listed(sources)),
        ("tag", listed(tags)),
        ("words", listed(include)),
        ("query", notification.query.clone()),
        ("topic", notification.topic.clone()),
        ("each story", notification.once.then(|| "once".into())),
    ];
    let limits: Vec<_> = limits.into_iter().filter_map(|(name, values)| Some(format!("{name} {}", values?))).collect();
    if limits.is_empty() { "everything".into() } else { limits.join("; ") }
}

fn table(notifications: &[Notification]) -> Table {
    use Column::{Elastic, Left, Right};
    let rows = notifications.iter().map(|place| {
        [
            (&place.id).into(),
            (&place.url).into(),
            place.format.as_str().into(),
            cell(listed(&place.on)),
            choice(place).into(),
            cell(Some(place.owed)),
            place.last_error.as_ref().map_or("-".into(), |error| Tone::Bad.of(error)),
        ]
    });
    Table::new(
        [Right("ID"), Elastic("URL"), Left("FORMAT"), Left("ON"), Elastic("FOR"), Right("OWED"), Left("ERROR")],
        rows,
    )
}
