//! Signing in. The reader's token is the password, and also what the app is given to send with each request.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use shinchaku_service::{Context, Result};
use shinchaku_shared::ids::Digest;

use super::call::{Call, anonymous_parameters, identify};

pub(super) async fn client_login(State(context): State<Context>, request: Request) -> Result<Response> {
    let (parameters, _) = anonymous_parameters(request).await?;
    let [name, token] = ["Email", "Passwd"].map(|name| parameters.get(name).unwrap_or_default());
    // A phone's keyboard puts a capital at the start of a name.
    let reader = identify(&context, token).await?.filter(|reader| reader.name.to_lowercase() == name.to_lowercase());
    Ok(match (reader, parameters.get("output")) {
        (None, _) => (StatusCode::UNAUTHORIZED, "Error=BadAuthentication\n").into_response(),
        (Some(_), Some("json")) => Json(json!({ "SID": token, "LSID": token, "Auth": token })).into_response(),
        (Some(_), _) => format!("SID={token}\nLSID={token}\nAuth={token}\n").into_response(),
    })
}

pub(super) async fn token(call: Call) -> String {
    call.token
}

pub(super) async fn user_info(call: Call) -> Json<Value> {
    let name = call.reader.name;
    let id = (Digest::of(&name).0 & i64::from(i32::MAX)).to_string();
    Json(json!({ "userId": id, "userName": name, "userProfileId": id, "userEmail": name }))
}
