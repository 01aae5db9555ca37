//! HTML that is safe to show anywhere.

use std::cell::RefCell;

use ammonia::{Builder, UrlRelative};
use url::Url;

use super::flatten;
use super::mend::mend;
use crate::link;

/// The elements of MathML that lay out a formula. None of them keeps an attribute of its own.
const FORMULAS: &str = "math mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt \
    mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics";

thread_local! {
    static POLICY: RefCell<Builder<'static>> = RefCell::new(policy());
}

fn policy() -> Builder<'static> {
    let mut policy = Builder::default();
    policy
        .add_tags(["audio", "video", "picture", "source", "track", "section", "tfoot", "address"])
        .add_tags(FORMULAS.split(' '))
        .add_clean_content_tags(["annotation", "title", "iframe", "noembed", "noframes"])
        .add_generic_attributes(["dir"])
        .add_tag_attributes("audio", ["src", "controls"])
        .add_tag_attributes("video", ["src", "controls", "poster", "width", "height"])
        .add_tag_attributes("source", ["src", "srcset", "sizes", "type", "media"])
        .add_tag_attributes("track", ["src", "kind", "srclang", "label"])
        .add_tag_attributes("img", ["srcset", "sizes"])
        .add_tag_attributes("time", ["datetime"]);
    policy
}

/// `html` without scripts, handlers and styles, at most `max_nesting` deep, and with links made absolute.
///
/// Without a `base`, relative links are removed.
pub(crate) fn sanitize(html: &str, base: Option<&Url>, max_nesting: usize) -> String {
    let is_special = |byte: u8| matches!(byte, b'<' | b'>' | b'&' | b'\r' | 0);
    if !html.bytes().any(is_special) {
        return html.trim().to_owned();
    }
    let cleaned = POLICY.with_borrow_mut(|policy| {
        let base = base.filter(|base| link::is_web(base));
        if policy.url_relative_base() != base || policy.is_url_relative_pass_through() {
            policy.url_relative(base.cloned().map_or(UrlRelative::Deny, UrlRelative::RewriteWithBase));
        }
        policy.clean(&flatten(&mend(html.trim()), max_nesting)).to_string()
    });
    if cleaned.trim().len() == cleaned.len() { cleaned } else { cleaned.trim().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(html: &str, base: &str) -> String {
        sanitize(html, Url::parse(base).ok().as_ref(), 8)
    }

    #[test]
    fn media_is_kept_with_absolute_links() {
        assert_eq!(
            clean("<video src=v.mp4 poster=/p.png onplay=x()></video><img srcset='a.png 2x'>", "https://a.example/n/"),
            "<video src=\"https://a.example/n/v.mp4\" poster=\"https://a.example/p.png\"></video>\
             <img srcset=\"https://a.example/n/a.png 2x\">"
        );
    }

    #[test]
    fn words_in_formulas_drawings_and_odd_markup_are_kept() {
        for (written, kept) in [
            ("<math><mi href='javascript:x'>a</mi></math>", "<math><mi>a</mi></math>"),
            ("<svg><style>a{}</style><title>Map</title><path d=''/></svg>", "Map"),
            ("<![CDATA[<b>twice</b> wrapped]]>", "<b>twice</b> wrapped"),
            ("<noscript><img alt=A></noscript>", "<img alt=\"A\">"),
            ("wow <!! yes<!-- no -->", "wow &lt;!! yes"),
        ] {
            assert_eq!(clean(written, ""), kept);
        }
    }

    #[test]
    fn a_relative_link_needs_a_base_on_the_web() {
        for base in ["", "javascript://a/"] {
            assert_eq!(clean("<img src='%0Aalert(1)'>", base), "<img>");
        }
    }

    #[test]
    fn text_below_the_depth_limit_is_kept() {
        let cleaned = clean(&format!("{}deep", "<div>".repeat(1000)), "");
        assert_eq!((cleaned.matches("<div>").count(), cleaned.contains("deep")), (8, true));
    }
}
