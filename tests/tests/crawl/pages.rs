//! HTML lists, and `repair`.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, has, mentions, news, refusal};

/// The body of a page with a menu, and a list whose class is `style`.
pub(crate) fn newsroom(style: &str, numbers: impl IntoIterator<Item = usize>) -> String {
    let row = |number: usize| {
        format!(
            "<li><span>2020年8月{}日</span> <a href=/news/{number}.html>新しい限定ビール第{number}弾の発売について</a></li>",
            number + 1
        )
    };
    let rows: String = numbers.into_iter().map(row).collect();
    let menu = "<nav><a href=/>ホーム</a> <a href=/about>会社概要</a> <a href=/contact>お問い合わせ</a></nav>";
    format!("<body>{menu}<main><ul class={style}>{rows}</ul></main></body>")
}

async fn a_list_is_found_and_only_a_new_link_is_news(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.put("/news/", Page::html(newsroom("press", 0..5)));
    let list = add(&shinchaku, &url, &["--time-zone", "Asia/Tokyo"]).await;
    has(&list.added, json!({"kind": "page", "last_poll": {"new": 5, "warnings": []}}));
    assert!(list.added["select"].is_string());
    has(&list.entries().await[0], json!({"link": site.url("/news/0.html"), "published": "2020-07-31T15:00:00Z"}));

    let restyled = newsroom("press", (0..5).rev())
        .replace("<main>", "<p>夏のキャンペーン</p><main>")
        .replace("<span>", "<span class=day>");
    site.put("/news/", Page::html(restyled));
    has(&list.poll().await, json!({"outcome": "unchanged"}));
    site.put("/news/", Page::html(newsroom("press", 1..6)));
    has(&list.poll().await, json!({"outcome": "new", "new": 1, "gap": null}));
    has(&list.source().await, json!({"select": list.added["select"]}));
}

async fn lost_dates_warn_and_lost_links_fail_but_a_list_without_dates_is_fine(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let undated = |numbers| Page::html(newsroom("press", numbers).replace("2020年8月", "第"));
    let plain = add(&shinchaku, &site.put("/plain/", undated(0..4)), &["--select", "li"]).await;
    has(plain.first_poll(), json!({"new": 4, "warnings": []}));

    let list = add(&shinchaku, &site.put("/news/", Page::html(newsroom("press", 0..4))), &["--select", "li"]).await;
    for numbers in [0..5, 0..6] {
        site.put("/news/", undated(numbers));
        mentions(&list.poll().await["warnings"], "lost their dates");
    }
    site.put("/news/", Page::html(newsroom("press", 0..6).replace("href", "data-to")));
    has(&list.poll().await, json!({"outcome": "failed", "reason": "selector_missed"}));
}

async fn repair_prefers_the_list_with_known_entries_and_applies_it_only_when_told(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url =
        site.put("/news/", Page::html(newsroom("press", 0..5).replace("<a href=/news", "<a class=old href=/news")));
    let list = add(&shinchaku, &url, &["--select", "ul.press li", "--select-link", "a.old"]).await;
    let event =
        |day| format!("<div>2020年9月{day}日<h3><a href=/events/{day}>工場見学と試飲の会のご案内</a></h3></div>");
    let longer = format!("<section>{}</section>", (10..25).map(event).collect::<String>());
    site.put("/news/", Page::html(longer + &newsroom("releases", 0..6)).tagged());
    for poll in [list.poll().await, list.poll().await] {
        has(&poll, json!({"outcome": "failed", "reason": "selector_missed"}));
    }
    let proposed = list.run("repair", &[]).await;
    has(&proposed, json!({"applied": false, "select": "ul.press li"}));
    has(&proposed["proposals"][0], json!({"known": 5, "items": 6, "moved": false}));
    has(
        &list.run("repair", &["--yes"]).await,
        json!({"select": proposed["proposals"][0]["select"], "last_poll": {"items": 6}}),
    );
    assert_eq!(list.entries().await.len(), 6);
}

