//! Sending a message as mail, over SMTP.

use std::net::SocketAddr;

use lettre::Message;
use lettre::message::header::{ContentType, HeaderName, HeaderValue, MIME_VERSION_1_0};
use lettre::message::{Mailbox, MultiPart};
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, MailBodyParameter, MailParameter};
use percent_encoding::percent_decode_str;
use shinchaku_shared::guard::Guard;
use shinchaku_shared::settings::Settings;
use shinchaku_store::outbox::OutboxMessage;
use url::{Host, Url};

use super::{Fault, Undelivered};
use crate::compose::one_line;

/// What an `smtp:` or `smtps:` URL says.
pub(crate) struct Account {
    host: String,
    port: u16,
    encryption: Encryption,
    credentials: Option<Credentials>,
    from: Mailbox,
    to: Vec<Mailbox>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encryption {
    /// TLS begins with the connection.
    Wrapped,
    /// STARTTLS, or no mail.
    Required,
    /// STARTTLS if it is offered, which it must be for a password. None on loopback.
    Usual,
    None,
}

impl Account {
    pub(crate) fn of(url: &Url) -> Result<Account, String> {
        // Unlike in a form, a plus is itself: mail addresses have them.
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mailbox = |text: &str| {
            let parsed = text.trim().parse::<Mailbox>().ok().filter(|_| !text.contains(char::is_control));
            parsed.ok_or_else(|| format!("{text:?} is not a mail address"))
        };
        let (wrapped, mut from, mut to) = (url.scheme() == "smtps", None, Vec::new());
        let mut encryption = if wrapped { Encryption::Wrapped } else { Encryption::Usual };
        for pair in url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').unwrap_or((pair, "")) {
                ("from", value) => from = Some(mailbox(&decoded(value))?),
                ("to", value) => to.extend(decoded(value).split(',').map(mailbox).collect::<Result<Vec<_>, _>>()?),
                ("tls", "none") if !wrapped => encryption = Encryption::None,
                ("tls", "required") if !wrapped => encryption = Encryption::Required,
                (name, _) => {
                    return Err(format!(
                        "{name:?} is not understood; give from, to, and for smtp: tls=required or tls=none"
                    ));
                }
            }
        }
        let from = from.filter(|_| !to.is_empty()).ok_or("end it with ?from=ADDRESS&to=ADDRESS")?;
        let host = url.host_str().filter(|host| !host.is_empty()).ok_or("it names no mail server")?;
        let credentials = Some(url.username())
            .filter(|name| !name.is_empty())
            .map(|name| Credentials::new(decoded(name), decoded(url.password().unwrap_or_default())));
        let usual_port = match (wrapped, &credentials) {
            (true, _) => 465,
            (false, Some(_)) => 587,
            (false, None) => 25,
        };
        let (host, port) = (host.trim_matches(['[', ']']).to_owned(), url.port().unwrap_or(usual_port));
        Ok(Account { host, port, encryption, credentials, from, to })
    }

    /// Those of the server's addresses that pass the guard. Only these are connected to.
    async fn addresses(&self, guard: &Guard) -> Result<Vec<SocketAddr>, Undelivered> {
        let found = tokio::net::lookup_host((self.host.as_str(), self.port)).await;
        let found = found.map_err(|_| Undelivered::unreached(format!("the name {} cannot be looked up", self.host)))?;
        let (mut allowed, mut refusal) = (Vec::new(), None);
        for address in found {
            let Ok(url) = Url::parse(&format!("http://{address}")) else { continue };
            match guard.check(&url) {
                Ok(()) => allowed.push(address),
                Err(failure) => refusal = Some(failure),
            }
        }
        refusal.filter(|_| allowed.is_empty()).map_or(Ok(allowed), |refusal| Err(Undelivered::unreached(refusal)))
    }

    /// The name with which we greet the server. Strict servers refuse one that is not a full domain name.
    fn greeting(&self, settings: &Settings) -> ClientId {
        let public = settings.public_url.as_ref().and_then(Url::domain).filter(|name| name.contains('.'));
        let name = public.unwrap_or(self.from.email.domain());
        ClientId::Domain(Host::parse(name).map_or_else(|_| name.to_owned(), |ascii| ascii.to_string()))
    }

    fn message(&self, outgoing: &OutboxMessage) -> Result<Message, lettre::error::Error> {
        let automatic = HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
        let message = Message::builder()
            .from(self.from.clone())
            .message_id(Some(format!("<{}@{}>", outgoing.id, self.from.email.domain())))
            // A reader would decode what looks like an encoded word, line breaks included.
            .subject(outgoing.subject.replace("=?", "= ?"))
            .raw_header(automatic)
            .header(MIME_VERSION_1_0);
        let (message, text) =
            (self.to.iter().fold(message, |message, to| message.to(to.clone())), outgoing.body.clone());
        match outgoing.html.clone() {
            Some(html) => message.multipart(MultiPart::alternative_plain_html(text, html)),
            None => message.header(ContentType::TEXT_PLAIN).body(text),
        }
    }
}

