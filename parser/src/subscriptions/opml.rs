//! OPML 1 and 2.

use shinchaku_shared::outcome::Failure;

use super::{List, MAX_TAGS, shortened};
use crate::item::line;
use crate::xml::{Element, Reader, Tag};

pub(super) fn read<'a>(reader: &mut Reader<'a>, root: &Element<'a>, list: &mut List) -> Result<(), Failure> {
    let mut folders: Vec<(Element<'a>, String)> = Vec::new();
    while let Some(outline) = reader.descendant(root)? {
        if !outline.tag.is("outline") {
            continue;
        }
        while folders.pop_if(|(folder, _)| !reader.is_open(folder)).is_some() {}
        let tag = outline.tag;
        let name = ["title", "text"].into_iter().find_map(|key| line(&reader.attribute(&tag, key)?));
        let kind = reader.attribute(&tag, "type").unwrap_or_default().to_ascii_lowercase();
        let is_feed = matches!(kind.as_str(), "rss" | "atom" | "feed");
        let other_address = reader.attribute(&tag, "url");
        let Some(address) = reader.attribute(&tag, "xmlUrl").or(other_address.clone().filter(|_| is_feed)) else {
            match other_address.or_else(|| reader.attribute(&tag, "htmlUrl")) {
                Some(page) if tag.self_closed => {
                    list.reject(&page, "the outline has no xmlUrl; `shinchaku add` can look for a feed at this address")
                }
                None if tag.self_closed && is_feed => {
                    list.reject(&name.unwrap_or_default(), "the outline has no xmlUrl")
                }
                _ => folders.extend(name.map(|name| (outline, shortened(&name)))),
            }
            continue;
        };
        let Some(subscription) = list.add(&address) else { continue };
        subscription.name = subscription.name.take().or(name);
        subscription.options = subscription.options.take().or(reader.attribute(&tag, "shinchaku:options"));
        subscription.add_tags(folders.iter().map(|(_, name)| name.clone()).chain(categories(reader, &tag)));
    }
    if reader.finish(false).is_err() {
        list.reject("the end of the file", "the file is cut off, so subscriptions may be missing from it");
    }
    Ok(())
}

/// `category` is a list with commas, whose members are words, or paths that start with a slash.
fn categories<'a>(reader: &mut Reader<'a>, tag: &Tag<'a>) -> Vec<String> {
    let written = reader.attribute(tag, "category").unwrap_or_default();
    let parts = |member: &str| match member.trim().strip_prefix('/') {
        Some(path) => path.split('/').filter_map(line).collect(),
        None => Vec::from_iter(line(member)),
    };
    written.split(',').flat_map(parts).take(MAX_TAGS).collect()
}
