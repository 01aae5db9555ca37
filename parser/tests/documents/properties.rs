use dom_query::Document;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use shinchaku_shared::message::{Kind, ReadAs};
use shinchaku_shared::outcome::Reason;
use url::Url;

use crate::dialects::{ATOM, JSON, RSS};
use crate::sitemaps::NEWS;
use crate::subscriptions::OPML;
use crate::{item, read_with};

/// Pieces of syntax, with a space between each.
const SYNTAX: &str = "< > </ /> & &# &#0; &x; \" ' = : \\ \\u0000 \\ud800 { } [ ] , \0 \r é 語 @ <![CDATA[ ]]> <!-- <? \
    <!DOCTYPE[ <item> </item> <entry> <url> <br> <div> </div> xmlns='' xml:base='//'";

/// Pieces of hostile HTML, with a bar between each.
const HOSTILE: &str = "<script>|</script>|<img src=x |<a href=|<a href='|<source srcset='|<video poster='|<q cite='|'>|>|<|\
    onerror=x() | onclick='x()'|javascript:x()|JaVa\tScript:x()|&#106;avascript:x()|a.png 1x, |<svg>|</svg>|<math>|\
    <mtext>|<mi |<table>|<style>|</style>|<noscript>|<textarea>|<title>|<!--|-->|<![CDATA[|]]>|<!|<iframe src='|<p>|\"";

fn mutated() -> impl Strategy<Value = Vec<u8>> {
    let piece = select(Vec::from_iter(SYNTAX.split(' '))).prop_map(|piece| piece.as_bytes().to_vec());
    let edit = (any::<Index>(), 0..12_usize, prop_oneof![8 => piece, 1 => vec(any::<u8>(), 0..3)]);
    (select(vec![RSS, ATOM, JSON, NEWS, OPML]), vec(edit, 1..6)).prop_map(|(document, edits)| {
        let mut bytes = document.as_bytes().to_vec();
        for (place, removed, inserted) in edits {
            let at = place.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), inserted);
        }
        bytes
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mutated_document_never_panics_and_reads_alike_whatever_was_seen(bytes in mutated()) {
        let _ = shinchaku_parser::subscriptions(&bytes, 512);
        for kind in [Kind::Feed, Kind::Sitemap] {
            let read_as = ReadAs { kind, ..ReadAs::default() };
            let first = match read_with(&read_as, &bytes, &[]) {
                Ok(reading) => reading,
                Err(failure) => {
                    prop_assert_ne!(failure.reason, Reason::Internal, "{}", failure);
                    continue;
                }
            };
            let json = serde_json::to_string(&first).unwrap().replace("\\\\", "");
            prop_assert!(!json.contains("\\u0000"), "{}", json);
            let seen: Vec<_> = first.items.iter().map(|item| item.fingerprint).collect();
            let again = read_with(&read_as, &bytes, &seen).unwrap();
            prop_assert_eq!((again.items, again.dropped, again.warnings), (vec![], seen, first.warnings));
        }
    }

    #[test]
    fn sanitized_html_has_no_script_handler_or_script_link(pieces in vec(select(Vec::from_iter(HOSTILE.split('|'))), 1..16)) {
        let item = item(&format!("<description>{}</description>", html_escape::encode_text(&pieces.concat())));
        let html = item.summary.unwrap_or_default();
        for element in Document::from(&*html).select("*").nodes() {
            prop_assert!(!element.is("script, style, iframe, svg"), "{}", html);
            for attribute in element.attrs() {
                let links = match &*attribute.name.local {
                    "srcset" => attribute.value.split(", ").collect(),
                    "href" | "src" | "poster" | "cite" => vec![&*attribute.value],
                    _ => vec![],
                };
                let runs = |link: &&str| Url::parse(link).is_ok_and(|url| url.scheme() == "javascript");
                prop_assert!(!attribute.name.local.starts_with("on") && !links.iter().any(runs), "{}", html);
            }
        }
    }
}
