//! Text that an HTML parser or the sanitizer would lose, put where they keep it.

use std::borrow::Cow;

use super::token::{Token, is_any, tokens};

/// `html` with stray CDATA markers removed, a `<!` that opens nothing escaped, and each drawing reduced to its words.
pub(super) fn mend(html: &str) -> Cow<'_, str> {
    if !html.contains("<!") && !html.contains("<svg") {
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
    let mut in_drawing = false;
    for (token, source) in tokens(html) {
        match token {
            Token::Start(name) if is_any(name, &["svg"]) => in_drawing = !source.ends_with("/>"),
            Token::End(name) if is_any(name, &["svg"]) => in_drawing = false,
            Token::Start(_) | Token::End(_) | Token::Hidden if in_drawing => mended.push(' '),
            Token::Hidden if opens_nothing(source) => mended.extend(["&lt;", &source[1..]]),
            _ => mended.push_str(source),
        }
    }
    Cow::Owned(mended)
}

fn opens_nothing(source: &str) -> bool {
    source.strip_prefix("<!").is_some_and(|rest| {
        let is_declaration = rest.starts_with(|first: char| first == '[' || first.is_ascii_alphabetic());
        !(rest.starts_with("--") || is_declaration && rest.ends_with('>'))
    })
}
