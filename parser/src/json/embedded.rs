//! The JSON within a page or a script.

use dom_query::Document;
use serde_json::{Deserializer, Value};
use shinchaku_shared::outcome::Failure;

use crate::Input;

/// The attributes in which frameworks keep a component's state.
const STATE_ATTRIBUTES: [&str; 4] = ["data-page", "data-props", "data-items", "data-state"];

/// The values of a page's scripts and state attributes, in document order.
pub(super) fn in_page(document: &Document, input: Input<'_>) -> Result<Vec<Value>, Failure> {
    let scripts = document.select("script:not([src])");
    let mut texts: Vec<_> = scripts.nodes().iter().map(|script| script.text()).collect();
    for name in STATE_ATTRIBUTES {
        texts.extend(document.select(&format!("[{name}]")).nodes().iter().filter_map(|node| node.attr(name)));
    }
    input.check_json(&texts.iter().map(|text| &**text).collect::<String>())?;
    Ok(texts.iter().flat_map(|text| in_script(text)).collect())
}

/// The objects and arrays that a script consists of, assigns or passes to a function, where they are written as JSON.
pub(super) fn in_script(script: &str) -> impl Iterator<Item = Value> {
    let mut from = 0;
    // A failed attempt may read far. Together they may read the script only a few times over.
    let mut attempts = 32;
    std::iter::from_fn(move || {
        while attempts > 0 {
            let start = from + script[from..].find(['{', '['])?;
            from = start + 1;
            let before = script[..start].trim_end();
            let is_value = before.is_empty() || before.ends_with(['=', '(']);
            if !is_value || !script[from..].trim_start().starts_with(['"', '{']) {
                continue;
            }
            let mut values = Deserializer::from_str(&script[start..]).into_iter();
            if let Some(Ok(value)) = values.next() {
                from = start + values.byte_offset();
                return Some(value);
            }
            attempts -= 1;
        }
        None
    })
}
