//! robots.txt, as in RFC 9309.

use std::cmp::Reverse;
use std::time::Duration;

use memchr::memmem;
use url::{Position, Url};

/// How much of a file [`Rules::parse`] reads.
const DEFAULT_LIMIT: usize = 512 << 10;

/// The rules of one robots.txt for one crawler.
#[derive(Debug, Default)]
pub struct Rules {
    /// In the order of precedence: longest first, and `Allow` before `Disallow`.
    rules: Vec<Rule>,
    crawl_delay: Option<Duration>,
    sitemaps: Vec<String>,
}

#[derive(Debug)]
struct Rule {
    allow: bool,
    /// In the form that [`canonical`] gives, where `*` and a final `$` are special.
    pattern: Vec<u8>,
    text: String,
    line: u32,
}

/// Whether a URL may be fetched, and by which line.
#[derive(Debug, PartialEq)]
pub struct Answer<'a> {
    pub allowed: bool,
    /// Such as `Disallow: /private/`; `None` when no rule matches.
    pub rule: Option<&'a str>,
    /// From 1.
    pub line: Option<u32>,
}

/// Whom a group addresses.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum AgentMatch {
    Others,
    Everyone,
    Us,
}

impl Rules {
    /// Reads the first 512 KiB, for the crawler whose product token starts `agent`.
    pub fn parse(bytes: &[u8], agent: &str) -> Rules {
        Rules::parse_up_to(bytes, agent, DEFAULT_LIMIT)
    }

    /// Reads the lines that end within the first `limit` bytes: half a rule would say something else.
    pub fn parse_up_to(mut bytes: &[u8], agent: &str, limit: usize) -> Rules {
        if bytes.len() > limit {
            bytes = &bytes[..memchr::memrchr2(b'\n', b'\r', &bytes[..=limit]).unwrap_or(0)];
        }
        let transcoded = encoding_rs::Encoding::for_bom(bytes)
            .filter(|(encoding, _)| *encoding != encoding_rs::UTF_8)
            .map(|(encoding, _)| encoding.decode(bytes).0);
        let bytes = transcoded.as_deref().map_or(bytes, str::as_bytes);

        let mut found = Rules::default();
        let (mut group, mut closest, mut in_heading) = (AgentMatch::Others, AgentMatch::Everyone, false);
        // A `Crawl-delay` does not end a group's heading, but is meant only for the agents directly above it.
        let (mut delayed, mut after_agent) = (AgentMatch::Others, false);
        for (line, text) in (1..).zip(lines(bytes)) {
            let Some((key, value)) = record(text) else { continue };
            let is_agent = matches!(key.as_str(), "user-agent" | "useragent" | "user agent");
            match key.as_str() {
                _ if is_agent => {
                    let named = agent_match(value, agent);
                    group = if in_heading { group.max(named) } else { named };
                    if named > closest {
                        found.rules.clear();
                        (closest, found.crawl_delay) = (named, None);
                    }
                    delayed = if after_agent { delayed.max(named) } else { named };
                    in_heading = true;
                }
                "allow" | "disallow" | "dissallow" | "dissalow" | "disalow" | "diasllow" | "disallaw" => {
                    in_heading = false;
                    if group == closest && !value.is_empty() {
                        found.rules.push(Rule::new(key == "allow", value, line));
                    }
                }
                "crawl-delay" if delayed == closest => found.crawl_delay = found.crawl_delay.or_else(|| seconds(value)),
                "sitemap" | "site-map" if !value.is_empty() => found.sitemaps.push(printable(value)),
                _ => {}
            }
            after_agent = is_agent;
        }
        found.rules.sort_by_key(|rule| Reverse((rule.pattern.len(), rule.allow)));
        found
    }

