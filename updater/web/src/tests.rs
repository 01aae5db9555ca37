use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Body;
use axum::http::Request;
use axum::http::header::{ALLOW, AUTHORIZATION};
use serde_json::{Value, json};
use shinchaku_service::{Context, DataFolder, Mode};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::worker::Stage;
use tower::ServiceExt;

use crate::router::{router, routes_for_programs};

async fn open() -> (Context, tempfile::TempDir) {
    let scratch = tempfile::tempdir().unwrap();
    let settings = Settings::from_flags(["--data-dir", scratch.path().to_str().unwrap()]).unwrap();
    let folder = DataFolder::open(&settings).unwrap();
    let stage = Stage::in_process(Arc::new(settings), Shutdown::new());
    let context = shinchaku_service::open(stage, &folder, Mode::Command).await.unwrap();
    (context, scratch)
}

/// A router does not list its paths, but shows them. Its fallback shows as `/` and as a private wildcard.
fn paths(router: &impl std::fmt::Debug) -> BTreeSet<String> {
    let shown = format!("{router:?}");
    let quoted = shown.split('"').skip(1).step_by(2);
    let is_fallback = |path: &str| path == "/" || path.contains("__private__");
    quoted.filter(|text| text.starts_with('/') && !is_fallback(text)).map(str::to_owned).collect()
}

#[tokio::test]
async fn the_description_has_just_the_routes_that_the_router_has() {
    let (context, _scratch) = open().await;
    let (routes, description) = routes_for_programs(&context);
    let mut served = BTreeSet::new();
    for path in paths(&routes) {
        let request =
            Request::trace(path.replace(['{', '}'], "")).header(AUTHORIZATION, format!("Bearer {}", context.token));
        let refusal = router(&context).oneshot(request.body(Body::empty()).unwrap()).await.unwrap();
        let methods = refusal.headers()[ALLOW].to_str().unwrap().split(',').filter(|method| *method != "HEAD");
        served.extend(methods.map(|method| format!("{} {path}", method.to_lowercase())));
    }
    let description = json!(description);
    let described = description["paths"].as_object().unwrap().iter();
    let described = described
        .flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |method| format!("{method} {path}")));
    let differences: Vec<_> = served.symmetric_difference(&described.collect()).cloned().collect();
    assert_eq!(differences, [""; 0], "each is served or described, but not both");
    assert!(served.contains("post /api/v1/leases/{lease}"));
}

fn texts_under<'a>(value: &'a Value, key: &str) -> Vec<&'a str> {
    let within: Vec<&Value> = match value {
        Value::Object(fields) => fields.values().collect(),
        other => other.as_array().into_iter().flatten().collect(),
    };
    value[key].as_str().into_iter().chain(within.into_iter().flat_map(|value| texts_under(value, key))).collect()
}

#[tokio::test]
async fn every_reference_leads_to_a_schema_and_every_operation_has_a_name_of_its_own() {
    let description = json!(routes_for_programs(&open().await.0).1);
    let references = texts_under(&description, "$ref");
    assert!(references.contains(&"#/components/schemas/Enclosure"));
    for reference in references {
        assert!(description.pointer(&reference[1..]).is_some(), "{reference}");
    }
    let names = texts_under(&description, "operationId");
    assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), names.len());
}
