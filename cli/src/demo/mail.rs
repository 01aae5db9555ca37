//! A mail server for the demo. It passes nothing on: each mail becomes a file.

use std::io;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

/// In bytes, over all of one connection.
const MOST_READ: u64 = 32 << 20;

/// Takes mail for as long as the process runs, and tells the path of each file.
pub(super) async fn serve(listener: TcpListener, folder: PathBuf, saved: mpsc::Sender<PathBuf>) {
    let mut number = 0;
    while let Ok((connection, _)) = listener.accept().await {
        number += 1;
        let (path, saved) = (folder.join(format!("mail-{number}.eml")), saved.clone());
        tokio::spawn(async move {
            if receive(connection, &path).await.unwrap_or(false) {
                let _ = saved.send(path).await;
            }
        });
    }
}

/// Speaks just enough SMTP to take one mail. Returns whether one came.
async fn receive(connection: TcpStream, path: &Path) -> io::Result<bool> {
    let (reading, mut writing) = connection.into_split();
    let mut lines = BufReader::new(reading.take(MOST_READ)).lines();
    let mut is_saved = false;
    writing.write_all(b"220 demo\r\n").await?;
    while let Some(command) = lines.next_line().await? {
        if command.eq_ignore_ascii_case("QUIT") {
            writing.write_all(b"221 bye\r\n").await?;
            break;
        }
        if command.eq_ignore_ascii_case("DATA") {
            writing.write_all(b"354 go on\r\n").await?;
            let mut mail = String::new();
            while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                mail.extend([line.strip_prefix('.').unwrap_or(&line), "\r\n"]);
            }
            tokio::fs::write(path, mail).await?;
            is_saved = true;
        }
        writing.write_all(b"250 ok\r\n").await?;
    }
    Ok(is_saved)
}
