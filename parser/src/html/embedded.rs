//! Images and players that only a script or a frame would show, rewritten so that the sanitizer keeps their addresses.

use super::token::{attributes, is_any};

/// Where the common lazy loaders keep an image's real address.
const LAZY_SOURCES: &[&str] =
    &["data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo", "data-original-src"];
/// Words in the names of the files that stand in for an image until it is loaded.
const PLACEHOLDERS: &[&str] =
    &["blank", "placeholder", "spacer", "pixel", "transparent", "lazy", "loading", "dummy", "1x1", "grey", "gray"];

/// The value of an attribute as it was written, unless it is blank.
pub(super) fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let (_, value) = attributes(tag).find(|(found, _)| found.eq_ignore_ascii_case(name))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// Whether a value can be the address of a file, and is not a flag or an image that is written out in place.
fn is_address(value: &str) -> bool {
    value.contains(['/', '.']) && !value.starts_with("data:") && !value.starts_with("about:")
}

/// The first `data-` attribute whose name has this ending, and which holds an address.
fn data_ending<'a>(tag: &'a str, ending: &str) -> Option<&'a str> {
    let fits = |name: &str| name.starts_with("data-") && name.ends_with(ending);
    attributes(tag).map(|(name, value)| (name, value.trim())).find(|it| fits(it.0) && is_address(it.1)).map(|it| it.1)
}

/// The address that a lazy loader would put into `src`.
fn lazy_source(tag: &str) -> Option<&str> {
    let known = LAZY_SOURCES.iter().find_map(|name| attribute(tag, name).filter(|value| is_address(value)));
    // Other attributes may name a second image, such as one to show under the pointer, so a real `src` is kept.
    let is_real = |source: &str| {
        let file = source.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        is_address(source) && !PLACEHOLDERS.iter().any(|word| file.contains(word))
    };
    if known.is_some() || attribute(tag, "src").is_some_and(is_real) {
        return known;
    }
    let first_of_set = || Some(data_ending(tag, "srcset")?.split_whitespace().next()?.trim_end_matches(','));
    data_ending(tag, "src").or_else(|| data_ending(tag, "url")).or_else(first_of_set)
}

/// The start tag of an image or a video with its real addresses in place. `None` if it is not loaded lazily.
pub(super) fn unlazy(name: &str, tag: &str) -> Option<String> {
    if !is_any(name, &["img", "source", "video", "audio"]) || !tag.contains("data-") {
        return None;
    }
    let source = if is_any(name, &["source"]) { data_ending(tag, "src") } else { lazy_source(tag) };
    let real = [("src", source), ("srcset", data_ending(tag, "srcset")), ("poster", data_ending(tag, "poster"))];
    let real = real.into_iter().filter_map(|(name, value)| Some((name, value?)));
    real.clone().next()?;
    // A browser prefers `srcset`, so a placeholder that was left there would hide the real `src`.
    let is_replaced =
        |name: &str| real.clone().any(|(new, _)| is_any(name, &[new])) || source.is_some() && is_any(name, &["srcset"]);
    let mut rewritten = format!("<{name}");
    for (name, value) in real.clone().chain(attributes(tag).filter(|(name, _)| !is_replaced(name))) {
        rewritten.extend([" ", name, "=\"", &value.replace('"', "&quot;"), "\""]);
    }
    Some(rewritten + ">")
}

/// The address that a frame or a plug-in would show. `None` for other elements, and for hidden ones, which track.
pub(super) fn player<'a>(name: &str, tag: &'a str) -> Option<&'a str> {
    let address = if is_any(name, &["iframe", "embed"]) {
        lazy_source(tag).or_else(|| attribute(tag, "src"))
    } else if is_any(name, &["object"]) {
        attribute(tag, "data")
    } else if is_any(name, &["param"]) && attribute(tag, "name").is_some_and(|name| is_any(name, &["movie"])) {
        attribute(tag, "value")
    } else {
        None
    }?;
    let is_tiny = |side| attribute(tag, side).is_some_and(|size| matches!(size.trim_end_matches("px"), "0" | "1"));
    let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
    let is_hidden = is_tiny("width") || is_tiny("height") || style.contains("display:none");
    let scheme = address.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| !scheme.contains(['/', '?']));
    (!is_hidden && scheme.is_none_or(|scheme| is_any(scheme, &["http", "https"]))).then_some(address)
}

/// A link to a player, under the title that its tag gives it, or else its address.
pub(super) fn link(address: &str, tag: &str) -> String {
    let text = attribute(tag, "title").unwrap_or(address.trim_start_matches("//"));
    format!(" <a href=\"{}\">{}</a> ", address.replace('"', "&quot;"), text.replace('<', "&lt;"))
}
