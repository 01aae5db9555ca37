use super::*;

fn push(bytes: impl AsRef<[u8]>) -> Result<Reading, Failure> {
    let read_as = ReadAs { kind: Kind::Push, ..ReadAs::default() };
    crate::read(Input {
        bytes: bytes.as_ref(),
        url: None,
        content_type: None,
        read_as: &read_as,
        seen: &[],
        max_nesting: 512,
        max_items: 100_000,
        max_expansion: 128 << 20,
    })
}

#[test]
fn an_entry_is_read_with_every_field_and_sanitized() {
    let reading = push(
        r#"{"id": 7, "link": "https://example.com/a/", "title": "1 <b> 2", "summary": null, "cursor": "9",
            "content": "<a href='b' onclick='x()'>more</a><script>x()</script>", "authors": ["Desk"], "categories": "port",
            "enclosures": [{"url": "https://example.com/a.mp3", "type": "audio/mpeg", "length": 12}],
            "published": "2026-08-04T18:30:00+09:00"}"#,
    )
    .unwrap();
    assert_eq!((reading.format.as_str(), reading.warnings.len()), ("entries", 0));
    let item = &reading.items[0];
    assert_eq!((item.id.as_deref(), item.title.as_deref()), (Some("7"), Some("1 <b> 2")));
    let content = item.content.as_deref().unwrap();
    assert!(content.contains("href=\"https://example.com/a/b\"") && !content.contains("x()"), "{content}");
    assert_eq!((&item.authors[0][..], &item.categories[0][..], item.enclosures[0].length), ("Desk", "port", Some(12)));
    assert_eq!(item.published, "2026-08-04T09:30:00Z".parse().ok());
}

