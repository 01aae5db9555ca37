use super::*;

const RECALL: &str = "Acme Industries recalls its Alpha detergent, because some bottles may leak.\n\
    The recall covers 1.5 million bottles that were sold in shops and online since the spring.\n\
    Customers who bought one can return it to any shop for a full refund, with or without a receipt.\n\
    Lot\nK7\n\
    No injuries have been reported, and the company has changed the supplier of its caps.\n\
    Acme Industries has made household goods in Osaka for more than seventy years.";
const JAPANESE: &str = "新着工業株式会社は、衣料用洗剤「しんちゃく」の一部で容器から液が漏れるおそれがあるため、自主回収いたします。\
    対象は内容量850gの詰め替え用です。お客様には大変ご迷惑をおかけし、深くお詫び申し上げます。\
    お手元に対象の商品がございましたら、送料着払いでお送りください。後日、商品代金をお返しいたします。";

fn facts<'a>(source: i64, title: &'a str, text: &'a str) -> Facts<'a> {
    Facts { source: SourceId(source), title: Some(title), text, ..Facts::default() }
}

/// As the updater decides: among those that share a key.
fn one_story(one: Facts<'_>, other: Facts<'_>) -> bool {
    let (one, other) = (Candidate::new(one), Candidate::new(other));
    assert_eq!(one.is_same_story(&other), other.is_same_story(&one));
    one.keys().iter().any(|key| other.keys().contains(key)) && one.is_same_story(&other)
}

#[test]
fn a_reprint_may_add_a_dateline_a_footer_and_a_headline_of_its_own() {
    let wire = format!("OSAKA, Dec. 25, 2026 /Wire/ -- {}\nDistributed by Wire.", RECALL.replacen('\n', " ", 2));
    let original = facts(1, "Acme recalls Alpha detergent", RECALL);
    assert!(one_story(original, facts(2, "Acme recalls Alpha detergent | Wire", &wire)));
    assert!(one_story(original, facts(2, "Leaking bottles prompt a refund offer", &wire)));

    let wire = format!("配信元：ワイヤー\n{}\nこのリリースの画像を見る", JAPANESE.replace("850g", "８５０ｇ"));
    assert!(one_story(
        facts(1, "洗剤の自主回収について", JAPANESE),
        facts(2, "【新着工業】洗剤の自主回収について", &wire)
    ));
}

#[test]
fn releases_from_one_template_are_two_stories_even_under_one_title() {
    for (text, from, to) in [
        (RECALL, "Alpha", "Beta"),
        (RECALL, "Acme Industries recalls", "Apex recalls"),
        (RECALL, "1.5 million", "15 million"),
        (RECALL, "K7", "M2"),
        (RECALL, "No injuries", "Two injuries"),
        (RECALL, "seventy years", "seventy days"),
        (JAPANESE, "しんちゃく", "まっしろ"),
        (JAPANESE, "850g", "900g"),
    ] {
        let other = text.replace(from, to);
        assert!(!one_story(facts(1, "Recall", text), facts(2, "Recall", &other)), "{to}");
    }
}

#[test]
fn one_text_under_headlines_that_name_different_things_is_two_stories() {
    assert!(!one_story(facts(1, "Recall of model X1", RECALL), facts(2, "Recall of model X2", RECALL)));
    assert!(!one_story(facts(1, "Results for March", RECALL), facts(2, "Results for April", RECALL)));
}

#[test]
fn equal_text_is_not_enough_within_a_source_or_weeks_apart_or_when_it_is_short() {
    assert!(!one_story(facts(1, "Recall", RECALL), facts(1, "Recall", RECALL)));
    let on = |source, day: i64| Facts { published: Some(Time(day * 86_400_000)), ..facts(source, "Recall", RECALL) };
    assert!(one_story(on(1, 0), on(2, 2)) && !one_story(on(1, 0), on(2, 20)));
    let teaser = "Read the whole of this release on our own web site.";
    assert!(!one_story(facts(1, "News", teaser), facts(2, "News", teaser)));
}

#[test]
fn a_canonical_link_to_another_site_names_the_original() {
    let original = Facts { link: Some("https://maker.example/news/1?utm_source=rss"), ..facts(1, "Recall", "") };
    let reprint =
        |canonical| Facts { link: Some("https://wire.example/77"), canonical, ..facts(2, "Bottles leak", "") };
    assert!(one_story(original, reprint(Some("http://maker.example/news/1"))));
    assert!(!one_story(original, reprint(Some("https://maker.example/news/2"))));
}

#[test]
fn a_link_that_many_articles_share_joins_none_of_them() {
    for shared in ["https://maker.example/", "https://maker.example/news/"] {
        let page =
            |source, link, title| Facts { link: Some(link), canonical: Some(shared), ..facts(source, title, "") };
        assert!(!one_story(page(1, "https://maker.example/1", "Recall"), page(2, "https://maker.example/2", "Prices")));
        assert!(!one_story(page(1, shared, "Recall"), page(2, shared, "Prices")));
    }
}

#[test]
fn a_feed_and_a_sitemap_that_list_one_page_tell_one_story() {
    let link = Some("https://maker.example/news/1");
    assert!(one_story(
        Facts { link, ..facts(1, "Recall", RECALL) },
        Facts { link, source: SourceId(2), ..Facts::default() }
    ));
}
