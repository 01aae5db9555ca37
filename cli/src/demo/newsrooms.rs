//! The sites of the sample spreadsheet: makers, a ministry, and a wire service that reprints one of their releases.

use axum::response::{IntoResponse, Response};
use jiff::tz;
use shinchaku_shared::time::Time;

use super::sites::{HOUR, Site, Visit, home, page};

const RELEASE: &str = "あおば化学、すすぎ1回で使える衣料用洗剤「アオバ クリア」を全国で新発売\n\
    あおば化学は、すすぎ1回で使える衣料用洗剤「アオバ クリア」を全国で発売します\
    。冷たい水でも溶けやすく、洗濯に使う水を減らせます。容器には再生プラスチックを使いました。";

const fn listed(name: &'static str, tag: &'static str, answer: fn(&Visit<'_>) -> Option<Response>) -> Site {
    Site { name, shows: "", path: "/", kind: "auto", tag, time_zone: None, answer }
}

pub(super) static SITES: [Site; 5] = [
    listed("あおば化学", "makers", aoba),
    listed("Northwind Home", "makers", northwind),
    listed("くらし安全庁", "ministries", agency),
    listed("みなとプレスワイヤー", "wires", press_wire),
    listed("Closed Works", "makers", |_| None),
];

/// Headlines with their numbers and times, from how many hours before the start each came out.
fn dated(visit: &Visit<'_>, news: &[(i64, &str)]) -> Vec<(usize, Time, String)> {
    let item = |(number, (hours, headline)): (usize, &(i64, &str))| {
        (number, Time(visit.started.0 - hours * HOUR), (*headline).to_owned())
    };
    news.iter().enumerate().map(item).collect()
}

fn with_feed(visit: &Visit<'_>, title: &str, news: &[(i64, &str)]) -> Option<Response> {
    match visit.path {
        "/" => Some(home(title, "/rss.xml")),
        "/rss.xml" => Some(visit.rss(title, dated(visit, news).into_iter())),
        _ => visit.article("/posts/"),
    }
}

fn aoba(visit: &Visit<'_>) -> Option<Response> {
    let news = [
        (3, RELEASE),
        (7, "食器用洗剤の詰め替え容器を再生プラスチックに切り替えます"),
        (50, "第2四半期決算のお知らせ"),
        (170, "新工場の稼働を開始しました"),
    ];
    with_feed(visit, "あおば化学", &news)
}

fn northwind(visit: &Visit<'_>) -> Option<Response> {
    let news = [
        (2, "Northwind launches a cold-water laundry detergent"),
        (9, "Voluntary recall of the Breeze 200 steam iron"),
        (12, "Northwind names a new head of design"),
        (120, "Our annual sustainability report"),
    ];
    with_feed(visit, "Northwind Home", &news)
}

fn press_wire(visit: &Visit<'_>) -> Option<Response> {
    let news = [(1, "港町の冬まつり、来場者が過去最多に"), (2, RELEASE), (30, "地元企業3社が物流で提携")];
    with_feed(visit, "みなとプレスワイヤー", &news)
}

/// It has no feed, only a dated list on its front page.
fn agency(visit: &Visit<'_>) -> Option<Response> {
    if visit.path != "/" {
        return visit.article("/press/");
    }
    let news = [
        (4, "電気ケトルの自主回収について（やけどのおそれ）"),
        (10, "洗剤の誤飲事故に関する注意喚起を公表しました"),
        (52, "家庭用品の表示に関する検討会を開催します"),
        (100, "冬の暖房器具の安全な使い方について"),
        (200, "消費生活相談の件数を取りまとめました"),
    ];
    let rows = dated(visit, &news).into_iter().map(|(number, time, headline)| {
        let local = time.in_zone(&tz::TimeZone::fixed(tz::offset(9)));
        let (exact, day) = (local.strftime("%Y-%m-%dT%H:%M:%S%:z"), local.strftime("%Y年%-m月%-d日"));
        format!(r#"<li><time datetime="{exact}">{day}</time> <a href="/press/{number}.html">{headline}</a></li>"#)
    });
    let body = format!(r#"<main><h2>新着情報</h2><ul class="news">{}</ul></main>"#, rows.collect::<String>());
    Some(page("くらし安全庁", "", &body).into_response())
}
