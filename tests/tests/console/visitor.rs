//! A person at the console, in a browser without scripts.

use reqwest::Method;
use shinchaku_tests::{Answer, Shinchaku};

pub(crate) struct Visitor<'a> {
    shinchaku: &'a Shinchaku,
    pub cookie: String,
    pub csrf: String,
}

pub(crate) fn header<'a>(answer: &'a Answer, name: &str) -> &'a str {
    answer.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

/// Every piece of `text` that stands between `before` and `after`.
pub(crate) fn between<'a>(text: &'a str, before: &str, after: &str) -> Vec<&'a str> {
    text.split(before).skip(1).filter_map(|rest| Some(rest.split_once(after)?.0)).collect()
}

pub(crate) async fn follow_link(shinchaku: &Shinchaku, query: &str) -> Answer {
    Answer::to(shinchaku.anonymous(Method::GET, &format!("/login?token={}{query}", shinchaku.token()))).await
}

impl Visitor<'_> {
    pub(crate) async fn sign_in(shinchaku: &Shinchaku) -> Visitor<'_> {
        let cookie = header(&follow_link(shinchaku, "").await, "set-cookie").split(';').next().unwrap().to_owned();
        let mut visitor = Visitor { shinchaku, cookie, csrf: String::new() };
        visitor.csrf = between(&visitor.page("/").await, "name=\"csrf\" value=\"", "\"")[0].to_owned();
        visitor
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.shinchaku.anonymous(method, path).header("cookie", &self.cookie)
    }

    /// The HTML of a screen that must be there.
    pub(crate) async fn page(&self, path: &str) -> String {
        let answer = Answer::to(self.request(Method::GET, path)).await;
        assert_eq!(answer.status, 200, "{path}: {answer:#?}");
        answer.text
    }

    pub(crate) async fn send(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        Answer::to(self.request(Method::POST, path).form(&[fields, &[("csrf", &self.csrf)]].concat())).await
    }

    /// Sends a form that must be accepted, and returns the screen that it leads to.
    pub(crate) async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let answer = self.send(path, fields).await;
        if answer.status == 303 {
            return self.page(header(&answer, "location")).await;
        }
        assert_eq!(answer.status, 200, "{path}: {answer:#?}");
        answer.text
    }
}
