use shinchaku_parser::{Subscriptions, subscriptions};

pub(crate) const OPML: &str = r#"<OPML><body>
<outline text="Trade"><Outline title="Beer">
<outline text="The "Cask" & <b>Keg</b>" XMLURL="feed://a.example/rss?a=1&b=2" category="/Drink/Ale,daily"/>
</Outline><outline text="Unclosed" xmlUrl="b.example/rss" shinchaku:options="{&quot;kind&quot;: &quot;page&quot;}">
<outline xmlUrl="ftp://me:secret@c.example/"/></outline></outline>
<outline text="Again"><outline xmlUrl="https://b.example/rss"/></outline>
<outline text="Page" htmlUrl="https://d.example/"/><outline text="Empty folder"/></body></OPML>"#;

fn read(text: &str) -> Subscriptions {
    subscriptions(text.as_bytes(), 512).unwrap()
}

fn urls(list: &Subscriptions) -> Vec<&str> {
    list.accepted.iter().map(|subscription| subscription.url.as_str()).collect()
}

#[test]
fn folders_and_categories_become_tags() {
    let list = read(OPML);
    assert_eq!(urls(&list), ["http://a.example/rss?a=1&b=2", "https://b.example/rss"]);
    assert_eq!(list.accepted[0].name.as_deref(), Some("The \"Cask\" & <b>Keg</b>"));
    assert_eq!(list.accepted[0].tags, ["Trade", "Beer", "Drink", "Ale", "daily"]);
    assert_eq!(list.accepted[1].tags, ["Trade", "Again"]);
    assert_eq!(list.accepted[1].options.as_deref(), Some(r#"{"kind": "page"}"#));
}

#[test]
fn what_cannot_be_imported_is_listed_without_its_password() {
    let rejected = read(OPML).rejected;
    assert_eq!([&rejected[0].0, &rejected[1].0], ["ftp://***@c.example/", "https://d.example/"]);
    assert!(rejected.len() == 2 && rejected[0].1.contains("only http and https") && rejected[1].1.contains("xmlUrl"));
}

#[test]
fn a_cut_off_export_gives_what_it_has_and_says_so() {
    let list = read("<opml><body><outline xmlUrl='https://a.example/'/><outline xmlUrl='https://b.exa");
    assert!(urls(&list) == ["https://a.example/"] && list.rejected[0].1.contains("cut off"));
}

#[test]
fn lists_are_read_as_people_type_them() {
    for text in [
        "\u{feff}# mine\r\n\r\n  https://a.example/x,y \r\nb.example/rss # later\r\n",
        "https://a.example/x,y tech \"~A\"\n- b.example/rss",
        "[A](https://a.example/x,y)\n<https://b.example/rss>",
        "https://a.example/x,y,https://b.example/rss",
        "sep=,\nMy list,,\nTitle,Feed URL,Note\nA,\"https://a.example/x,y\",one\nB,b.example/rss,two\n,,",
        "https://a.example/x,y;A\nhttps://b.example/rss;B",
        "A\thttps://a.example/x,y\rB\tb.example/rss",
    ] {
        let list = read(text);
        assert_eq!(
            (urls(&list), list.rejected.len()),
            (vec!["https://a.example/x,y", "https://b.example/rss"], 0),
            "{text}"
        );
    }
}

#[test]
fn a_bad_line_does_not_cost_the_others() {
    let list = read("https://a.example/\nhtps://b.example/\nsome words");
    assert_eq!((list.accepted.len(), list.rejected.len()), (1, 2));
}

#[test]
fn a_file_that_is_no_list_is_refused() {
    for text in ["", "Dear all,\nhello", "<html>\nhttps://a.example/\n</html>", "<rss/>"] {
        assert!(subscriptions(text.as_bytes(), 512).unwrap_err().message.contains("not OPML or a list"), "{text}");
    }
}
