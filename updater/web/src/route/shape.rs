//! The schemas of what a route takes and gives.

use shinchaku_records::Page;
use utoipa::openapi::{ArrayBuilder, Ref, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// A schema, with the named ones that it refers to.
#[derive(Clone)]
pub(crate) struct Shape {
    pub(super) schema: RefOr<Schema>,
    pub(super) named: Vec<(String, RefOr<Schema>)>,
}

pub(crate) fn record<T: ToSchema>() -> Shape {
    let mut named = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut named);
    Shape { schema: Ref::from_schema_name(T::name()).into(), named }
}

/// A type that needs no name, such as `String`.
pub(crate) fn plain<T: PartialSchema>() -> Shape {
    Shape { schema: T::schema(), named: Vec::new() }
}

pub(crate) fn list_of<T: ToSchema>() -> Shape {
    let Shape { schema, named } = record::<T>();
    Shape { schema: ArrayBuilder::new().items(schema).into(), named }
}

pub(crate) fn page<T: ToSchema>() -> Shape {
    let (items, mut schema) = (list_of::<T>(), Page::<String>::schema());
    if let RefOr::T(Schema::Object(page)) = &mut schema {
        page.properties.insert("items".into(), items.schema);
    }
    Shape { schema, named: items.named }
}
