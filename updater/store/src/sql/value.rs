//! Values on their way into and out of statements. Every column is an integer, text or bytes.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use shinchaku_records::{Scope, SkipReason, State};
use shinchaku_rules::model::Priority;
use shinchaku_shared::ids::{Cursor, Digest, PollId, SourceId, TargetId};
use shinchaku_shared::message::{JobKind, Kind};
use shinchaku_shared::outcome::{Blame, Outcome, Reason};
use shinchaku_shared::time::{Time, milliseconds};
use sqlx::Arguments;
use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;
use url::Url;

use super::error::Result;

/// A NULL has a type too, since PostgreSQL asks for one.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Integer(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
    /// Of values of the first's type, for `= ANY($n)`.
    List(Box<Value>, Vec<Value>),
}

macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Value::from($value)),*] };
}
pub(crate) use values;

/// A type that is kept in one column.
pub(crate) trait Column: Sized {
    const NULL: Value;
    fn write(self) -> Value;
    /// `None` if the value is not of this type.
    fn read(value: Value) -> Option<Self>;
}

impl<T: Column> From<T> for Value {
    fn from(value: T) -> Value {
        value.write()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        text.to_owned().write()
    }
}

impl Value {
    pub(crate) fn list<T: Column>(values: impl IntoIterator<Item = T>) -> Value {
        Value::List(Box::new(T::NULL), values.into_iter().map(T::write).collect())
    }

    /// The name of its type in PostgreSQL.
    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Value::Integer(_) => "bigint",
            Value::Text(_) => "text",
            Value::Bytes(_) => "bytea",
            Value::List(first, _) => first.type_name(),
        }
    }

    fn is_null(&self) -> bool {
        matches!(self, Value::Integer(None) | Value::Text(None) | Value::Bytes(None))
    }

    fn json(self) -> serde_json::Value {
        match self {
            Value::Integer(number) => number.into(),
            Value::Text(text) => text.into(),
            Value::Bytes(bytes) => bytes.into(),
            Value::List(_, values) => values.into_iter().map(Value::json).collect(),
        }
    }
}

impl<T: Column> Column for Option<T> {
    const NULL: Value = T::NULL;
    fn write(self) -> Value {
        self.map_or(T::NULL, T::write)
    }
    fn read(value: Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::read(value).map(Some) }
    }
}

macro_rules! columns {
    ($variant:ident: $($type:ty => $write:expr, $read:expr;)+) => {
        $(impl Column for $type {
            const NULL: Value = Value::$variant(None);
            fn write(self) -> Value {
                let write: fn($type) -> _ = $write;
                Value::$variant(Some(write(self)))
            }
            fn read(value: Value) -> Option<Self> {
                if let Value::$variant(stored) = value { stored.and_then($read) } else { None }
            }
        })+
    };
}

columns! { Integer:
    i64 => |number| number, Some;
    bool => i64::from, |number| Some(number != 0);
    u32 => i64::from, |number| number.try_into().ok();
    u64 => |number| number.try_into().unwrap_or(i64::MAX), |number| number.try_into().ok();
    usize => |number| number.try_into().unwrap_or(i64::MAX), |number| number.try_into().ok();
    Duration => milliseconds, |number| number.try_into().ok().map(Duration::from_millis);
    Priority => |priority| priority.0.into(), |number| number.try_into().ok().map(Priority);
    Time => |time| time.0, |number| Some(Time(number));
    SourceId => |id| id.0, |number| Some(SourceId(number));
    TargetId => |id| id.0, |number| Some(TargetId(number));
    PollId => |id| id.0, |number| Some(PollId(number));
    Cursor => |id| id.0, |number| Some(Cursor(number));
    Digest => |id| id.0, |number| Some(Digest(number));
}
columns! { Text:
    // PostgreSQL takes no NUL in text.
    String => |text| if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }, Some;
    Url => String::from, |text| text.parse().ok();
    Kind => |word| word.to_string(), |text| text.parse().ok();
    JobKind => |word| word.to_string(), |text| text.parse().ok();
    Outcome => |word| word.to_string(), |text| text.parse().ok();
    State => |word| word.to_string(), |text| text.parse().ok();
    Scope => |word| word.to_string(), |text| text.parse().ok();
    Reason => |word| word.to_string(), |text| text.parse().ok();
    SkipReason => |word| word.to_string(), |text| text.parse().ok();
    Blame => |word| word.to_string(), |text| text.parse().ok();
}
columns! { Bytes:
    Vec<u8> => |bytes| bytes, Some;
}

/// A struct that is kept as JSON, without the fields that are `null`, `false` or `[]`.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize + DeserializeOwned> Column for Json<T> {
    const NULL: Value = Value::Text(None);
    fn write(self) -> Value {
        compact(&self.0).into()
    }
    fn read(value: Value) -> Option<Self> {
        serde_json::from_str(&String::read(value)?).ok().map(Json)
    }
}

/// The text that [`Json`] stores.
pub fn compact(value: &impl Serialize) -> String {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|_, field| {
            !field.is_null() && *field != false && field.as_array().is_none_or(|list| !list.is_empty())
        });
    }
    json.to_string()
}

/// The condition that `column` is one of `sources`, if they are given, and `values` with them at the end.
pub(crate) fn among(column: &str, sources: Option<&[SourceId]>, mut values: Vec<Value>) -> (String, Vec<Value>) {
    let Some(sources) = sources else { return ("TRUE".into(), values) };
    values.push(Value::list(sources.iter().copied()));
    (format!("{column} = ANY(${})", values.len()), values)
}

pub(super) fn sqlite_arguments(values: Vec<Value>) -> Result<SqliteArguments> {
    let mut arguments = SqliteArguments::default();
    for value in values {
        let added = match value {
            Value::Integer(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
            list @ Value::List(..) => arguments.add(list.json().to_string()),
        };
        added.map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}

pub(super) fn postgres_arguments(values: Vec<Value>) -> Result<PgArguments> {
    fn array<T: Column>(values: Vec<Value>) -> Vec<Option<T>> {
        values.into_iter().map(T::read).collect()
    }
    let mut arguments = PgArguments::default();
    for value in values {
        let added = match value {
            Value::Integer(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
            Value::List(first, values) => match *first {
                Value::Text(_) => arguments.add(array::<String>(values)),
                Value::Bytes(_) => arguments.add(array::<Vec<u8>>(values)),
                _ => arguments.add(array::<i64>(values)),
            },
        };
        added.map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}
