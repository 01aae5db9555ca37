//! Encoded messages inside a RabbitMQ message.
//!
//! The body is one encoded message or, under the type `pack`, an encoded list of them. Under the content encoding
//! `zstd` it is compressed.

use std::io::Read;

use bytes::Bytes;
use lapin::BasicProperties;
use lapin::types::{AMQPValue, ShortString};

use crate::codec;
use crate::queue::TooLarge;

/// RabbitMQ 4 takes 16 MiB.
pub(super) const LIMIT: usize = 15 << 20;
/// A message at the limit must still fit when it is parked, with its cause.
pub(super) const PARKED_LIMIT: usize = LIMIT + (512 << 10);
const COMPRESSED_FROM: usize = 16 << 10;
/// Work on more than this leaves the threads that do I/O.
const HEAVY: usize = 512 << 10;
const UNPACKED_LIMIT: u64 = 512 << 20;
const PACK: &str = "pack";
const ZSTD: &str = "zstd";

#[derive(Clone, Default)]
pub(super) struct Envelope {
    pub(super) body: Bytes,
    pub(super) properties: BasicProperties,
}

impl Envelope {
    pub(super) async fn seal(payloads: &[Bytes], limit: usize) -> Result<Envelope, TooLarge> {
        let mut envelope = match payloads {
            [alone] => Envelope { body: alone.clone(), ..Envelope::default() },
            pack => Envelope {
                body: codec::encode(&pack).into(),
                properties: BasicProperties::default().with_type(PACK.into()),
            },
        };
        if envelope.body.len() >= COMPRESSED_FROM {
            let body = envelope.body.clone();
            if let Ok(smaller) = work(body.len() > HEAVY, move || zstd::bulk::compress(&body, 1)).await
                && smaller.len() < envelope.body.len()
            {
                envelope.body = smaller.into();
                envelope.properties = envelope.properties.with_content_encoding(ZSTD.into());
            }
        }
        match envelope.body.len() {
            bytes if bytes > limit => Err(TooLarge { bytes, limit }),
            _ => Ok(envelope),
        }
    }

    /// The encoded messages within, or why they cannot be had.
    pub(super) async fn open(&self) -> Result<Vec<Bytes>, String> {
        let body = match self.properties.content_encoding().as_ref().map(ShortString::as_str) {
            None => self.body.clone(),
            Some(ZSTD) => {
                let body = self.body.clone();
                let size = zstd::zstd_safe::get_frame_content_size(&body).ok().flatten();
                (work(size.is_none_or(|size| size > HEAVY as u64), move || decompress(&body)).await)
                    .map_err(|error| format!("the message cannot be decompressed: {error}"))?
            }
            Some(other) => return Err(format!("the message has the unknown content encoding {other:?}")),
        };
        match self.properties.kind().as_ref().map(ShortString::as_str) {
            None => Ok(vec![body]),
            Some(PACK) => match codec::decode::<Vec<Bytes>>(&body) {
                Ok(pack) if pack.is_empty() => Err("the message is an empty pack".into()),
                pack => pack.map_err(|error| error.to_string()),
            },
            Some(other) => Err(format!("the message has the unknown type {other:?}")),
        }
    }

    pub(super) fn number(&self, header: &str) -> Option<i64> {
        self.properties.headers().as_ref()?.inner().get(header)?.as_long_long_int()
    }

    pub(super) fn with_number(mut self, header: &'static str, number: i64) -> Envelope {
        let mut headers = self.properties.headers().clone().unwrap_or_default();
        headers.insert(header.into(), AMQPValue::LongLongInt(number));
        self.properties = self.properties.with_headers(headers);
        self
    }
}

fn decompress(body: &[u8]) -> std::io::Result<Bytes> {
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(body)?.take(UNPACKED_LIMIT).read_to_end(&mut plain)?;
    Ok(plain.into())
}

async fn work<T: Send + 'static>(
    heavy: bool,
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> std::io::Result<T> {
    if heavy { tokio::task::spawn_blocking(work).await? } else { work() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_pack_keeps_its_bytes() {
        let payloads = [Bytes::from("ab"), Bytes::from("c")];
        let envelope = Envelope::seal(&payloads, LIMIT).await.unwrap();
        assert_eq!(envelope.body, b"\x01\x02\x02ab\x01c"[..]);
        assert_eq!(envelope.open().await.unwrap(), payloads);
    }

    #[tokio::test]
    async fn the_limit_applies_to_what_is_left_after_compression() {
        let text = [Bytes::from("news ".repeat(200_000))];
        assert_eq!(Envelope::seal(&text, 4096).await.unwrap().open().await.unwrap(), text);
        assert_eq!(Envelope::seal(&text, 16).await.err().map(|error| error.limit), Some(16));
    }

    #[tokio::test]
    async fn what_cannot_be_opened_says_why() {
        let plain = BasicProperties::default;
        for (properties, cause) in [
            (plain().with_content_encoding(ZSTD.into()), "decompressed"),
            (plain().with_content_encoding("lz4".into()), "lz4"),
            (plain().with_type(PACK.into()), "empty pack"),
            (plain().with_type("crate".into()), "crate"),
        ] {
            let error = Envelope { body: Bytes::from_static(&[1, 0]), properties }.open().await.unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