    /// The longest rule that matches decides. robots.txt itself is always allowed.
    pub fn check(&self, url: &Url) -> Answer<'_> {
        let target = &url[Position::BeforePath..Position::AfterQuery];
        let rule = (!self.rules.is_empty() && target != "/robots.txt")
            .then(|| canonical(target.as_bytes(), false))
            .and_then(|target| self.rules.iter().find(|rule| rule.matches(&target)));
        Answer {
            allowed: rule.is_none_or(|rule| rule.allow),
            rule: rule.map(|rule| rule.text.as_str()),
            line: rule.map(|rule| rule.line),
        }
    }

    /// The `Crawl-delay` of the group that applies, however long.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }

    /// The `Sitemap` lines, as written.
    pub fn sitemaps(&self) -> &[String] {
        &self.sitemaps
    }
}

impl Rule {
    fn new(allow: bool, value: &[u8], line: u32) -> Rule {
        let text = format!("{}: {}", if allow { "Allow" } else { "Disallow" }, printable(value));
        Rule { allow, pattern: canonical(value, true), text, line }
    }

    /// Takes each literal piece at its first place, which needs no backtracking.
    fn matches(&self, target: &[u8]) -> bool {
        let anchored = self.pattern.strip_suffix(b"$");
        let mut pieces = anchored.unwrap_or(&self.pattern).split(|byte| *byte == b'*');
        let Some(mut rest) = target.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
        if anchored.is_some() {
            let Some(last) = pieces.next_back() else { return rest.is_empty() };
            let Some(middle) = rest.strip_suffix(last) else { return false };
            rest = middle;
        }
        pieces.try_fold(rest, |rest, piece| Some(&rest[memmem::find(rest, piece)? + piece.len()..])).is_some()
    }
}

/// Lines end in LF, CR or both. A byte order mark, or what is left of one, is passed over.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mark = bytes.iter().zip(b"\xef\xbb\xbf").take_while(|(byte, mark)| byte == mark).count();
    (bytes[mark..].split(|byte| *byte == b'\n'))
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|byte| *byte == b'\r'))
}

/// A line's key, in lower case, and its value. Between just two words the colon may be missing.
fn record(line: &[u8]) -> Option<(String, &[u8])> {
    let line = line.split(|byte| *byte == b'#').next()?.trim_ascii();
    let two_words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count() == 2;
    let end =
        memchr::memchr(b':', line).or_else(|| line.iter().position(u8::is_ascii_whitespace).filter(|_| two_words()))?;
    Some((String::from_utf8_lossy(&line[..end]).trim().to_ascii_lowercase(), line[end + 1..].trim_ascii()))
}

fn agent_match(value: &[u8], agent: &str) -> AgentMatch {
    fn token(name: &[u8]) -> &[u8] {
        name.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte)).next().unwrap_or_default()
    }
    match value {
        [b'*'] | [b'*', b' ' | b'\t', ..] => AgentMatch::Everyone,
        _ if !token(value).is_empty() && token(value).eq_ignore_ascii_case(token(agent.as_bytes())) => AgentMatch::Us,
        _ => AgentMatch::Others,
    }
}

fn seconds(value: &[u8]) -> Option<Duration> {
    Duration::try_from_secs_f64(str::from_utf8(value).ok()?.parse().ok()?).ok()
}

fn printable(value: &[u8]) -> String {
    String::from_utf8_lossy(value).replace(char::is_control, "\u{fffd}")
}

