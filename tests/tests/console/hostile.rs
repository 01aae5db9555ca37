//! What a publisher writes stays text.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Page, Shinchaku, Site, Way};

use crate::visitor::{Visitor, between, header};

const MARKUP: &str = "\"'></title></textarea></pre><script>alert(1)</script><style>*{color:red}</style><img src=/x>";

#[tokio::test]
async fn no_screen_lets_markup_through_or_holds_inline_code() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let feed = json!({ "version": "https://jsonfeed.org/version/1.1", "title": MARKUP, "items": [
        { "id": "1", "url": "javascript:alert(1)", "title": MARKUP, "content_html": format!("<p id=main>seen{MARKUP}") },
        { "id": "2", "url": site.url("/\"onfocus=\"alert(1)"), "title": "新しいビール", "content_text": "Новое пиво" },
    ]});
    site.put("/robots.txt", Page::text(format!("# {MARKUP}")));
    let url = site.put("/feed", Page::new("application/feed+json", feed.to_string()));
    shinchaku.record(&["add", &url, "--tag", MARKUP, "--exclude", &format!("never{MARKUP}")]).await;
    site.put("/feed", Page::html(MARKUP).status(500));
    shinchaku.records_with(1, &["poll", "1"]).await;
    site.put("/feed", Page::new("application/feed+json", feed.to_string()));

    let visitor = Visitor::sign_in(&shinchaku).await;
    let mut answers = vec![visitor.send("/add", &[("url", &url)]).await, visitor.send("/sources/1/repair", &[]).await];
    let screens = "/ /coverage /why /why?source=1 /sources /sources/1 /sources/1/robots /sources/1/settings \
                   /sources/1/feed /entries /operations /operations/parked /operations/deliveries /operations/tokens \
                   /operations/readers /sources/1/readers /login";
    for path in screens.split(' ') {
        answers.push(Answer::to(visitor.request(Method::GET, path)).await);
    }
    assert!(answers.iter().all(|answer| answer.status == 200), "{answers:#?}");
    for (path, field) in [("/entries", "search"), ("/entries", "source"), ("/coverage", "on"), ("/", "done")] {
        answers.push(Answer::to(visitor.request(Method::GET, path).query(&[(field, MARKUP)])).await);
    }
    for answer in &answers {
        let (html, policy) = (&answer.text, header(answer, "content-security-policy"));
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{answer:#?}");
        assert_eq!(header(answer, "content-type"), "text/html; charset=utf-8");
        assert_eq!([html.matches("<script").count(), html.matches("<img").count()], [1, 1], "{html}");
        assert!(["<style", " style=", "\"onfocus", "id=main"].iter().all(|mark| !html.contains(mark)), "{html}");
        for address in between(html, "href=\"", "\"") {
            assert!(address.starts_with(['/', '#']) || address.starts_with("http://127.0.0.1:"), "{address}");
        }
    }
    let entries = visitor.page("/entries").await;
    assert!(entries.contains("lang=\"ja\" dir=\"auto\">新しいビール<"), "{entries}");
    assert!(entries.contains("lang=\"ru\" dir=\"auto\">Новое пиво<"), "{entries}");
    assert!(visitor.page("/sources/1/robots").await.contains("&#60;script&#62;alert(1)"));
}
