//! `push`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use shinchaku_records::Poll;
use shinchaku_shared::settings::Settings;

use crate::client::{Api, segment};
use crate::commands::examples;
use crate::error::Fault;
use crate::terminal::Terminal;
use crate::{input, views};

/// Store entries from JSON, a feed document or a mail message
#[derive(Args)]
#[command(after_help = examples(&["push releases entries.json", "push newsletters < message.eml"]))]
pub(crate) struct Push {
    /// An id, a URL or a name
    source: String,

    /// The file [default: standard input]
    file: Option<PathBuf>,

    /// What it holds [default: told from its name and its bytes]
    #[arg(long, value_name = "TYPE")]
    content_type: Option<String>,
}

/// A push whose document has been read, so that no lock is held while its writer takes its time.
pub(crate) struct Upload {
    push: Push,
    bytes: Vec<u8>,
}

impl Push {
    pub(crate) fn read(self, settings: &Settings) -> Result<Upload> {
        if self.file.is_none() && std::io::stdin().is_terminal() {
            return Err(Fault::invalid("there is nothing to push; name a file, or pipe one in").into());
        }
        let bytes = input::read(self.file.as_deref().unwrap_or(Path::new("-")), settings.max_request, "--max-request")?;
        Ok(Upload { push: self, bytes })
    }
}

impl Upload {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let Push { source, file, content_type } = self.push;
        let is_mail = file.is_some_and(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("eml")));
        let content_type = content_type.as_deref().or(is_mail.then_some("message/rfc822"));
        let id = match api.source(&source).await {
            Ok(found) => found.id.to_string(),
            // A token that may only push cannot look its source up, so the route gets it as typed.
            Err(error) if Fault::of(&error).reason == "forbidden" => segment(&source),
            Err(error) => return Err(error),
        };
        let call = api.call(Method::POST, &format!("/sources/{id}/entries"));
        let poll: Poll = call.file(self.bytes, content_type).record().await?;
        if !poll.is_good() {
            terminal.fail();
        }
        terminal.show(&poll, views::poll::show);
        Ok(())
    }
}
