//! A fake web on loopback.

mod item;
mod page;
mod site;

pub use item::Item;
pub use page::Page;
pub use site::{Request, Site};
