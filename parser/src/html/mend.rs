//! Text that an HTML parser or the sanitizer would lose, put where they keep it.

use std::borrow::Cow;

use super::token::{Token, is_any, tokens};

/// `html` with stray CDATA markers and `noscript` tags removed, a `<!` that opens nothing escaped, and each drawing
/// reduced to its words.
pub(super) fn mend(html: &str) -> Cow<'_, str> {
    if !["<!", "<svg", "<noscript"].iter().any(|start| html.contains(start)) {
        return Cow::Borrowed(html);
    }
    let unwrapped;
    let html = if html.contains("<![CDATA[") {
        unwrapped = html.replace("<![CDATA[", "").replace("]]>", "");
        &unwrapped
    } else {
        html
    };
    let mut mended = String::with_capacity(html.len());
    let (mut in_drawing, mut in_title) = (false, false);
    for (token, source) in tokens(html) {
        match token {
            Token::Start(name) if is_any(name, &["svg"]) => in_drawing = !source.ends_with("/>"),
            Token::End(name) if is_any(name, &["svg"]) => in_drawing = false,
            Token::Raw if in_drawing && in_title => mended.push_str(&source.replace('<', "&lt;")),
            _ if in_drawing && token != Token::Text => mended.push(' '),
            Token::Start(name) | Token::End(name) if is_any(name, &["noscript"]) => mended.push(' '),
            Token::Hidden if opens_nothing(source) => mended.extend(["&lt;", &source[1..]]),
            _ => mended.push_str(source),
        }
        in_title = matches!(token, Token::Start(name) if is_any(name, &["title"]));
    }
    Cow::Owned(mended)
}

fn opens_nothing(source: &str) -> bool {
    source.strip_prefix("<!").is_some_and(|rest| {
        let is_declaration = rest.starts_with(|first: char| first == '[' || first.is_ascii_alphabetic());
        !(rest.starts_with("--") || is_declaration && rest.ends_with('>'))
    })
}
