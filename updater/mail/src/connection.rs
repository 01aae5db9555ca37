//! Reading lines and messages from a client and writing replies to it, each within its limits of size and time.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

/// A longer command ends the connection. A longer line of a message is read in pieces.
const LONGEST_LINE: u64 = 4096;
/// A whole message may take this many times as long as one line.
const MESSAGE_TIMEOUTS: u32 = 10;

pub(crate) struct Connection<S> {
    stream: BufReader<S>,
    timeout: Duration,
}

async fn within<T>(timeout: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::new(ErrorKind::TimedOut, "the client took too long");
    tokio::time::timeout(timeout, work).await.map_err(late)?
}

impl<S: AsyncRead + AsyncWrite + Unpin> Connection<S> {
    pub(crate) fn new(stream: S, timeout: Duration) -> Self {
        Connection { stream: BufReader::new(stream), timeout }
    }

    pub(crate) async fn reply(&mut self, reply: &str) -> io::Result<()> {
        within(self.timeout, self.stream.write_all(format!("{reply}\r\n").as_bytes())).await
    }

    pub(crate) async fn command(&mut self) -> io::Result<String> {
        let line = self.piece().await?;
        if !line.ends_with(b"\n") {
            return Err(io::Error::new(ErrorKind::InvalidData, "the line is too long"));
        }
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    /// Reads what follows `DATA`, to its end. `None` if it is larger than `limit`.
    ///
    /// Only CRLF, a dot and CRLF end it. Were a bare LF to count, a message could smuggle commands past a server in front.
    pub(crate) async fn message(&mut self, limit: usize) -> io::Result<Option<Vec<u8>>> {
        within(self.timeout.saturating_mul(MESSAGE_TIMEOUTS), async {
            let (mut message, mut last_two) = (Some(Vec::new()), *b"\r\n");
            loop {
                let (piece, starts_line) = (self.piece().await?, last_two == *b"\r\n");
                if starts_line && piece == b".\r\n" {
                    return Ok(message);
                }
                last_two = piece.iter().fold(last_two, |[_, last], byte| [last, *byte]);
                let text = piece.strip_prefix(b".").filter(|_| starts_line).unwrap_or(&piece);
                message = message.filter(|message| message.len() + text.len() <= limit);
                if let Some(message) = &mut message {
                    message.extend_from_slice(text);
                }
            }
        })
        .await
    }

    /// Up to and including the next LF, or as much as a line may have.
    async fn piece(&mut self) -> io::Result<Vec<u8>> {
        let (mut piece, mut bounded) = (Vec::new(), (&mut self.stream).take(LONGEST_LINE));
        match within(self.timeout, bounded.read_until(b'\n', &mut piece)).await? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(piece),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(sent: &str, limit: usize) -> io::Result<Option<String>> {
        let stream = tokio::io::join(sent.as_bytes(), tokio::io::sink());
        let mut connection = Connection::new(stream, Duration::from_secs(60));
        let message = connection.message(limit).await?;
        assert_eq!(connection.command().await?, "QUIT\r\n");
        Ok(message.map(|bytes| String::from_utf8(bytes).unwrap()))
    }

    #[tokio::test]
    async fn only_a_dot_between_two_crlfs_ends_a_message() {
        let split_line_end = "a".repeat(LONGEST_LINE as usize - 1) + "\r\n";
        for text in ["", "a\n.\nb\r\n", "a\n.\r\nb\r\n", "a\r.\r\n", &split_line_end] {
            assert_eq!(read(&format!("{text}.\r\nQUIT\r\n"), 9999).await.unwrap().as_deref(), Some(text));
        }
        assert_eq!(read("..\r\n.\r\nQUIT\r\n", 3).await.unwrap().as_deref(), Some(".\r\n"));
        assert_eq!(read("cut off\r\n", 99).await.unwrap_err().kind(), ErrorKind::UnexpectedEof);
    }

    #[tokio::test]
    async fn a_message_over_the_limit_is_read_to_its_end_and_dropped() {
        assert_eq!(read("12345\r\n6\r\n.\r\nQUIT\r\n", 6).await.unwrap(), None);
    }
}
