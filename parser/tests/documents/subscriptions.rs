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

#[test]
fn a_spreadsheet_keeps_its_names_and_tags_in_any_order() {
    let (a, b) = ("https://a.example/rss", "https://b.example/rss");
    for text in [
        format!("Town hall\t{a}\tlocal\n花桜\t{b}\tlocal; flowers\n"),
        format!("local,{a},Town hall\r\n\"local,flowers\",{b},花桜\r\n"),
        format!("{a};Town hall;local\n{b};花桜;local, flowers"),
        format!("Our feeds, 2026.10.01;;\n\nTags;Name;URL\nlocal;Town hall;{a}\n;;\nlocal|flowers;花桜;{b}"),
        format!(
            "#,Site URL,Note,Title,Feed URL,Category\n1,https://a.example/,\"two\nlines\",Town hall,{a},local\n2,https://b.example/,,花桜,{b},local、flowers"
        ),
        "監視リスト\n分類,名称,URL\nlocal,Town hall,a.example/rss\n\"local,flowers\",花桜,b.example/rss".to_owned(),
        format!(
            "会社名,会社URL,ニュースURL,業種\nTown hall,https://a.example/,{a},local\n花桜,https://b.example/,{b},local、flowers"
        ),
        format!("| Name | URL | Tags |\n|---|---|---|\n| Town hall | {a} | local |\n| 花桜 | {b} | local, flowers |"),
    ] {
        let list = read(&text);
        let row = |it: &shinchaku_parser::Subscription| (it.name.clone().unwrap_or_default(), it.tags.join("+"));
        let rows: Vec<_> = list.accepted.iter().map(row).collect();
        assert_eq!((urls(&list), list.rejected.len()), (vec![a, b], 0), "{text}");
        assert_eq!(rows, [("Town hall".into(), "local".into()), ("花桜".into(), "local+flowers".into())], "{text}");
    }
}

#[test]
fn one_row_is_enough_when_its_cells_are_plain_to_see() {
    for text in
        ["Town hall,https://a.example/rss", "https://a.example/rss,Town hall", "https://a.example/rss\tTown hall"]
    {
        let list = read(text);
        assert_eq!((urls(&list), list.accepted[0].name.as_deref()), (vec!["https://a.example/rss"], Some("Town hall")));
    }
}

#[test]
fn a_bad_row_or_a_stray_quote_does_not_cost_the_other_rows() {
    let list = read("Name,URL\nNo address,\n\"A,https://a.example/\nB,htps://b.example/\n#1 News,https://c.example/");
    assert_eq!((urls(&list), list.rejected.len()), (vec!["https://a.example/", "https://c.example/"], 2));
}

#[test]
fn a_long_list_comes_in_batches() {
    let (text, mut sizes) = ((0..25).map(|n| format!("https://a.example/{n}\n")).collect::<String>(), Vec::new());
    let take = &mut |batch: Subscriptions| sizes.push(batch.accepted.len());
    shinchaku_parser::subscriptions_in_batches(text.as_bytes(), 512, 10, take).unwrap();
    assert_eq!(sizes, [10, 10, 5]);
}
