//! The vocabularies that feeds and sitemaps mix.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Namespace {
    /// That of the root element, whatever it is called, and RSS's.
    Own,
    Atom,
    DublinCore,
    Content,
    Media,
    Itunes,
    Syndication,
    News,
    Other,
}

use Namespace::*;

/// How each one's address starts, after the scheme, and its usual prefix.
const KNOWN: &[(Namespace, &str, &str)] = &[
    (Atom, "www.w3.org/2005/atom", "atom"),
    (Atom, "purl.org/atom/ns", "a10"),
    (DublinCore, "purl.org/dc/elements", "dc"),
    (DublinCore, "purl.org/dc/terms", "dcterms"),
    (Content, "purl.org/rss/1.0/modules/content", "content"),
    (Syndication, "purl.org/rss/1.0/modules/syndication", "sy"),
    (Other, "purl.org/rss/1.0/modules", ""),
    (Own, "purl.org/rss/1.0", "rss"),
    (Own, "backend.userland.com/rss", "rss"),
    (Own, "my.netscape.com/rdf/simple", "rss"),
    (Media, "search.yahoo.com/mrss", "media"),
    (Itunes, "www.itunes.com/dtds/podcast", "itunes"),
    (News, "www.google.com/schemas/sitemap-news", "news"),
    (Own, "www.sitemaps.org/schemas/sitemap/", ""),
];

impl Namespace {
    /// The vocabulary at `address`. Addresses are often misspelt, so an unknown one is judged by its prefix.
    pub(super) fn declared(prefix: &str, address: &str) -> Namespace {
        let address = address.trim().to_ascii_lowercase();
        let place = address.split_once("://").map_or("", |(_, place)| place);
        match KNOWN.iter().find(|(_, start, _)| place.starts_with(start)) {
            Some((namespace, ..)) => *namespace,
            None if prefix.is_empty() && !address.is_empty() => Other,
            None => Namespace::usual(prefix),
        }
    }

    /// What a prefix means when nothing declares it.
    pub(super) fn usual(prefix: &str) -> Namespace {
        match KNOWN.iter().find(|(.., usual)| usual.eq_ignore_ascii_case(prefix)) {
            _ if prefix.is_empty() => Own,
            Some((namespace, ..)) => *namespace,
            None => Other,
        }
    }
}
