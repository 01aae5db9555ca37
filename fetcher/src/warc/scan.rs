//! Reads a WARC file back, record by record, to learn what it holds and where its last whole record ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};

use flate2::bufread::GzDecoder;

/// How much of a record is kept: enough for its fields and its HTTP headers.
const HEAD_BYTES: u64 = 64 << 10;
const GZIP_START: [u8; 3] = [0x1f, 0x8b, 0x08];

/// The start of a record.
pub(super) struct Head(String);

impl Head {
    pub(super) fn field(&self, name: &str) -> Option<&str> {
        value(self.0.split("\r\n\r\n").next()?, name)
    }

    pub(super) fn http_header(&self, name: &str) -> Option<&str> {
        value(self.0.split("\r\n\r\n").nth(1)?, name)
    }

    pub(super) fn http_status(&self) -> Option<u16> {
        self.0.split("\r\n\r\n").nth(1)?.split(' ').nth(1)?.parse().ok()
    }
}

fn value<'a>(lines: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = lines.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

/// Hands each whole record to `found`, and returns the offset at which the last one ends.
///
/// What follows that offset is what a kill or a power failure leaves: the start of a record, or zeros. Anything else is
/// an error, so that a file which is damaged, or is no archive, is never cut.
pub(super) fn scan(file: &File, mut found: impl FnMut(&Head)) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(256 << 10, file);
    loop {
        let offset = reader.stream_position()?;
        let next = reader.fill_buf()?;
        if next.is_empty() {
            return Ok(offset);
        }
        let starts_as_gzip = next.iter().zip(GZIP_START).all(|(byte, expected)| *byte == expected);
        let mut head = Vec::new();
        let mut member = GzDecoder::new(&mut reader);
        let read = (member.by_ref().take(HEAD_BYTES).read_to_end(&mut head))
            .and_then(|_| io::copy(&mut member, &mut io::sink()));
        let starts_as_warc = head.iter().zip(b"WARC/1.").all(|(byte, expected)| byte == expected);
        let is_ours = starts_as_gzip && starts_as_warc;
        match read {
            Ok(_) if is_ours => found(&Head(String::from_utf8_lossy(&head).into_owned())),
            Err(error) if is_ours && error.kind() == ErrorKind::UnexpectedEof => return Ok(offset),
            _ if offset > 0 && only_zeros_from(&mut reader, offset)? => return Ok(offset),
            _ if offset == 0 => return Err(io::Error::other("it exists, and is not a compressed WARC file")),
            _ => return Err(io::Error::other(format!("its record at byte {offset} is damaged"))),
        }
    }
}

fn only_zeros_from(reader: &mut BufReader<&File>, offset: u64) -> io::Result<bool> {
    reader.seek(SeekFrom::Start(offset))?;
    Ok(reader.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()?.is_none())
}
