//! The conversation with one client.

use std::io::{self, ErrorKind};

use bytes::Bytes;
use shinchaku_service::{Context, Error, Mailboxes, Result};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use crate::command::{Command, Protocol};
use crate::connection::Connection;

/// The least that RFC 5321 allows.
const MOST_RECIPIENTS: usize = 100;
/// A client is sent away after this many refusals, or commands, with no message stored.
const MOST_REFUSALS: u32 = 20;
const MOST_COMMANDS: u32 = 120;
const LONGEST_CAUSE: usize = 400;
const OK: &str = "250 2.0.0 ok";
const STORED: &str = "250 2.0.0 stored";

pub(crate) struct Session<'a> {
    context: &'a Context,
    domain: &'a str,
    /// A permit for each message that the server may hold in memory.
    messages: &'a Semaphore,
    connection: Connection<TcpStream>,
    /// Known once the client has greeted.
    protocol: Option<Protocol>,
    envelope: Option<Envelope>,
    commands: u32,
    refusals: u32,
}

struct Envelope {
    sender: String,
    recipients: Vec<String>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(context: &'a Context, domain: &'a str, messages: &'a Semaphore, stream: TcpStream) -> Self {
        let connection = Connection::new(stream, context.settings().timeout);
        Session { context, domain, messages, connection, protocol: None, envelope: None, commands: 0, refusals: 0 }
    }

    pub(crate) async fn run(mut self) {
        let farewell = match self.converse().await {
            Ok(farewell) => farewell.to_owned(),
            Err(error) if error.kind() == ErrorKind::TimedOut => format!("421 4.4.2 {error}"),
            Err(error) if error.kind() == ErrorKind::InvalidData => format!("500 5.5.2 {error}"),
            Err(_) => return,
        };
        // The client may have left already.
        let _ = self.connection.reply(&farewell).await;
    }

    /// Returns the last reply, which is still to be sent.
    async fn converse(&mut self) -> io::Result<&'static str> {
        self.connection.reply(&format!("220 {} ESMTP Shinchaku", self.domain)).await?;
        while self.refusals < MOST_REFUSALS && self.commands < MOST_COMMANDS {
            let Some(line) = self.context.stage.shutdown.run_until_cancelled(self.connection.command()).await else {
                return Ok("421 4.3.2 the server is stopping");
            };
            self.commands += 1;
            let reply = match Command::parse(&line?) {
                Ok(Command::Hello(protocol)) => self.hello(protocol),
                Ok(Command::Mail { sender, size }) => self.mail(sender, size),
                Ok(Command::Recipient(address)) => self.recipient(address).await,
                Ok(Command::Data) => self.data().await?,
                Ok(Command::Reset) => {
                    self.envelope = None;
                    OK.into()
                }
                Ok(Command::Verify) => "252 2.5.2 addresses are not verified here".into(),
                Ok(Command::Noop) => OK.into(),
                Ok(Command::Quit) => return Ok("221 2.0.0 goodbye"),
                Err(refusal) => refusal.into(),
            };
            self.refusals += u32::from(reply.starts_with('5'));
            self.connection.reply(&reply).await?;
        }
        Ok("421 4.7.0 too many commands without a message")
    }

    fn hello(&mut self, protocol: Protocol) -> String {
        (self.protocol, self.envelope) = (Some(protocol), None);
        let (domain, size) = (self.domain, self.context.settings().max_request);
        match protocol {
            Protocol::Smtp => format!("250 {domain}"),
            _ => format!(
                "250-{domain}\r\n250-PIPELINING\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250-ENHANCEDSTATUSCODES\r\n\
                 250 SIZE {size}"
            ),
        }
    }

    fn mail(&mut self, sender: &str, size: Option<u64>) -> String {
        if self.protocol.is_none() {
            return "503 5.5.1 send EHLO or LHLO first".into();
        }
        if self.envelope.is_some() {
            return "503 5.5.1 a message is begun already".into();
        }
        if size.is_some_and(|size| size > self.context.settings().max_request as u64) {
            return self.too_large();
        }
        self.envelope = Some(Envelope { sender: sender.to_owned(), recipients: Vec::new() });
        OK.into()
    }

    async fn recipient(&mut self, address: &str) -> String {
        let Some(envelope) = &mut self.envelope else { return "503 5.5.1 send MAIL first".into() };
        if envelope.recipients.len() == MOST_RECIPIENTS {
            return format!("452 4.5.3 a message may have {MOST_RECIPIENTS} recipients");
        }
        if let Err(error) = in_time(self.context, Mailboxes::new(self.context).check(address)).await {
            return refusal(&error);
        }
        envelope.recipients.push(address.to_owned());
        OK.into()
    }

    async fn data(&mut self) -> io::Result<String> {
        let Some(Envelope { sender, recipients }) = self.envelope.take_if(|envelope| !envelope.recipients.is_empty())
        else {
            return Ok("503 5.5.1 no recipient has been accepted".into());
        };
        let settings = self.context.settings();
        let Ok(_permit) = tokio::time::timeout(settings.timeout, self.messages.acquire()).await else {
            return Ok("451 4.3.2 the server is busy; try again later".into());
        };
        self.connection.reply("354 go on, and end with a dot on a line of its own").await?;
        let message = self.connection.message(settings.max_request).await?.map(|mut message| {
            // The last hop records the envelope's sender (RFC 5321, 4.4).
            message.splice(..0, format!("Return-Path: <{sender}>\r\n").into_bytes());
            Bytes::from(message)
        });
        let mut replies = Vec::new();
        for address in &recipients {
            replies.push(match message.clone() {
                None => self.too_large(),
                Some(message) => in_time(self.context, Mailboxes::new(self.context).deliver(address, message))
                    .await
                    .map_or_else(|error| refusal(&error), |()| STORED.into()),
            });
        }
        if replies.iter().any(|reply| reply == STORED) {
            (self.commands, self.refusals) = (0, 0);
        }
        if self.protocol == Some(Protocol::Lmtp) {
            return Ok(replies.join("\r\n"));
        }
        // SMTP has one reply for all. A temporary failure goes first: what is sent again is not stored twice.
        let failure = replies.into_iter().filter(|reply| reply != STORED).min();
        Ok(failure.unwrap_or_else(|| STORED.into()))
    }

    fn too_large(&self) -> String {
        let limit = self.context.settings().max_request;
        format!("552 5.3.4 the message is larger than the limit of {limit} bytes (SHINCHAKU_MAX_REQUEST)")
    }
}

/// A database that has gone silent is an outage too.
async fn in_time(context: &Context, work: impl Future<Output = Result<()>>) -> Result<()> {
    let done = tokio::time::timeout(context.settings().timeout.saturating_mul(2), work).await;
    done.unwrap_or_else(|_| Err(Error::unavailable("the database did not answer in time")))
}

/// Whatever is not the message's own fault is temporary, so that the sender keeps the message.
fn refusal(error: &Error) -> String {
    let code = match error.0.status {
        404 => return "550 5.1.1 there is no such address here".into(),
        413 => "552 5.3.4",
        422 => "554 5.6.0",
        _ => {
            tracing::warn!("a mail message was deferred: {error}");
            return "451 4.3.0 it cannot be stored now; try again later".into();
        }
    };
    tracing::warn!("a mail message was refused: {error}");
    let cause = error.0.detail.chars().map(|letter| if letter.is_ascii_graphic() { letter } else { ' ' });
    format!("{code} {}", cause.take(LONGEST_CAUSE).collect::<String>())
}
