//! The names of HTML's elements.

use super::token::is_any;

/// Those that posts are written with. Names that feeds have too, such as `title`, `link` and `source`, are left out.
const IN_POSTS: &str = "a abbr acronym address article aside audio b big blockquote br caption center cite code dd del \
    div dl dt em embed figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark object ol p picture \
    pre q rp rt ruby s script section small span strike strong style sub sup table tbody td th thead tr tt u ul video wbr";

const VOID: &[&str] =
    &["br", "img", "hr", "input", "meta", "link", "wbr", "area", "base", "col", "embed", "param", "source", "track"];

/// Whether this names an element of HTML that can be found in a post.
pub(crate) fn is_element(name: &str) -> bool {
    IN_POSTS.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether this names an element that has no end tag.
pub(crate) fn is_void(name: &str) -> bool {
    is_any(name, VOID)
}
