//! From bytes to text, when the byte order mark, the header, the declaration and the bytes may disagree.

use std::borrow::Cow;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use memchr::memmem;
use regex::bytes::Regex;

use crate::entity;
use crate::warnings::Warnings;

/// How far into a document its declaration or `meta` element is looked for.
const PRESCAN_BYTES: usize = 4096;
/// How much is shown to the detector, from the first byte that is not ASCII.
const DETECTED_BYTES: usize = 256 << 10;
const DAMAGED: &str = "bytes that are not valid in the document's encoding were replaced";

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:<\?xml\s[^>]*?encoding|<meta\s[^>]*?charset)\s*=\s*["']?\s*([\w.:-]+)"#)
        .expect("the pattern is valid")
});

/// The text of a document, without its byte order mark.
///
/// A mark decides. Otherwise the first of these that fits the bytes does: UTF-8, the header, the declaration, a guess.
pub(crate) fn decode<'a>(bytes: &'a [u8], content_type: Option<&str>, warnings: &mut Warnings) -> Cow<'a, str> {
    if let Some(text) = decode_wide(bytes, warnings) {
        return text;
    }
    let unmarked = bytes.strip_prefix(b"\xef\xbb\xbf");
    let bytes = unmarked.unwrap_or(bytes);
    let utf8 = Encoding::utf8_valid_up_to(bytes) == bytes.len();
    if bytes.is_ascii() {
        let shifted = memchr::memchr(0x1b, bytes).is_some()
            && [b"\x1b$B", b"\x1b$@"].iter().any(|shift| memmem::find(bytes, *shift).is_some());
        return decode_as(if shifted { ISO_2022_JP } else { UTF_8 }, bytes, warnings);
    }
    let labels = match unmarked {
        Some(_) => vec![UTF_8],
        None => labels(bytes, content_type),
    };
    // Text in another encoding is hardly ever valid UTF-8 by chance.
    let encoding = if utf8 { UTF_8 } else { choose(bytes, &labels) };
    let named = labels.iter().find(|label| **label != encoding).copied();
    if let Some(named) = named.or((labels.is_empty() && !utf8).then_some(UTF_8)) {
        warnings.add_line("encoding", || {
            format!(
                "the document was read as {}, although it should be {} by its labels",
                encoding.name(),
                named.name()
            )
        });
    }
    restore_punctuation(decode_as(encoding, bytes, warnings), warnings)
}

/// The encoding in which a browser writes the queries of a page's links: the one that [`decode`] reads it in.
pub(crate) fn of_links(bytes: &[u8], content_type: Option<&str>) -> &'static Encoding {
    let is_unicode = Encoding::for_bom(bytes).is_some() || Encoding::utf8_valid_up_to(bytes) == bytes.len();
    if is_unicode { UTF_8 } else { choose(bytes, &labels(bytes, content_type)).output_encoding() }
}

/// Windows text that a publisher converted as Latin-1 has control characters for its quotes and dashes.
fn restore_punctuation<'a>(text: Cow<'a, str>, warnings: &mut Warnings) -> Cow<'a, str> {
    let bytes = text.as_bytes();
    if !memchr::memchr_iter(0xc2, bytes).any(|at| matches!(bytes.get(at + 1), Some(0x80..0xa0))) {
        return text;
    }
    warnings.add("control characters that stand for Windows punctuation were replaced by it");
    let restore = |character| match u8::try_from(character) {
        Ok(byte @ 0x80..0xa0) => entity::windows(byte),
        _ => Some(character),
    };
    text.chars().filter_map(restore).collect()
}

fn decode_as<'a>(encoding: &'static Encoding, bytes: &'a [u8], warnings: &mut Warnings) -> Cow<'a, str> {
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    if damaged {
        warnings.add(DAMAGED);
    }
    text
}

/// UTF-16 and UTF-32, known by their mark or by the zero bytes of their first characters.
fn decode_wide<'a>(bytes: &'a [u8], warnings: &mut Warnings) -> Option<Cow<'a, str>> {
    Some(match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => decode_utf32(rest, u32::from_le_bytes, warnings),
        [0, 0, 0xfe, 0xff, rest @ ..] => decode_utf32(rest, u32::from_be_bytes, warnings),
        [0xff, 0xfe, rest @ ..] => decode_as(UTF_16LE, rest, warnings),
        [0xfe, 0xff, rest @ ..] => decode_as(UTF_16BE, rest, warnings),
        [1..=0x7f, 0, 0, 0, _, _, _, 0, ..] => decode_utf32(bytes, u32::from_le_bytes, warnings),
        [0, 0, 0, 1..=0x7f, 0, ..] => decode_utf32(bytes, u32::from_be_bytes, warnings),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => decode_as(UTF_16LE, bytes, warnings),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => decode_as(UTF_16BE, bytes, warnings),
        _ => return None,
    })
}

fn decode_utf32(bytes: &[u8], number: fn([u8; 4]) -> u32, warnings: &mut Warnings) -> Cow<'static, str> {
    let character = |unit: &[u8; 4]| {
        char::from_u32(number(*unit)).unwrap_or_else(|| {
            warnings.add(DAMAGED);
            char::REPLACEMENT_CHARACTER
        })
    };
    bytes.as_chunks().0.iter().map(character).collect()
}

/// The encodings that the header and the document name, in that order.
fn labels(bytes: &[u8], content_type: Option<&str>) -> Vec<&'static Encoding> {
    let header = content_type.into_iter().flat_map(|header| header.split(';')).find_map(|parameter| {
        let (name, value) = parameter.split_once('=')?;
        name.trim().eq_ignore_ascii_case("charset").then(|| value.trim().trim_matches(['"', '\'']).as_bytes())
    });
    let declared = DECLARATION.captures(&bytes[..bytes.len().min(PRESCAN_BYTES)]).and_then(|found| found.get(1));
    header.into_iter().chain(declared.map(|label| label.as_bytes())).filter_map(named).collect()
}

