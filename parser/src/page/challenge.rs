//! Walls: pages that stand in for the one asked for until a person proves something.

use std::sync::LazyLock;

use regex::Regex;
use shinchaku_shared::outcome::{Failure, Reason};

use crate::encoding;
use crate::warnings::Warnings;

/// Walls can carry large scripts, but come to their point within this many bytes.
const LOOKED_AT: usize = 512 << 10;
/// A page with more visible characters has content of its own.
const SHORT: usize = 2500;
/// A page with fewer has nothing but its form.
const BARE: usize = 250;

/// Markup that anti-bot services put on their walls, and not on the pages that they let through.
#[rustfmt::skip]
const WALL_MARKUP: &[&str] = &[
    "_cf_chl_opt", "cf-browser-verification", "__cf_chl_", "cf-error-details", "captcha-delivery.com", "px-captcha",
    "_incapsula_resource?cwudnsai", "_incapsula_resource?swudnsai", "gokuprops", "anubis_challenge", "sgcaptcha",
    "ddos-guard/js-challenge", "sucuri_cloudproxy_js", "sec-if-cpt-container", "/errors/validatecaptcha", "checkcaptcha",
];

/// Titles that walls have, and that articles may only begin with.
#[rustfmt::skip]
const WALL_TITLES: &[&str] = &[
    "just a moment", "one moment, please", "attention required! | cloudflare", "pardon our interruption", "captcha",
    "security check", "vercel security checkpoint", "ddos-guard", "robot check", "bot verification", "human verification",
    "client challenge", "verification required",
];

#[rustfmt::skip]
const DEMANDS: &[&str] = &[
    "you are human", "you are a human", "you're human", "you're a human", "are you human", "are you a human",
    "are you a robot", "not a robot", "not a bot", "checking your browser", "verifying your browser", "unusual traffic",
    "complete the security check", "complete the captcha", "solve the captcha", "enable javascript and cookies to continue",
    "incapsula incident id", "ロボットではない", "ロボットではありません", "人間であること", "ブラウザを確認して", "人机验证",
    "安全验证", "вы не робот", "kein roboter", "ein mensch sind", "pas un robot", "vous êtes humain", "eres un robot",
];

#[rustfmt::skip]
const LOGIN_WORDS: &[&str] = &[
    "log in", "login", "log on", "sign in", "sign-in", "members only", "password", "authentication", "ログイン", "サインイン",
    "パスワード", "会員限定", "登录", "登入", "로그인", "вход", "anmeld", "connexion", "iniciar sesión", "accedi", "inloggen",
];

struct Patterns {
    not_html: Regex,
    markup: Regex,
    title: Regex,
    heading: Regex,
    password: Regex,
    captcha: Regex,
    headline_link: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text| Regex::new(text).expect("the pattern is valid");
    Patterns {
        not_html: pattern(
            r"(?s)^\s*(?:<\?.*?>\s*|<!--.*?-->\s*)*<(?:rss|feed|rdf:rdf|urlset|sitemapindex|opml)[\s>]|^\s*[\[{]",
        ),
        markup: pattern(r"(?s)<script.*?(?:</script>|$)|<style.*?(?:</style>|$)|<!--.*?-->|<[^>]*>"),
        title: pattern(r"<title[^>]*>([^<]*)"),
        heading: pattern(r"<(?:title|h1|h2|legend)[^>]*>(?:\s*<[a-z][^>]*>)*([^<]*)"),
        password: pattern(r#"<input[^>]*type\s*=\s*["']?password"#),
        captcha: pattern(r"<(?:div|img|input|iframe|form)[^>]*(?:captcha|cf-turnstile)"),
        headline_link: pattern(r"<a\s[^>]*>(?:\s*<[a-z][^>]*>)*\s*(?:[^<\s][^<]{24}|[^\x00-\x7f]{10})"),
    }
});

