//! A fake web on loopback.

mod item;
mod page;
mod site;

pub use item::Item;
pub use page::Page;
pub use site::{Request, Site};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, client};

    #[tokio::test]
    async fn a_tagged_page_answers_304_until_it_changes_and_every_request_is_logged() {
        let (site, client) = (Site::on_host(2), client());
        let url = site.put("/feed", Page::rss(&[Item::new("a&b").dated("2026-08-04T09:30:00Z")]).tagged());
        let first = Answer::to(client.get(&url)).await;
        assert!(url.starts_with("http://127.0.0.2:"));
        assert!(first.text.contains("<title>a&amp;b</title>") && first.text.contains("Tue, 04 Aug 2026 09:30:00 GMT"));

        let again = || Answer::to(client.get(format!("{url}?x")).header("if-none-match", &first.headers["etag"]));
        again().await;
        site.put("/feed", Page::rss(&[]).tagged());
        again().await;
        site.remove("/feed");
        again().await;
        let statuses: Vec<_> = site.requests("/feed").iter().filter_map(Request::status).collect();
        assert_eq!(statuses, [200, 304, 200, 404]);
    }
}
