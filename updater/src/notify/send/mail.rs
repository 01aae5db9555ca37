//! Sending a letter as mail, over SMTP.

use std::net::SocketAddr;

use lettre::Message;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use percent_encoding::percent_decode_str;
use shinchaku_shared::guard::Guard;
use url::Url;

use super::Undelivered;
use crate::store::Letter;

/// What an `smtp:` or `smtps:` URL says.
pub(in crate::notify) struct Account {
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
    pub(in crate::notify) fn of(url: &Url) -> Result<Account, String> {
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

    fn message(&self, letter: &Letter) -> Result<Message, lettre::error::Error> {
        let automatic = HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
        let message = Message::builder()
            .from(self.from.clone())
            .message_id(Some(format!("<{}@{}>", letter.id, self.from.email.domain())))
            // A reader would decode what looks like an encoded word, line breaks included.
            .subject(letter.subject.replace("=?", "= ?"))
            .raw_header(automatic)
            .header(ContentType::TEXT_PLAIN);
        self.to.iter().fold(message, |message, to| message.to(to.clone())).body(letter.body.clone())
    }
}

pub(super) async fn send(url: &Url, letter: &Letter, guard: &Guard) -> Result<(), Undelivered> {
    let failed = |error: lettre::transport::smtp::Error| match error.status() {
        Some(_) => Undelivered::refused(format!("the mail server refused: {error}")),
        None => Undelivered::unreached(format!("the mail could not be handed over: {error}")),
    };
    let account = Account::of(url).map_err(Undelivered::unreached)?;
    let message = account.message(letter).map_err(Undelivered::refused)?;
    let addresses = account.addresses(guard).await?;
    let (name, tls) = (ClientId::default(), || TlsParameters::new(account.host.clone()).map_err(failed));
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
    connection.send(message.envelope(), &message.formatted()).await.map_err(failed)?;
    // The mail is accepted, whatever comes of the farewell.
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), connection.quit()).await;
    Ok(())
}
