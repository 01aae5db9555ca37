//! The commands that a client sends.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Protocol {
    Smtp,
    /// SMTP with extensions.
    Esmtp,
    Lmtp,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Command<'a> {
    Hello(Protocol),
    /// The sender of a bounce is empty.
    Mail {
        sender: &'a str,
        size: Option<u64>,
    },
    Recipient(&'a str),
    Data,
    Reset,
    Verify,
    Noop,
    Quit,
}

impl Command<'_> {
    /// The error is the reply to send.
    pub(crate) fn parse(line: &str) -> Result<Command<'_>, &'static str> {
        let (verb, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        Ok(match verb.to_ascii_uppercase().as_str() {
            "HELO" => Command::Hello(Protocol::Smtp),
            "EHLO" => Command::Hello(Protocol::Esmtp),
            "LHLO" => Command::Hello(Protocol::Lmtp),
            "MAIL" => {
                let (sender, parameters) = path(rest, "FROM:").ok_or("501 5.5.4 write it as MAIL FROM:<address>")?;
                let size = parameters.split(' ').find_map(|parameter| after(parameter, "SIZE="));
                let size = size.map(str::parse).transpose().map_err(|_| "501 5.5.4 SIZE takes a number")?;
                Command::Mail { sender, size }
            }
            "RCPT" => Command::Recipient(path(rest, "TO:").ok_or("501 5.5.4 write it as RCPT TO:<address>")?.0),
            "DATA" => Command::Data,
            "RSET" => Command::Reset,
            "VRFY" => Command::Verify,
            "NOOP" => Command::Noop,
            "QUIT" => Command::Quit,
            "AUTH" | "BDAT" | "ETRN" | "EXPN" | "HELP" | "STARTTLS" => return Err("502 5.5.1 this is not offered"),
            _ => return Err("500 5.5.2 there is no such command"),
        })
    }
}

fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// An address, and the parameters after it. Some clients put a space before it, or leave its brackets out.
fn path<'a>(text: &'a str, keyword: &str) -> Option<(&'a str, &'a str)> {
    let text = after(text.trim_start(), keyword)?.trim_start();
    let (address, parameters) = match text.strip_prefix('<') {
        Some(rest) => rest.split_once('>')?,
        None if text.is_empty() => return None,
        None => text.split_once(' ').unwrap_or((text, "")),
    };
    // A source route is ignored, as RFC 5321 asks.
    let address = address.split_once(':').filter(|_| address.starts_with('@')).map_or(address, |(_, rest)| rest);
    (!address.contains(char::is_control)).then_some((address, parameters))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_clients_write_it() {
        for (line, command) in [
            ("MAIL FROM:<> BODY=8BITMIME size=12\r\n", Command::Mail { sender: "", size: Some(12) }),
            ("mail from: a@b.example", Command::Mail { sender: "a@b.example", size: None }),
            ("RCPT TO:<@relay.example:a@b.example> NOTIFY=NEVER", Command::Recipient("a@b.example")),
        ] {
            assert_eq!(Command::parse(line), Ok(command));
        }
    }

    #[test]
    fn a_mistake_gets_its_code() {
        for (line, code) in [
            ("MAIL FROM:<a\rX-Forged: b>", "501"),
            ("MAIL FROM:<a@b> SIZE=big", "501"),
            ("RCPT TO:", "501"),
            ("RCPT あて先", "501"),
            ("STARTTLS", "502"),
            ("", "500"),
        ] {
            assert!(Command::parse(line).unwrap_err().starts_with(code), "{line}");
        }
    }
}
