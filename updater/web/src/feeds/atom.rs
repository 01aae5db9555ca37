//! A feed as Atom (RFC 4287), paged as in RFC 5005.

use shinchaku_records::Entry;
use shinchaku_service::FeedPage;
use shinchaku_shared::time::Time;

use super::{entry_id, older};

pub(super) fn write(page: &FeedPage) -> String {
    let FeedPage { feed, entries, names, .. } = page;
    let changed = entries.iter().map(|entry| entry.first_seen).fold(feed.created, Time::max);
    let mut xml = head(&format!("urn:shinchaku:feed:{}:{}", feed.id, feed.created.0), &feed.title, changed);
    xml += &link("self", &feed.atom, "");
    xml.extend(older(page, &feed.atom).map(|address| link("next", &address, "")));
    for entry in entries {
        write_entry(&mut xml, entry, &entry_id(entry), names.get(&entry.source).map_or("", String::as_str), "");
    }
    xml + "</feed>\n"
}

/// The start of a feed, up to its links and entries.
pub(crate) fn head(id: &str, title: &str, changed: Time) -> String {
    let mut xml =
        String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<feed xmlns=\"http://www.w3.org/2005/Atom\">\n");
    xml += &element("id", id);
    xml += &element("title", title);
    xml += &element("updated", &changed.to_string());
    xml + &element("generator", shinchaku_shared::PRODUCT)
}

/// `more` is XML that goes into the entry as it is.
pub(crate) fn write_entry(xml: &mut String, entry: &Entry, id: &str, source: &str, more: &str) {
    let html = |name: &str, html: &str| format!("<{name} type=\"html\">{}</{name}>\n", escaped(html));
    *xml += "<entry>\n";
    *xml += &element("id", id);
    *xml += more;
    *xml += &element("title", entry.title.as_deref().or(entry.link.as_deref()).unwrap_or_default());
    *xml += &element("updated", &entry.updated.or(entry.published).unwrap_or(entry.first_seen).to_string());
    xml.extend(entry.published.map(|time| element("published", &time.to_string())));
    xml.extend(entry.link.iter().map(|address| link("alternate", address, "")));
    // Atom wants an author for every entry.
    for name in entry.authors.iter().map(String::as_str).chain(entry.authors.is_empty().then_some(source)) {
        *xml += &format!("<author><name>{}</name></author>\n", escaped(name));
    }
    xml.extend(entry.categories.iter().map(|category| format!("<category term=\"{}\"/>\n", escaped(category))));
    for enclosure in &entry.enclosures {
        let media_type = enclosure.media_type.iter().map(|media_type| format!(" type=\"{}\"", escaped(media_type)));
        let length = enclosure.length.map(|length| format!(" length=\"{length}\""));
        *xml += &link("enclosure", &enclosure.url, &media_type.chain(length).collect::<String>());
    }
    xml.extend(entry.summary.iter().map(|summary| html("summary", summary)));
    // It also wants content where there is no link.
    let stand_in = entry.link.is_none().then(|| entry.summary.as_deref().unwrap_or_default());
    xml.extend(entry.full_content().or(stand_in).map(|content| html("content", content)));
    *xml += "</entry>\n";
}

fn element(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>\n", escaped(text))
}

fn link(relation: &str, address: &str, attributes: &str) -> String {
    format!("<link rel=\"{relation}\" href=\"{}\"{attributes}/>\n", escaped(address))
}

/// XML cannot hold most control characters, not even as references.
pub(crate) fn escaped(text: &str) -> String {
    let is_forbidden =
        |letter: char| matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}")).into_owned()
}
