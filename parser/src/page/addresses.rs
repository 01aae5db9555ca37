//! Where an element leads: by its `href`, or by an address that a script opens when it is clicked.

use std::borrow::Cow;
use std::sync::LazyLock;

use dom_query::{Document, NodeRef};
use encoding_rs::Encoding;
use regex::Regex;
use url::Url;

use crate::link;

/// The elements that sites make clickable as a whole.
const CLICKABLE: [&str; 11] = ["a", "article", "button", "dd", "div", "dl", "li", "p", "span", "td", "tr"];

/// A quoted address that a script goes to or opens. One that the script puts together is not matched.
static SCRIPTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          (?: location (?:\.href)? \s* = | (?:location\.(?:assign|replace) | window\.open) \s* \( )
          \s* ['"] ([^'"\s]+) ['"] \s* (?: [,;)] | $ )
        | \w \( \s* ['"] ( (?:https?:|\.{0,2})/[^'"\s]+ | [^'"\s]+\.(?:html?|php|aspx?|pdf) ) ['"] \s* [,)]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Makes the links of one page absolute.
pub(super) struct Resolver {
    base: Url,
    /// The page's, in which browsers write a link's query.
    encoding: &'static Encoding,
}

impl Resolver {
    pub(super) fn new(document: &Document, url: &Url, encoding: &'static Encoding) -> Resolver {
        let href = document.select_single("base[href]").attr("href");
        Resolver { base: href.and_then(|href| link::web(&href, Some(url))).unwrap_or_else(|| url.clone()), encoding }
    }

    pub(super) fn resolve(&self, address: &str) -> Option<Url> {
        let address = Some(address.trim()).filter(|address| !matches!(*address, "" | "#" | "#!"))?;
        let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| self.encoding.encode(query).0;
        Url::options()
            .base_url(Some(&self.base))
            .encoding_override(Some(encode))
            .parse(address)
            .ok()
            .filter(link::is_web)
    }

    /// Where a click on the element leads, if that is on the web.
    pub(super) fn target(&self, node: &NodeRef<'_>, name: &str) -> Option<Url> {
        if !CLICKABLE.contains(&name) {
            return None;
        }
        let href = node.attr("href").filter(|_| name == "a");
        let scripted =
            |script: &str| self.resolve(SCRIPTED.captures(script)?.iter().skip(1).flatten().next()?.as_str());
        (href.as_deref().and_then(|href| self.resolve(href).or_else(|| scripted(href))))
            .or_else(|| scripted(&node.attr("onclick")?))
            .or_else(|| self.resolve(&node.attr("data-href")?))
    }
}
