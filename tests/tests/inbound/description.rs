//! The OpenAPI description, against what the API really answers.

use reqwest::Method;
use serde_json::{Map, Value, json};
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way};

use crate::{text, token};

pub(crate) fn operations(description: &Value) -> Vec<(Method, String, Value)> {
    let mut operations = Vec::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            operations.push((method.to_uppercase().parse().unwrap(), path.clone(), operation.clone()));
        }
    }
    operations
}

/// Whether a value has a schema's type and no field that the schema lacks.
fn fits(value: &Value, schema: &Value, description: &Value) -> bool {
    let schema = resolved(schema, description);
    if let Some(choices) = schema["oneOf"].as_array() {
        return choices.iter().any(|choice| fits(value, choice, description));
    }
    let is =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&json!(name)));
    match value {
        Value::Null => is("null"),
        Value::Bool(_) => is("boolean"),
        Value::Number(_) => is("integer"),
        Value::String(_) => is("string") && schema["enum"].as_array().is_none_or(|words| words.contains(value)),
        Value::Array(items) => is("array") && items.iter().all(|item| fits(item, &schema["items"], description)),
        Value::Object(fields) => {
            let parts = schema["allOf"].as_array().into_iter().flatten().chain([schema]);
            let parts = parts.filter_map(|part| resolved(part, description)["properties"].as_object());
            let known: Map<String, Value> = parts.flat_map(Map::clone).collect();
            let schema_of = |name| known.get(name).or(schema.get("additionalProperties"));
            fields.iter().all(|(name, field)| schema_of(name).is_some_and(|schema| fits(field, schema, description)))
        }
    }
}

fn resolved<'a>(schema: &'a Value, description: &'a Value) -> &'a Value {
    schema["$ref"].as_str().map_or(schema, |reference| description.pointer(&reference[1..]).unwrap())
}

#[tokio::test]
async fn what_the_api_answers_fits_its_description() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    site.put("/robots.txt", Page::text("User-agent: *\nDisallow: /private"));
    let url = site.put("/feed", Page::rss(&[Item::new("a").dated("2026-08-04T09:30:00Z")]));
    let source = shinchaku.record(&["add", &url, "--tag", "news"]).await;
    token(&shinchaku, "read", None).await;
    shinchaku.post("/api/v1/feeds", &json!({"tag": "news"})).await;
    shinchaku.post("/api/v1/notifications", &json!({"url": site.url("/hook")})).await;

    let cursor = shinchaku.get("/api/v1/entries").await["items"][0]["cursor"].take();
    let (description, mut checked) = (shinchaku.get("/api/v1/openapi.json").await, 0);
    for (method, route, operation) in operations(&description) {
        let schema = &operation["responses"]["200"]["content"]["application/json"]["schema"];
        let is_passed_over = ["describe", "show_dead"].contains(&text(&operation["operationId"]));
        if method == Method::GET && route.starts_with("/api/") && schema.is_object() && !is_passed_over {
            let id = if route.contains("/polls/") { &source["last_poll"]["id"] } else { &source["id"] };
            let answer = shinchaku.get(&route.replace("{id}", text(id)).replace("{cursor}", text(&cursor))).await;
            assert!(fits(&answer, schema, &description), "{route}: {answer:#}");
            assert!(!fits(&json!({"unheard_of": 1}), schema, &description));
            checked += 1;
        }
    }
    assert!(checked >= 12, "only {checked} routes were checked");
}
