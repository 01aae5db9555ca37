//! One WARC file that is being written.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::WarcRecord;
use url::Url;

use super::record::{self, Capture, Original};
use super::scan::{Head, scan};

pub(super) struct WarcFile {
    path: PathBuf,
    file: File,
    /// Where the last whole record ends.
    length: u64,
    index: Index,
}

/// What a file holds. A revisit record refers within its own file, so that each file can be replayed alone.
#[derive(Default)]
struct Index {
    /// By payload digest.
    originals: HashMap<String, Original>,
    /// By a digest of the URL.
    answers: HashMap<Digest, Answer>,
}

/// The last answer that a URL gave.
enum Answer {
    Final,
    Redirect(Url),
    /// It was cut off, or told of the server's state: a later try may do better.
    Passing,
}

impl Answer {
    fn new(url: &str, status: u16, location: Option<&str>, is_truncated: bool) -> Answer {
        let target = || Url::parse(url).ok()?.join(location?).ok().map(shinchaku_shared::address::bare);
        match status {
            300..400 => target().map_or(Answer::Final, Answer::Redirect),
            408 | 429 | 500.. => Answer::Passing,
            _ if is_truncated => Answer::Passing,
            _ => Answer::Final,
        }
    }
}

impl Index {
    fn add(&mut self, head: &Head) -> Option<()> {
        let kind = head.field("WARC-Type").filter(|kind| matches!(*kind, "response" | "revisit"))?;
        let (url, status) = (head.field("WARC-Target-URI")?, head.http_status()?);
        let is_truncated = head.field("WARC-Truncated").is_some();
        self.answers.insert(Digest::of(url), Answer::new(url, status, head.http_header("location"), is_truncated));
        if kind == "response" && status == 200 && !is_truncated {
            let (id, date) = (head.field("WARC-Record-ID")?.to_owned(), head.field("WARC-Date")?.to_owned());
            self.originals
                .insert(head.field("WARC-Payload-Digest")?.to_owned(), Original { id, url: url.into(), date });
        }
        Some(())
    }
}

impl WarcFile {
    /// Creates the file, or goes on with it, after cutting off a record that was left unfinished.
    ///
    /// Fails with [`ErrorKind::WouldBlock`] while another process writes to it.
    pub(super) fn open(path: &Path, user_agent: &str) -> io::Result<WarcFile> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::new(ErrorKind::WouldBlock, "another process is writing to it"),
            TryLockError::Error(error) => error,
        })?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut index = Index::default();
        let length = scan(&file, |head| _ = index.add(head))?;
        if length < file.metadata()?.len() {
            file.set_len(length)?;
            tracing::warn!("{} ended in an unfinished record, which was removed", path.display());
        }
        let mut opened = WarcFile { path: path.to_owned(), file, length, index };
        if length == 0 {
            opened.append(&record::warcinfo(&opened.name(), user_agent)?)?;
        }
        Ok(opened)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }

    /// Whether the file holds any answer from this URL.
    pub(super) fn has_answer(&self, url: &Url) -> bool {
        self.index.answers.contains_key(&Digest::of(url.as_str()))
    }

    /// Whether the file holds a final answer from this URL, at the end of its redirects.
    pub(super) fn has_page(&self, url: &Url, max_redirects: usize) -> bool {
        let answer = |url: &Url| self.index.answers.get(&Digest::of(url.as_str()));
        let hops = std::iter::successors(answer(url), |hop| match hop {
            Answer::Redirect(next) => answer(next),
            _ => None,
        });
        hops.take(max_redirects + 1).any(|hop| matches!(hop, Answer::Final))
    }

    /// Writes a request and its response, and returns once they are on the disk.
    pub(super) fn write(&mut self, capture: &Capture) -> io::Result<WarcRecord> {
        let (own, digest) = (capture.identify(), record::digest(&[&capture.body.bytes]));
        let is_document = capture.status == 200 && capture.truncated.is_none();
        let original = self.index.originals.get(&digest).filter(|_| is_document);
        let request = capture.request_record(&own)?;
        let response = capture.response_record(&own, &digest, original)?;
        let offset = self.length + request.len() as u64;
        self.append(&[request, response].concat())?;

        let location = crate::web::headers::text(&capture.response_headers, reqwest::header::LOCATION);
        let answer = Answer::new(&own.url, capture.status.as_u16(), location.as_deref(), capture.truncated.is_some());
        self.index.answers.insert(Digest::of(&own.url), answer);
        if is_document {
            self.index.originals.entry(digest.clone()).or_insert(own);
        }
        Ok(WarcRecord { file: self.name(), offset, digest })
    }

    /// Adds whole records or nothing, so that the file stays valid when the disk fills up.
    fn append(&mut self, records: &[u8]) -> io::Result<()> {
        if let Err(error) = self.file.write_all(records).and_then(|()| self.file.sync_data()) {
            self.file.set_len(self.length)?;
            return Err(error);
        }
        self.length += records.len() as u64;
        Ok(())
    }
}
