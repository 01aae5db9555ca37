//! The records of WARC 1.1 (ISO 28500), each compressed as a gzip member of its own.

use std::io::{self, Write};
use std::net::IpAddr;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{Method, StatusCode, Version};
use sha2::{Digest, Sha256};
use shinchaku_shared::body::Body;
use shinchaku_shared::time::Time;
use url::{Position, Url};

const IDENTICAL_PAYLOAD: &str = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";
/// Never archived, since whoever reads the archive could sign in with them.
const CREDENTIALS: [HeaderName; 4] =
    [header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::COOKIE, header::SET_COOKIE];

/// One request and its response.
pub(crate) struct Capture {
    /// Holds no credentials.
    pub url: Url,
    pub at: Time,
    pub address: Option<IpAddr>,
    pub version: Version,
    pub method: Method,
    pub request_headers: HeaderMap,
    pub request_body: Bytes,
    pub status: StatusCode,
    pub response_headers: HeaderMap,
    /// Still in its content coding.
    pub body: Body,
    /// Why the body is not whole, as a value of `WARC-Truncated`.
    pub truncated: Option<&'static str>,
}

/// The response record that a revisit record takes its payload from.
#[derive(Clone, Debug)]
pub(super) struct Original {
    pub id: String,
    pub url: String,
    pub date: String,
}

pub(super) fn digest(parts: &[&[u8]]) -> String {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part));
    format!("sha256:{}", hex::encode(hash.finalize()))
}

/// A random UUID (RFC 9562), as a record's id.
fn new_id() -> String {
    let bits = fastrand::u128(..) & !(0xf << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62);
    let hex = format!("{bits:032x}");
    format!("<urn:uuid:{}-{}-{}-{}-{}>", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

fn date(at: Time) -> String {
    at.timestamp().to_string()
}

fn compress(fields: &[(&str, &str)], block: &[&[u8]]) -> io::Result<Vec<u8>> {
    let mut head = String::from("WARC/1.1\r\n");
    for (name, value) in fields {
        head.push_str(&format!("{name}: {value}\r\n"));
    }
    let length: usize = block.iter().map(|part| part.len()).sum();
    head.push_str(&format!("WARC-Block-Digest: {}\r\nContent-Length: {length}\r\n\r\n", digest(block)));
    let mut member = GzEncoder::new(Vec::new(), Compression::default());
    member.write_all(head.as_bytes())?;
    block.iter().try_for_each(|part| member.write_all(part))?;
    member.write_all(b"\r\n\r\n")?;
    member.finish()
}

/// The record that opens a file.
pub(super) fn warcinfo(file_name: &str, user_agent: &str) -> io::Result<Vec<u8>> {
    let software = format!("{}/{}", shinchaku_shared::PRODUCT, env!("CARGO_PKG_VERSION"));
    let block =
        format!("software: {software}\r\nformat: WARC File Format 1.1\r\nhttp-header-user-agent: {user_agent}\r\n");
    let fields = [
        ("WARC-Type", "warcinfo"),
        ("WARC-Record-ID", &new_id()),
        ("WARC-Date", &date(Time::now())),
        ("WARC-Filename", &file_name.replace(char::is_control, "")),
        ("Content-Type", "application/warc-fields"),
    ];
    compress(&fields, &[block.as_bytes()])
}

impl Capture {
    /// How a later revisit record would name this capture's response.
    pub(super) fn identify(&self) -> Original {
        Original { id: new_id(), url: self.url.to_string(), date: date(self.at) }
    }

    pub(super) fn request_record(&self, own: &Original) -> io::Result<Vec<u8>> {
        let target = &self.url[Position::BeforePath..Position::AfterQuery];
        let host = &self.url[Position::BeforeHost..Position::BeforePath];
        let mut first_lines = format!("{} {target} HTTP/1.1\r\nhost: {host}", self.method);
        if self.method == Method::POST {
            first_lines += &format!("\r\ncontent-length: {}", self.request_body.len());
        }
        let head = http_head(first_lines, &self.request_headers);
        let fields = [
            ("WARC-Type", "request"),
            ("WARC-Record-ID", &new_id()),
            ("WARC-Date", &own.date),
            ("WARC-Target-URI", &own.url),
            ("WARC-Concurrent-To", &own.id),
            ("Content-Type", "application/http; msgtype=request"),
        ];
        compress(&fields, &[&head, &self.request_body])
    }

    /// A response record or, given the `original` that has the same payload, a revisit record.
    pub(super) fn response_record(
        &self,
        own: &Original,
        payload_digest: &str,
        original: Option<&Original>,
    ) -> io::Result<Vec<u8>> {
        // Replay tools refuse a status line of HTTP/2, so that protocol is named in a field.
        let protocol = if self.version == Version::HTTP_10 { "HTTP/1.0" } else { "HTTP/1.1" };
        let phrase = self.status.canonical_reason().unwrap_or("Unknown");
        let head = http_head(format!("{protocol} {} {phrase}", self.status.as_u16()), &self.response_headers);
        let address = self.address.map(|address| address.to_string());
        let mut fields = vec![
            ("WARC-Type", if original.is_some() { "revisit" } else { "response" }),
            ("WARC-Record-ID", &own.id),
            ("WARC-Date", &own.date),
            ("WARC-Target-URI", &own.url),
            ("WARC-Payload-Digest", payload_digest),
            ("Content-Type", "application/http; msgtype=response"),
        ];
        fields.extend(address.as_deref().map(|address| ("WARC-IP-Address", address)));
        fields.extend((self.version == Version::HTTP_2).then_some(("WARC-Protocol", "h2")));
        fields.extend(self.truncated.map(|why| ("WARC-Truncated", why)));
        let Some(original) = original else { return compress(&fields, &[&head, &self.body.bytes]) };
        fields.extend([
            ("WARC-Profile", IDENTICAL_PAYLOAD),
            ("WARC-Refers-To", &original.id),
            ("WARC-Refers-To-Target-URI", &original.url),
            ("WARC-Refers-To-Date", &original.date),
        ]);
        compress(&fields, &[&head])
    }
}

fn http_head(first_line: String, headers: &HeaderMap) -> Vec<u8> {
    let mut head = first_line.into_bytes();
    for (name, value) in headers.iter().filter(|(name, value)| !value.is_sensitive() && !CREDENTIALS.contains(name)) {
        // The HTTP client has joined the chunks, so a reader must not be told to expect them.
        let name = if name == header::TRANSFER_ENCODING { "x-archive-orig-transfer-encoding" } else { name.as_str() };
        head.extend([b"\r\n", name.as_bytes(), b": ", value.as_bytes()].concat());
    }
    head.extend(b"\r\n\r\n");
    head
}
