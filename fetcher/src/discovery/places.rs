//! Where sites keep the feeds that they do not link, and how to tell a feed of comments.

use url::Url;

const FEED_NAMES: [&str; 9] =
    ["feed", "feed/", "rss.xml", "atom.xml", "feed.xml", "index.xml", "index.rdf", "rss", "feed.json"];

/// The conventional addresses of a feed: beside the page, then at the root.
pub(super) fn feed_paths(page: &Url, is_page: bool) -> Vec<Url> {
    let mut folder = page.clone();
    if is_page && page.path().rsplit('/').next().is_some_and(|name| !name.is_empty() && !name.contains('.')) {
        folder.set_path(&format!("{}/", page.path()));
    }
    let beside = FEED_NAMES.iter().map(|name| folder.join(name));
    beside.chain(FEED_NAMES.iter().map(|name| page.join(&format!("/{name}")))).flatten().collect()
}

/// Whether an address is in the folder of a page, which is not the site's root.
pub(super) fn is_within(url: &Url, page: &Url) -> bool {
    let folder = match page.path().rsplit_once('/') {
        Some((folder, file)) if file.is_empty() || file.contains('.') => folder,
        _ => page.path(),
    };
    let rest = url.path().strip_prefix(folder).filter(|_| !folder.is_empty() && url.host() == page.host());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
}

/// Whether a feed's address or one of its titles marks it as the comments on a site, and not its articles.
pub(super) fn is_comments<'a>(url: &Url, titles: impl IntoIterator<Item = &'a str>) -> bool {
    let address = url[url::Position::BeforePath..].to_ascii_lowercase();
    let names_comments = |title: &str| {
        let title = title.to_lowercase();
        ["comments for ", "comments on", "recent comments", "コメント:"].iter().any(|start| title.starts_with(start))
            || ["comments feed", "comments rss", "コメントフィード", "へのコメント"].iter().any(|it| title.contains(it))
            || title == "comments"
    };
    address.split(|character: char| !character.is_ascii_alphanumeric()).any(|word| word == "comments")
        || titles.into_iter().any(names_comments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_without_an_extension_is_a_folder() {
        for page in ["/news", "/news/", "/news/index.html?page=2"] {
            let paths = feed_paths(&format!("https://example.com{page}").parse().unwrap(), true);
            assert_eq!(paths[0].as_str(), "https://example.com/news/feed");
            assert_eq!(paths[FEED_NAMES.len()].as_str(), "https://example.com/feed");
        }
    }

    #[test]
    fn comments_are_known_by_address_or_title() {
        let is = |path: &str, title| is_comments(&format!("https://example.com{path}").parse().unwrap(), [title]);
        assert!(is("/comments/feed/", "") && is("/?feed=comments-rss2", "") && is("/b.xml", "Blog » Comments Feed"));
        assert!(!is("/commentary/feed", "Public comments and hearings"));
    }
}
