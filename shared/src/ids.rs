//! Identifiers and digests.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// An integer in messages and in the database, an opaque string in JSON.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
        #[schema(value_type = String, description = "An opaque string.")]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = String;
            fn from_str(text: &str) -> Result<Self, String> {
                text.parse().map($name).map_err(|_| format!("{text:?} is not an id or cursor that Shinchaku gave out"))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
                } else {
                    i64::deserialize(deserializer).map($name)
                }
            }
        }
    };
}

identifier!(
    /// Something that a person watches.
    SourceId
);
identifier!(
    /// One URL that is polled: a source's own, a child sitemap or an archive page.
    TargetId
);
identifier!(
    /// A job, and the poll record that it ends in. Later jobs have higher ids.
    PollId
);
identifier!(
    /// An entry's place in the order of commits.
    Cursor
);
identifier!(
    /// The random mark that ties a fetcher's cache record to the commit that it follows.
    Stamp
);
identifier!(
    /// A 64-bit hash. Digests are only ever compared within one source, where 64 bits are plenty.
    /// They are stored, so the function must never change.
    Digest
);

impl Stamp {
    pub fn random() -> Self {
        Stamp(fastrand::i64(..) ^ getrandom::u64().unwrap_or_default().cast_signed())
    }
}

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Digest(xxh3_64(bytes.as_ref()).cast_signed())
    }

    /// A digest of several values, in which their boundaries count.
    pub fn of_parts<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Xxh3Default::new();
        for part in parts {
            hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part.as_ref());
        }
        Digest(hasher.digest().cast_signed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_function_is_xxh3() {
        assert_eq!(Digest::of("").0.cast_unsigned(), 0x2d06_8005_38d3_94c2);
    }

    #[test]
    fn boundaries_between_parts_count() {
        assert_ne!(Digest::of_parts(["ab", "c"]), Digest::of_parts(["a", "bc"]));
    }

    #[test]
    fn ids_are_strings_in_json() {
        assert_eq!(serde_json::to_string(&Cursor(17)).unwrap(), "\"17\"");
        assert_eq!(serde_json::from_str::<Cursor>("\"17\"").unwrap(), Cursor(17));
    }
}