/// The encoding that a label names, if a document whose markup is ASCII can be in it.
fn named(label: &[u8]) -> Option<&'static Encoding> {
    let label = String::from_utf8_lossy(label).to_ascii_lowercase();
    let standard = match label.replace('_', "-").as_str() {
        "cp932" | "shiftjis" | "windows-932" | "x-ms-cp932" => "shift_jis",
        "eucjp" | "eucjp-win" | "eucjp-ms" | "cp51932" => "euc-jp",
        "cp936" | "ms936" | "windows-936" | "euc-cn" => "gbk",
        "cp949" | "ms949" | "uhc" | "euckr" => "euc-kr",
        "cp950" | "ms950" | "big-5" => "big5",
        "cp874" => "windows-874",
        "latin-1" => "latin1",
        "maccyrillic" | "mac-cyrillic" => "x-mac-cyrillic",
        "macroman" | "mac-roman" => "macintosh",
        "win-1251" | "win1251" | "cp-1251" => "windows-1251",
        _ => &label,
    };
    let encoding = Encoding::for_label(standard.as_bytes())
        .or_else(|| Encoding::for_label(standard.replace('_', "-").as_bytes()))?;
    (![UTF_16LE, UTF_16BE, ISO_2022_JP, REPLACEMENT, X_USER_DEFINED].contains(&encoding)).then_some(encoding)
}

/// The encoding of bytes that are not valid UTF-8.
fn choose(bytes: &[u8], labels: &[&'static Encoding]) -> &'static Encoding {
    let mut fitting = labels.iter().copied().filter(|label| fits(label, bytes));
    match (fitting.next(), fitting.next()) {
        // Servers add Latin-1 unasked, and a single-byte encoding fits nearly any bytes.
        (Some(header), Some(declared)) if header != declared => {
            if header == WINDOWS_1252 || guess(bytes) == declared {
                declared
            } else {
                header
            }
        }
        (Some(label), _) => label,
        _ if fits(UTF_8, bytes) => UTF_8,
        _ => guess(bytes),
    }
}

/// Whether the bytes are text in this encoding, but for a little damage such as a character cut in two.
fn fits(encoding: &'static Encoding, bytes: &[u8]) -> bool {
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    let bad = if damaged { text.matches(char::REPLACEMENT_CHARACTER).count() } else { return true };
    let good = text.chars().filter(|character| !character.is_ascii()).count() - bad;
    good >= bad * if encoding == UTF_8 { 2 } else { 50 }
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let rest = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(16)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(DETECTED_BYTES)], rest.len() <= DETECTED_BYTES);
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_JP, GBK, SHIFT_JIS, WINDOWS_1251};

    use super::*;

    const JAPANESE: &str = "新しい製品の発売についてのお知らせです";

    fn read(bytes: &[u8], content_type: Option<&str>) -> (String, usize) {
        let mut warnings = Warnings::default();
        (decode(bytes, content_type, &mut warnings).into_owned(), warnings.into_lines().len())
    }

    fn declared(label: &str, text: &str) -> String {
        format!("<?xml version='1.0' encoding='{label}'?><a>{text}</a>")
    }

    #[test]
    fn a_declaration_that_fits_is_followed() {
        for (encoding, label, text) in [
            (SHIFT_JIS, "Shift_JIS", "①表示 ㈱"),
            (SHIFT_JIS, "CP932", "①"),
            (EUC_JP, "euc-jp", JAPANESE),
            (ISO_2022_JP, "iso-2022-jp", JAPANESE),
            (GBK, "gb2312", "新闻"),
            (WINDOWS_1251, "windows-1251", "Вести"),
        ] {
            let document = declared(label, text);
            assert_eq!(read(&encoding.encode(&document).0, None), (document.clone(), 0));
        }
    }

    #[test]
    fn the_bytes_overrule_wrong_labels_with_a_warning() {
        for (encoding, label, header) in [
            (UTF_8, "Shift_JIS", "text/xml; charset=iso-8859-1"),
            (SHIFT_JIS, "utf-8", "text/xml; charset=\"UTF-8\""),
            (EUC_JP, "euc-jp", "text/xml; charset=iso-8859-1"),
            (SHIFT_JIS, "euc-jp", "text/xml"),
        ] {
            let document = declared(label, JAPANESE);
            assert_eq!(read(&encoding.encode(&document).0, Some(header)), (document.clone(), 1));
        }
    }

    #[test]
    fn a_meta_element_names_the_encoding() {
        let page = "<meta http-equiv=Content-Type content='text/html; charset=windows-1251'>Да";
        assert_eq!(read(&WINDOWS_1251.encode(page).0, None), (page.to_owned(), 0));
    }

    #[test]
    fn wide_encodings_are_read_with_and_without_a_mark() {
        for text in ["<a>é𠮷</a>", "\u{feff}<a>é𠮷</a>"] {
            let forms: [Vec<u8>; 4] = [
                text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
                text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
            ];
            for bytes in forms {
                assert_eq!(read(&bytes, None).0, "<a>é𠮷</a>");
            }
        }
    }

    #[test]
    fn windows_punctuation_is_restored() {
        assert_eq!(read("it\u{92}s £5".as_bytes(), None), ("it’s £5".to_owned(), 1));
    }

    #[test]
    fn one_cut_character_does_not_change_the_encoding() {
        let bytes = [JAPANESE.as_bytes(), b"\xe3\x81..."].concat();
        assert_eq!(read(&bytes, None).0, format!("{JAPANESE}\u{fffd}..."));
    }
}
