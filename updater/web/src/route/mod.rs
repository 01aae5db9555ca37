//! One declaration gives a route, its scopes and its OpenAPI description. The console's pages are not declared so.

mod declaration;
mod openapi;
mod shape;

pub(crate) use declaration::{JSON, Route, api, public, rpc};
pub(crate) use openapi::assemble;
pub(crate) use shape::{list_of, page, plain, record};
