use shinchaku_shared::message::{Kind, ReadAs};

use super::*;
use crate::page::tests::{lines, with_input};

fn read_json(text: &str, select: Option<&str>) -> Result<Reading, Failure> {
    let read_as = ReadAs { kind: Kind::Json, select: select.map(str::to_owned), ..ReadAs::default() };
    with_input(text, ReadAs::default(), |input| crate::read(Input { read_as: &read_as, ..input }))
}

#[test]
fn the_dated_list_is_taken_and_not_the_longer_menu() {
    let text = r#"{"menu": [{"name": "Home", "url": "/"}, {"name": "Shop", "url": "/shop"}, {"name": "Jobs", "url": "/jobs"}],
        "data": {"2026": [{"newsTitle": "Bridge &amp; tunnel", "imageUrl": "/a.png", "detail_url": "/n/2", "release_date": "2026/08/04"}],
                 "2025": [{"title": {"rendered": "Ferry"}, "link": "/n/1", "date": 1754265600}]}}"#;
    let reading = read_json(text, None).unwrap();
    assert_eq!((reading.select.as_deref(), &reading.doubt), (Some("$.data.*"), &None));
    let mut found = lines(&reading);
    found.sort();
    assert_eq!(found, ["/n/1 | Ferry | 2025-08-04", "/n/2 | Bridge & tunnel | 2026-08-04"]);
    assert_eq!(read_json(text, Some("$.menu")).unwrap().items.len(), 3);
}

#[test]
fn an_empty_array_is_an_empty_list_and_a_missing_one_a_failure() {
    assert!(read_json(r#"{"items": []}"#, Some("$.items")).unwrap().items.is_empty());
    assert_eq!(read_json(r#"{"error": "down"}"#, Some("$.items")).unwrap_err().reason, Reason::SelectorMissed);
    assert!(read_json(r#"{"items": [{"title": "On"#, None).unwrap_err().message.contains("cut off"));
}

#[test]
fn a_pages_embedded_state_is_read_and_a_slug_is_a_link_below_the_page() {
    let html = r#"<div id=app></div><script>var a = {b: 1}; window.STATE = {"posts": [
        {"headline": "Bridge opens", "slug": "bridge", "publishedAt": "2026-08-04T09:00:00Z"}]};</script>"#;
    let wanted = ["/news/bridge | Bridge opens | 2026-08-04"];
    assert_eq!(lines(&read_json(html, None).unwrap()), wanted);
    assert_eq!(lines(&with_input(html, ReadAs::default(), crate::read).unwrap()), wanted);
}