/// One spelling for each path: unreserved characters are bare, and what a URL may not hold is escaped, as are `*`
/// and `$` wherever they stand for themselves.
fn canonical(path: &[u8], is_pattern: bool) -> Vec<u8> {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    let hex = |at: usize| char::from(*path.get(at)?).to_digit(16).and_then(|digit| u8::try_from(digit).ok());
    let mut spelled = Vec::with_capacity(path.len());
    let mut at = 0;
    while let Some(&written) = path.get(at) {
        let escaped = (written == b'%').then(|| Some(hex(at + 1)? << 4 | hex(at + 2)?)).flatten();
        let byte = escaped.unwrap_or(written);
        at += if escaped.is_some() { 3 } else { 1 };
        let special = is_pattern && (byte == b'*' || (byte == b'$' && at == path.len()));
        let delimiter = escaped.is_none() && (special || b":/?@!&()+,;=[]%".contains(&byte));
        if delimiter || byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            spelled.push(byte);
        } else {
            spelled.extend([b'%', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
        }
    }
    spelled
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        format!("https://example.com{path}").parse().unwrap()
    }

    fn allows(file: &str, path: &str) -> bool {
        Rules::parse(file.as_bytes(), "Shinchaku/1.0").check(&url(path)).allowed
    }

    #[test]
    fn the_longest_rule_decides_and_is_named() {
        let rules = Rules::parse(b"\xef\xbb\xbfUser-agent: *\r\n\rdisallow:/a/ # why\nAllow: /a/open\n", "Shinchaku");
        assert_eq!(rules.check(&url("/a/x")), Answer { allowed: false, rule: Some("Disallow: /a/"), line: Some(3) });
        assert_eq!(rules.check(&url("/a/open")), Answer { allowed: true, rule: Some("Allow: /a/open"), line: Some(4) });
        assert_eq!(rules.check(&url("/b")), Answer { allowed: true, rule: None, line: None });
    }

    #[test]
    fn allow_wins_a_tie() {
        assert!(allows("User-agent: *\nDisallow: /a\nAllow: /a", "/a"));
    }

    #[test]
    fn our_own_groups_are_merged_and_replace_the_general_one() {
        let file = "User-agent: *\nDisallow: /\nUser-agent: x\nUser-agent: SHINCHAKU\nDisallow: /a\n\
                    User-agent: shinchaku-images\nDisallow: /b\nUser-agent: shinchaku/2\nDisallow: /c";
        assert_eq!(["/a", "/b", "/c", "/d"].map(|path| allows(file, path)), [false, true, false, true]);
        assert!(allows("User-agent: *\nDisallow: /\nUser-agent: Shinchaku\nDisallow:", "/a"));
    }

    #[test]
    fn wildcards_and_anchors_match() {
        let file = "User-agent: *\nDisallow: /*.pdf$\nDisallow: /*?*sort=\nDisallow: /$\nDisallow: /a%2Ab";
        assert!(["/x/y.pdf", "/list?a=1&sort=up", "/", "/a*b"].iter().all(|path| !allows(file, path)));
        assert!(["/y.pdf?page=2", "/sort=", "/axb"].iter().all(|path| allows(file, path)));
    }

    #[test]
    fn escapes_do_not_hide_a_path_but_an_escaped_slash_is_no_slash() {
        let file = "User-agent: *\nDisallow: /内部\nDisallow: /%7eann\nDisallow: /a/b";
        assert!(!allows(file, "/%e5%86%85%e9%83%a8/1") && !allows(file, "/~ann") && allows(file, "/a%2Fb"));
    }

    #[test]
    fn the_file_itself_is_always_allowed() {
        assert!(allows("User-agent: *\nDisallow: /", "/robots.txt"));
    }

    #[test]
    fn the_delay_is_our_groups_and_sitemaps_are_everyones() {
        let file =
            b"Sitemap: https://example.com/a.xml\nUser-agent: x\nCrawl-delay: 90\nDisallow: /\nSitemap: /b.xml\n\
                     User-agent: *\nCrawl-delay: -1\nCrawl-delay: 2.5";
        let rules = Rules::parse(file, "Shinchaku");
        assert_eq!(rules.crawl_delay(), Some(Duration::from_millis(2500)));
        assert_eq!(rules.sitemaps(), ["https://example.com/a.xml", "/b.xml"]);
    }

    #[test]
    fn the_delay_of_the_next_crawler_is_not_ours() {
        let rules = Rules::parse(b"User-agent: *\nCrawl-delay: soon\nUser-agent: x\nCrawl-delay: 90", "Shinchaku");
        assert_eq!(rules.crawl_delay(), None);
    }

    #[test]
    fn a_line_that_the_limit_cuts_is_left_out() {
        let rules = Rules::parse_up_to(b"User-agent: *\nDisallow: /a\nDisallow: /private", "Shinchaku", 38);
        assert!(!rules.check(&url("/a")).allowed && rules.check(&url("/news")).allowed);
    }
}