/// `fault` is what a refusal by the server means at this step.
fn failure(fault: Fault, error: &SmtpError) -> Undelivered {
    match error.status() {
        Some(_) => Undelivered::new(fault, format!("the mail server refused: {error}")),
        None => Undelivered::unreached(format!("the mail could not be handed over: {error}")),
    }
}

pub(super) async fn send(
    url: &Url,
    outgoing: &OutboxMessage,
    guard: &Guard,
    settings: &Settings,
) -> Result<Option<String>, Undelivered> {
    let failed = |error: SmtpError| failure(Fault::Unavailable, &error);
    let account = Account::of(url).map_err(Undelivered::unreached)?;
    let message = account.message(outgoing).map_err(|error| Undelivered::new(Fault::Message, error))?;
    let addresses = account.addresses(guard).await?;
    let (name, tls) = (account.greeting(settings), || TlsParameters::new(account.host.clone()).map_err(failed));
    let wrapper = (account.encryption == Encryption::Wrapped).then(tls).transpose()?;
    let connecting = AsyncSmtpConnection::connect_tokio1(&addresses[..], None, &name, wrapper, None);
    let mut connection = connecting.await.map_err(failed)?;
    // Nothing listens in on loopback, and a server there rarely has a certificate that can be checked.
    let is_local = addresses.iter().all(|address| address.ip().is_loopback());
    let is_required = account.encryption == Encryption::Required;
    if is_required || (account.encryption == Encryption::Usual && !is_local) {
        if connection.can_starttls() {
            connection.starttls(tls()?, &name).await.map_err(failed)?;
        } else if is_required || account.credentials.is_some() {
            let cause = "the mail server offers no STARTTLS, so nothing is sent; use smtps://, or else tls=none";
            return Err(Undelivered::unreached(cause));
        }
    }
    if let Some(credentials) = &account.credentials {
        connection.auth(DEFAULT_MECHANISMS, credentials).await.map_err(failed)?;
    }
    let handed_over = hand_over(&mut connection, &message, outgoing.settled.clone()).await;
    // What has happened to the mail stands, whatever comes of the farewell.
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), connection.quit()).await;
    handed_over
}

/// Sends the mail to those of its addresses that are not `settled`. lettre's own `send` gives up at the first address
/// that is refused, which would keep the mail from the others.
async fn hand_over(
    connection: &mut AsyncSmtpConnection,
    message: &Message,
    mut settled: Vec<String>,
) -> Result<Option<String>, Undelivered> {
    let (envelope, text, was_sent) = (message.envelope(), message.formatted(), !settled.is_empty());
    let needs_utf8 = envelope.from().into_iter().chain(envelope.to()).any(|address| !address.to_string().is_ascii());
    let parameters = [
        needs_utf8.then_some(MailParameter::SmtpUtfEight),
        (!text.is_ascii()).then_some(MailParameter::Body(MailBodyParameter::EightBitMime)),
    ];
    let sender = Mail::new(envelope.from().cloned(), parameters.into_iter().flatten().collect());
    connection.command(sender).await.map_err(|error| failure(Fault::Unavailable, &error))?;
    let (mut refusals, mut is_accepted, mut is_put_off) = (Vec::new(), false, false);
    for address in envelope.to() {
        if settled.contains(&address.to_string()) {
            continue;
        }
        let answer = connection.command(Rcpt::new(address.clone(), Vec::new())).await;
        match &answer {
            Ok(_) => is_accepted = true,
            Err(error) if error.status().is_none() => return Err(failure(Fault::Unreached, error)),
            Err(error) => refusals.push(format!("{address} ({error})")),
        }
        if answer.is_err_and(|error| error.is_transient()) {
            is_put_off = true;
        } else {
            settled.push(address.to_string());
        }
    }
    if is_accepted {
        connection.command(Data).await.map_err(|error| failure(Fault::Unavailable, &error))?;
        connection.message(&text).await.map_err(|error| failure(Fault::Message, &error))?;
    }
    let refused = (!refusals.is_empty()).then(|| format!("the mail server refused {}", refusals.join(", ")));
    match refused {
        Some(cause) if !is_accepted && !was_sent => Err(Undelivered::new(Fault::Unavailable, cause)),
        Some(cause) if is_put_off => Err(Undelivered::new(Fault::SomeAddresses(settled), cause)),
        refused => Ok(refused.map(|cause| one_line(&cause, 300))),
    }
}