#[test]
fn a_list_and_lines_give_the_same_entries() {
    let list = push(r#"[{"title": "a"}, {"title": "b"}]"#).unwrap();
    assert_eq!(list.items.len(), 2);
    assert_eq!(push("\u{feff}{\"title\": \"a\"}\r\n\r\n{\"title\": \"b\"}\r\n").unwrap(), list);
    assert_eq!(push(r#"{"items": [{"title": "a"}, {"title": "b"}], "next": "2"}"#).unwrap(), list);
}

#[test]
fn a_bad_entry_refuses_the_batch_and_is_named_with_its_field() {
    let faults = [
        (r#"{"title": "b", "published": "soon"}"#, "entry 2: field \"published\": \"soon\" is not a date"),
        (r#"{"title": ["b"]}"#, "entry 2: field \"title\": expected a string, found a list"),
        (r#"{"link": "javascript:x()"}"#, "entry 2: field \"link\""),
        (r#"{"title": "b", "enclosures": [{}]}"#, "entry 2: field \"enclosures\": \"url\": it is missing"),
        (r#"{"name": "b"}"#, "entry 2: it has none of the fields"),
        ("3", "entry 2: expected an object"),
        ("{\"title\":\n}", "line 2"),
    ];
    for (entry, wanted) in faults {
        let message = push(format!(r#"[{{"title": "a"}}, {entry}]"#)).unwrap_err().message;
        assert!(message.contains(wanted), "{message}");
    }
}

#[test]
fn whole_numbers_may_have_a_point_and_colour_codes_are_left_out() {
    let entry = r#"{"id": 7.0, "title": "\u001b[1;32mpassed\u001b[0m", "enclosures": {"url": "https://a.example/", "length": 12.0}}"#;
    let item = push(entry).unwrap().items.remove(0);
    assert_eq!(
        (item.id.as_deref(), item.title.as_deref(), item.enclosures[0].length),
        (Some("7"), Some("passed"), Some(12))
    );
    assert!(push(r#"{"id": 7.5}"#).is_err() && push(r#"{"id": 1e30}"#).is_err());
}

#[test]
fn a_misspelt_field_is_pointed_out() {
    assert!(push(r#"{"title": "a", "url": "https://example.com/"}"#).unwrap().warnings[0].contains("\"url\""));
}

#[test]
fn a_feed_document_is_read_as_a_feed() {
    let feeds = [
        "<rss version='2.0'><channel><item><title>a</title></item></channel></rss>",
        r#"{"version": "https://jsonfeed.org/version/1.1", "title": "t", "items": [{"id": "1", "title": "a"}]}"#,
    ];
    for (feed, format) in feeds.into_iter().zip(["rss", "json"]) {
        let reading = push(feed).unwrap();
        assert!(reading.format.starts_with(format));
        assert_eq!(reading.items[0].title.as_deref(), Some("a"));
    }
}

#[test]
fn a_newsletter_becomes_one_entry_with_its_html_part() {
    let reading = push(
        "From list@example.com Tue Aug  4 09:30:00 2026\r\nReceived: by mx;\r\n\tlater\r\nFrom: Port News <list@example.com>\r\n\
         Subject: =?UTF-8?B?5paw552A?=\r\nMessage-ID: <1@example.com>\r\nDate: Tue, 4 Aug 2026 18:30:00 +0900 (JST)\r\n\
         Content-Type: multipart/alternative; boundary=b\r\n\r\n--b\r\n\r\nplain\r\n--b\r\nContent-Type: text/html\r\n\r\n\
         <p>rich</p><script>x()</script>\r\n--b--\r\n",
    )
    .unwrap();
    let [item] = &reading.items[..] else { panic!("{reading:?}") };
    assert_eq!((reading.format.as_str(), item.id.as_deref()), ("mail", Some("1@example.com")));
    assert_eq!((item.title.as_deref(), item.content.as_deref()), (Some("新着"), Some("<p>rich</p>")));
    assert_eq!((&item.authors[0][..], item.published), ("Port News", "2026-08-04T09:30:00Z".parse().ok()));
}

#[test]
fn plain_mail_stays_text_in_its_own_encoding() {
    let body = encoding_rs::ISO_2022_JP.encode("<b>お知らせ").0;
    let mail = [b"Subject: a\nContent-Type: text/plain; charset=ISO-2022-JP\n\n", &body[..]].concat();
    assert_eq!(push(mail).unwrap().items[0].content.as_deref(), Some("<p>&lt;b&gt;お知らせ</p>"));
}

#[test]
fn each_message_of_a_mailbox_is_an_entry() {
    let message =
        |subject| format!("From a@example.com Tue Aug  4 09:30:00 2026\nSubject: {subject}\n\nHi.\n\nFrom us all.\n\n");
    let titles: Vec<_> =
        push(message("a") + &message("b")).unwrap().items.into_iter().flat_map(|item| item.title).collect();
    assert_eq!(titles, ["a", "b"]);
}

#[test]
fn what_is_empty_unknown_or_nested_too_deep_is_refused_with_its_cause() {
    assert!(push(" \n").unwrap_err().message.contains("empty"));
    assert!(push("title,link\na,b").unwrap_err().message.contains("not JSON"));
    let fenced = push("```json\n{\"content\": \"<p>a</p>\"}\n```").unwrap_err().message;
    assert!(fenced.contains("not JSON") && fenced.ends_with("it begins \"```json\""), "{fenced}");
    assert_eq!(push("[".repeat(100_000)).unwrap_err().reason, Reason::TooLarge);
    assert_eq!(
        push("Subject: a\nContent-Type: message/rfc822\n\n".repeat(100_000)).unwrap_err().reason,
        Reason::TooLarge
    );
}

#[test]
fn mail_is_the_same_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let item =
            push("Received: by mx;\n later\nFrom: Desk <a@example.com>\nSubject: a\n\nb\n".replace('\n', ending))
                .unwrap()
                .items
                .remove(0);
        assert_eq!((item.authors, item.content.as_deref()), (vec!["Desk".to_owned()], Some("<p>b</p>")));
    }
}

#[test]
fn mail_keeps_its_senders_address_and_its_lists_headers() {
    let headers = |lines: &str| *push(format!("{lines}\nSubject: a\n\nb\n")).unwrap().items.remove(0).mail.unwrap();
    let list = headers(
        "From: Desk <desk@example.com>\nList-ID: \"News <daily>\" <news.example.com>\n\
         List-Unsubscribe: <javascript:x>, <mailto:off@example.com>,\n <https://example.com/off?\n key=1>",
    );
    assert_eq!([list.from.unwrap(), list.list_id.unwrap()], ["desk@example.com", "news.example.com"]);
    assert_eq!(list.list_unsubscribe, ["mailto:off@example.com", "https://example.com/off?key=1"]);
    assert_eq!(headers("Return-Path: <bounces@example.com>").from.unwrap(), "bounces@example.com");
}