/// Whether this is an anti-bot page, a CAPTCHA or a login wall, rather than content or a plain error page.
pub fn is_challenge(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(LOOKED_AT)];
    let html = encoding::decode(start, None, &mut Warnings::default()).to_lowercase().replace('\u{2019}', "'");
    let patterns = &*PATTERNS;
    if patterns.not_html.is_match(&html) {
        return false;
    }
    let text = patterns.markup.replace_all(&html, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let length = text.chars().count();
    if length > SHORT {
        return false;
    }
    let has = |text: &str, phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    // Cloudflare's pages for an origin that is down share their markup with its walls.
    let origin_down = text.contains("error code 5") || text.contains("error 5");
    if has(&html, WALL_MARKUP) && !origin_down {
        return true;
    }
    // The other signs also occur on short pages with a list, an article or a comment form.
    if patterns.headline_link.find_iter(&html).nth(2).is_some() || has(&html, &["<article", "<textarea name=\"comment"])
    {
        return false;
    }
    let title =
        patterns.title.captures(&html).map(|title| title[1].trim().trim_end_matches(['.', '…', '!']).to_owned());
    let has_captcha = patterns.captcha.is_match(&html) && !html.contains("<textarea");
    let names_login = patterns.heading.captures_iter(&html).any(|heading| has(&heading[1], LOGIN_WORDS));
    let has_links = patterns.headline_link.is_match(&html);
    title.is_some_and(|title| WALL_TITLES.contains(&title.as_str()))
        || (has(&text, DEMANDS) && (has_captcha || (length < 3 * BARE && !has_links && !html.contains("<textarea"))))
        || (patterns.password.is_match(&html) && (names_login || (length < BARE && !has_links)))
        || (has_captcha && length < BARE && !has_links)
}

pub(super) fn failure() -> Failure {
    let message = "the site answered with a CAPTCHA, a login or an anti-bot page, which is never worked around; \
                   ask the site for access, or for a feed";
    Failure { root: Some("html".into()), ..Failure::new(Reason::Challenge, message) }
}

/// Fails if this is a wall.
pub fn refuse_challenge(bytes: &[u8]) -> Result<(), Failure> {
    if is_challenge(bytes) { Err(failure()) } else { Ok(()) }
}

/// Puts a failure to read `bytes` down to a wall, if that is what they are.
pub fn explain(cause: Failure, bytes: &[u8]) -> Failure {
    let unexplained = matches!(cause.reason, Reason::NotAFeed | Reason::Unreadable | Reason::SelectorMissed);
    if unexplained && is_challenge(bytes) { failure() } else { cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anti_bot_pages_captchas_and_logins_are_walls() {
        let walls = [
            "<html><title>Just a moment...</title><body><div id=spinner></div>",
            "<title>example.com</title><script>window._cf_chl_opt={cType:'managed'}</script>",
            "<title>Shop</title><p>Please confirm that you are not a robot.<form><div class=g-recaptcha></div></form>",
            "<form method=post><div class='cf-turnstile'></div><button>Continue</button></form>",
            "<title>Sign in - Intranet</title><form><input name=user><input type=password></form>",
            "<h1>会員ログイン</h1><form><input type='password' name=p></form>",
        ];
        for wall in walls {
            assert!(is_challenge(wall.as_bytes()), "{wall}");
        }
    }

    #[test]
    fn error_pages_and_content_are_not() {
        let article =
            format!("<title>Just a moment</title><p>{}<div class=g-recaptcha></div>", "A long story. ".repeat(300));
        let pages = [
            "<html><title>403 Forbidden</title><h1>Forbidden</h1><p>You don't have permission to access this.",
            "<title>Access denied</title><script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>",
            "<div id=cf-error-details><h1>Connection timed out</h1>Error code 522</div>",
            "<h1>A short note</h1><p>Hello.<form><textarea></textarea><div class=h-captcha></div>I am not a robot</form>",
            "<title>News</title><input type=password><a href=/1>The harbour bridge opens again on Monday</a>",
            "<?xml version='1.0'?><rss version='2.0'><channel><title>Captcha</title></channel></rss>",
            &article,
            "",
        ];
        for page in pages {
            assert!(!is_challenge(page.as_bytes()), "{page}");
        }
    }
}