async fn repair_finds_where_a_feed_or_a_list_has_gone_and_asks_for_no_address_twice(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add(&shinchaku, &site.put("/blog/old.xml", news(0..3)), &[]).await;
    site.put("/blog/old.xml", Page::html("<html><p>We have a new look</html>"));
    let earlier = site.log().len();
    mentions(&refusal(&shinchaku, &["repair", &feed.id]).await["message"], "not found by these checks");
    let mut asked: Vec<_> = site.log()[earlier..].iter().map(|request| request.path.clone()).collect();
    asked.sort();
    assert!(asked.windows(2).all(|pair| pair[0] != pair[1]), "{asked:?}");

    site.put("/feed", news(50..60));
    site.put(
        "/blog/",
        Page::html("<html><head><link rel=alternate type=application/rss+xml href=/posts></head></html>"),
    );
    let moved = site.put("/posts", news(0..4));
    has(&feed.run("repair", &["--yes"]).await, json!({"url": moved, "entries": 4}));

    let list =
        add(&shinchaku, &site.put("/news/all.html", Page::html(newsroom("press", 0..5))), &["--select", "li"]).await;
    site.remove("/news/all.html");
    let moved = site.put("/news/", Page::html(newsroom("press", 0..5)));
    has(&list.run("repair", &["--yes"]).await, json!({"url": moved, "kind": "page", "entries": 5}));
}

async fn japanese_rows_are_found_whose_dates_are_siblings_or_cells(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let link = |day| format!("<a href='../ir/{day}.pdf'>①㈱新着の第{day}期決算短信を掲載しました</a>");
    let pairs: String = (1..6).map(|day| format!("<dt>令和2年8月{day}日</dt><dd>{}</dd>", link(day))).collect();
    let cells: String = (1..6).map(|day| format!("<tr><th>２０２０年８月{day}日<td>{}", link(day))).collect();
    let pager: String = (1..9).map(|page| format!("<li><a href='?page={page}'>{page}</a>")).collect();
    for (path, rows) in [("/dl/", format!("<dl>{pairs}</dl>")), ("/table/", format!("<table>{cells}</table>"))] {
        let page = format!("<html><meta charset=Shift_JIS><body>{rows}<ul>{pager}</ul></body></html>");
        let url = site.put(path, Page::new("text/html", encoding_rs::SHIFT_JIS.encode(&page).0.into_owned()));
        let entries = add(&shinchaku, &url, &[]).await.entries().await;
        assert_eq!(entries.len(), 5, "{path}");
        let title = "①㈱新着の第1期決算短信を掲載しました";
        has(&entries[0], json!({"title": title, "link": site.url("/ir/1.pdf"), "published": "2020-08-01T00:00:00Z"}));
    }
    let shown = shinchaku.run(&["add", &site.put("/news/", Page::html(newsroom("press", 0..5)))]).await.stdout;
    assert!(shown.contains("第4弾"), "{shown}");
}

async fn a_login_in_place_of_a_list_is_a_challenge_and_no_missed_selector(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let list = add(&shinchaku, &site.put("/news/", Page::html(newsroom("press", 0..5))), &["--select", "li"]).await;
    let form = Page::html("<html><title>ログイン</title><form><input name=id><input type=password></form></html>");
    site.put("/news/", Page::redirect(302, &site.put("/login", form)));
    has(&list.poll().await, json!({"outcome": "failed", "reason": "challenge"}));
    assert_eq!(site.requests("/login").len(), 1);
}

both_ways!(
    a_list_is_found_and_only_a_new_link_is_news,
    lost_dates_warn_and_lost_links_fail_but_a_list_without_dates_is_fine,
    repair_prefers_the_list_with_known_entries_and_applies_it_only_when_told,
    repair_finds_where_a_feed_or_a_list_has_gone_and_asks_for_no_address_twice,
    japanese_rows_are_found_whose_dates_are_siblings_or_cells,
    a_login_in_place_of_a_list_is_a_challenge_and_no_missed_selector
);
