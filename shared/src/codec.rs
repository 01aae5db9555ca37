//! Messages as bytes: a format version, then bincode. Nothing else in the project names bincode.

use bincode::config::{Configuration, Limit, LittleEndian, Varint};
use serde::Serialize;
use serde::de::DeserializeOwned;

const VERSION: u8 = 1;
/// Without a limit, a damaged length makes bincode allocate whatever it says.
const LIMIT: usize = 512 << 20;
const CONFIG: Configuration<LittleEndian, Varint, Limit<LIMIT>> = bincode::config::standard().with_limit();

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the message has format version {0}, which this release does not know")]
    Version(u8),
    #[error("the message cannot be decoded: {0}")]
    Damaged(String),
}

pub fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    let mut bytes = vec![VERSION];
    bincode::serde::encode_into_std_write(value, &mut bytes, CONFIG).expect("wire types encode into memory");
    bytes
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    match bytes.split_first() {
        Some((&VERSION, rest)) => match bincode::serde::decode_from_slice(rest, CONFIG) {
            Ok((value, length)) if length == rest.len() => Ok(value),
            Ok(_) => Err(DecodeError::Damaged("it has bytes left over".into())),
            Err(error) => Err(DecodeError::Damaged(error.to_string())),
        },
        Some((&version, _)) => Err(DecodeError::Version(version)),
        None => Err(DecodeError::Damaged("it is empty".into())),
    }
}
