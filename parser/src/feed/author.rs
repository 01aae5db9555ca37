//! People, who are written as names, as mail addresses, or as both.

use shinchaku_shared::outcome::Failure;

use crate::html;
use crate::item::Draft;
use crate::xml::{Content, Element, Reader, Token};

/// A feed's author is copied into each of its items, so text longer than any name is not.
const MAX_INHERITED_BYTES: usize = 256;

/// Gives an item that names no author the feed's.
pub(super) fn inherit(draft: &mut Draft, feed_author: Option<&String>) {
    if draft.authors.is_empty() {
        draft.authors.extend(feed_author.filter(|name| name.len() <= MAX_INHERITED_BYTES).cloned());
    }
}

/// The name in an author element of any dialect; failing that, the mail address.
pub(super) fn read<'a>(reader: &mut Reader<'a>, element: &Element<'a>) -> Result<String, Failure> {
    let content = reader.content(element)?;
    let part = content.part("name").or_else(|| content.part("email"));
    let text = match part {
        Some(part) => reader.text_of(part),
        None if has_address_only(content) => return Ok(String::new()),
        None => reader.text_of(content),
    };
    Ok(name(&html::guess_text(&text)).to_owned())
}

fn has_address_only(content: Content<'_>) -> bool {
    content.has_tags
        && content.tokens().any(|token| matches!(token, Token::Start(tag) if tag.is("uri") || tag.is("url")))
}

/// The name in `a@example.com (Name)`, `Name <a@example.com>` and the like.
fn name(text: &str) -> &str {
    let text = text.trim();
    let in_address = |character: char| character.is_ascii_alphanumeric() || "._%+-:".contains(character);
    let Some((before, after)) = text.split_once('@') else { return text };
    let (left, right) = (before.trim_end_matches(in_address), after.trim_start_matches(in_address));
    if left.len() == before.len() || !after[..after.len() - right.len()].contains('.') || left.ends_with('@') {
        return text;
    }
    let left = left.trim_end_matches(['(', '<', '[', '（', ' ', '-', ',']).trim().trim_matches('"');
    let right = right.trim_start_matches([')', '>', ']', '）', ' ', '-', ',']).trim();
    let bracketed = right.strip_prefix(['(', '（']).and_then(|rest| rest.strip_suffix([')', '）']));
    let address = text[before.trim_end_matches(in_address).len()..].split(|c| c != '@' && !in_address(c)).next();
    [left, bracketed.unwrap_or(right).trim(), address.unwrap_or(text).trim_start_matches("mailto:")]
        .into_iter()
        .find(|name| !name.is_empty())
        .unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_taken_from_beside_a_mail_address() {
        for (written, meant) in [
            ("desk@example.com (News (night) desk)", "News (night) desk"),
            ("\"News desk\" <desk@example.com>", "News desk"),
            ("News desk (desk@example.com)", "News desk"),
            ("desk@example.com（編集部）", "編集部"),
            ("mailto:desk@example.com ()", "desk@example.com"),
            ("News desk (@desk)", "News desk (@desk)"),
            ("@desk@social.example", "@desk@social.example"),
        ] {
            assert_eq!(name(written), meant);
        }
    }
}
