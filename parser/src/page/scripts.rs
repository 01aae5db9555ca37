//! Whether a browser would show more of a page than its HTML holds.

use dom_query::Document;

/// Where a page shows something until a script has drawn its content, or in place of that.
const PLACEHOLDERS: &str = "main noscript, #app:empty, #root:empty, main :is(ul, ol, dl, tbody)[id]:empty, \
     main :is([class*=loading], [class*=skeleton], [class*=spinner], [aria-busy=true]):not(img)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scripts {
    None,
    Some,
    /// A part of the page stands empty for one.
    Awaited,
}

impl Scripts {
    pub(super) fn of(document: &Document) -> Scripts {
        if !document.select("script:not([type*=json])").exists() {
            Scripts::None
        } else if document.select(PLACEHOLDERS).exists() {
            Scripts::Awaited
        } else {
            Scripts::Some
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_counts_only_beside_a_script() {
        for (html, scripts) in [
            ("<div id=app></div><script type=application/ld+json>{}</script>", Scripts::None),
            ("<main><p>Hello</main><script src=counter.js></script>", Scripts::Some),
            ("<div id=app></div><script src=app.js></script>", Scripts::Awaited),
            ("<main><ul><li class=is-loading>Wait</ul></main><script src=list.js></script>", Scripts::Awaited),
        ] {
            assert_eq!(Scripts::of(&Document::from(html)), scripts, "{html}");
        }
    }
}
