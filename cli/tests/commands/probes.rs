//! The commands that need no database.

use serde_json::json;

use crate::harness::{Product, Site, feed};

/// A sitemap or an index of `(location, lastmod)`.
fn sitemap(root: &str, row: &str, rows: &[(&str, &str)]) -> String {
    let rows =
        rows.iter().map(|(place, lastmod)| format!("<{row}><loc>{place}</loc><lastmod>{lastmod}</lastmod></{row}>"));
    format!("<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">{}</{root}>", rows.collect::<String>())
}

#[test]
fn sitemap_keeps_what_is_recent_and_allowed_and_names_what_it_leaves_out() {
    let (product, site) = (Product::new(), Site::new());
    site.serve("/robots.txt", 200, "User-agent: *\nDisallow: /private/\nAllow: /private/note\nSitemap: ~/index.xml\n");
    let children = [("~/september.xml", "2026-09-30"), ("~/october.xml", "2026-10-01"), ("~/index.xml", "")];
    site.serve("/index.xml", 200, &sitemap("sitemapindex", "sitemap", &children));
    let urls = [
        ("~/a", "2026-10-02"),
        ("~/private/secret", "2026-10-02"),
        ("~/private/note", ""),
        ("https://other.example/a", ""),
        ("~/private/old", "2026-08-01"),
        ("~/a", "2026-10-02"),
    ];
    site.serve("/october.xml", 200, &sitemap("urlset", "url", &urls));

    let ran = product.run(&format!("sitemap {} --since 2026-10-01", site.origin));

    assert_eq!((ran.status, ran.output.replace(&site.origin, "").as_str()), (0, "/a\n/private/note\n"));
    let notes = ran.notes.replace(&site.origin, "");
    assert!(
        notes.ends_with("skip(robots): /private/secret\nskip(host): https://other.example/a\nkept=2 skipped=2\n"),
        "{notes}"
    );
    assert!(!site.was_asked_for("/september.xml"));
}

#[test]
fn sitemap_goes_on_past_a_broken_child_and_then_fails() {
    let (product, site) = (Product::new(), Site::new());
    site.serve("/sitemap.xml", 200, &sitemap("sitemapindex", "sitemap", &[("~/lost.xml", ""), ("~/good.xml", "")]));
    site.serve("/good.xml", 200, &sitemap("urlset", "url", &[("~/a", "")]));
    let ran = product.run(&format!("sitemap {}", site.origin));
    assert_eq!(ran.status, 1);
    assert!(ran.notes.contains("/lost.xml") && ran.notes.ends_with("kept=1 skipped=0\n"), "{ran:?}");
}

#[test]
fn a_robots_txt_that_answers_5xx_forbids_everything() {
    let (product, site) = (Product::new(), Site::new());
    site.serve("/robots.txt", 503, "");
    assert_eq!(product.records(&format!("robots {}/a", site.origin))[0]["allowed"], false);
    let ran = product.run(&format!("sitemap {} --json", site.origin));
    assert_eq!((ran.status, &ran.records()[0]["error"]["reason"]), (1, &json!("robots_unreachable")));
    assert!(!site.was_asked_for("/sitemap.xml"));
}

#[test]
fn robots_names_the_deciding_line_and_succeeds_for_either_answer() {
    let product = Product::new();
    product.write("robots.txt", "User-agent: *\nDisallow: /private/\n");
    let ran = product.run("robots https://example.com/private/a --file robots.txt");
    assert_eq!((ran.status, ran.output.as_str()), (0, "disallowed by line 2: Disallow: /private/\n"));
}

#[test]
fn looking_at_a_site_leaves_no_data_folder_behind() {
    let (product, site) = (Product::new(), Site::new());
    let url = site.serve("/feed", 200, &feed(&["one", "two"]));
    assert_eq!(product.records(&format!("parse {url}"))[0]["entries"][1]["title"], "two");
    assert_eq!(product.records(&format!("discover {url}"))[0]["candidates"][0]["url"], url);
    assert!(!product.folder.path().join("data").exists());
}

#[test]
fn discover_that_finds_nothing_fails_and_lists_what_it_tried() {
    let (product, site) = (Product::new(), Site::new());
    let ran = product.run(&format!("discover {}", site.serve("/", 200, "<html><p>Welcome</p></html>")));
    assert_eq!(ran.status, 1);
    assert!(ran.output.contains("/sitemap.xml") && ran.notes.contains("not found by these checks"), "{ran:?}");
}

#[test]
fn parse_reads_a_page_as_one_article() {
    let product = Product::new();
    product.write("page.html", "<nav>Menu</nav><h1>Alpha is recalled</h1><p>2026-03-04</p><p>Bottles may leak.</p>");
    let entry = &product.records("parse page.html --kind article")[0]["entries"][0];
    assert_eq!([&entry["title"], &entry["published"]], ["Alpha is recalled", "2026-03-04T00:00:00Z"]);
    let shown = product.run("parse page.html --kind article").output;
    assert!(shown.ends_with("\nBottles may leak.\n") && !shown.contains("Menu"), "{shown}");
    assert_eq!(product.run("parse page.html --kind article --select p").status, 2);
}
