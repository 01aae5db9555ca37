//! Every route that programs call, by topic.

use shinchaku_records::{
    Asked, AskedPolls, DeadMessage, Delivery, Discover, Discovery, Entry, EntryQuery, FastladderFeed, Feed, Fetched,
    Imported, Lease, LeaseQuota, NewFeed, NewNotification, NewSource, NewToken, Notification, NotificationTest, Paging,
    Poll, PollRequest, PollsDone, Repair, Replay, Replayed, RobotsRecord, Source, SourceQuery, Status, Token, Why,
    WhyQuery,
};
use utoipa::openapi::path::ParameterIn::{Header, Query};

use super::bodies::{PushedEntries, SourcePatch, UpdateFeed, UpdateFeeds, Updated};
use super::operation::{API_KEY, JSON, Operation, api, list, page, plain, record, route};
use crate::service::Intent;

const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn topics() -> [(&'static str, Vec<Operation>); 9] {
    [
        ("sources", sources()),
        ("polls", polls()),
        ("entries", entries()),
        ("notifications", notifications()),
        ("feeds", feeds()),
        ("crawlers", crawlers()),
        ("fastladder", fastladder()),
        ("websub", websub()),
        ("operations", operations()),
    ]
}

fn sources() -> Vec<Operation> {
    vec![
        api("GET /sources", "list_sources", "List the sources").query::<SourceQuery>().gives(page::<Source>()),
        api("POST /sources", "add_source", "Find the best way to watch a URL, and add it")
            .takes::<NewSource>()
            .response("201", "It is added.", [(JSON, record::<Source>())])
            .response("200", "It was watched already.", [(JSON, record::<Source>())]),
        api("GET /sources/{id}", "show_source", "Show a source").gives(record::<Source>()),
        api("PATCH /sources/{id}", "edit_source", "Change, pause or resume a source")
            .takes::<SourcePatch>()
            .gives(record::<Source>()),
        api("DELETE /sources/{id}", "remove_source", "Delete a source and its entries").gives(record::<Source>()),
        api("POST /sources/{id}/repair", "repair_source", "Propose a new selector or address")
            .gives(record::<Repair>()),
        api("POST /discover", "discover", "Find the ways to watch a site")
            .takes::<Discover>()
            .gives(record::<Discovery>()),
        api("POST /import", "import", "Add the sources of OPML or a list of URLs")
            .takes_as("text/x-opml", plain::<String>())
            .takes_as("text/plain", plain::<String>())
            .gives(record::<Imported>()),
        api("GET /export", "export", "The polled sources as OPML").gives_text(["text/x-opml"]),
    ]
}

fn polls() -> Vec<Operation> {
    let asked = "It is asked for, and can be waited on.";
    vec![
        api("POST /sources/{id}/poll", "poll_source", "Poll a source now").response(
            "202",
            asked,
            [(JSON, record::<Asked>())],
        ),
        api("POST /polls", "poll_sources", "Poll those named, all, or those that are due")
            .takes::<PollRequest>()
            .response("202", asked, [(JSON, record::<AskedPolls>())]),
        api("POST /polls/wait", "wait_for_polls", "Wait some seconds for any of these polls to be done")
            .takes::<AskedPolls>()
            .gives(record::<PollsDone>()),
        api("GET /polls", "list_polls", "The poll records, oldest first").query::<Paging>().gives(page::<Poll>()),
        api("GET /polls/{id}", "show_poll", "Show a poll, done or not").gives(record::<Poll>()),
        api("GET /sources/{id}/polls", "list_source_polls", "A source's poll records, oldest first")
            .query::<Paging>()
            .gives(page::<Poll>()),
        api("GET /sources/{id}/robots", "list_robots_files", "Each robots.txt that a source's origin has served")
            .query::<Paging>()
            .gives(page::<RobotsRecord>()),
        api("GET /why", "why", "May one report no news, and if not, why").query::<WhyQuery>().gives(record::<Why>()),
    ]
}

fn entries() -> Vec<Operation> {
    vec![
        api("GET /entries", "list_entries", "Entries in the order stored").query::<EntryQuery>().gives(page::<Entry>()),
        api("GET /events", "follow_entries", "Entries as server-sent events, each with its cursor as its id")
            .query::<EntryQuery>()
            .text(Header, "Last-Event-ID", "The cursor to go on after; it goes before `after`.")
            .gives_text(["text/event-stream"]),
        api("POST /sources/{id}/entries", "push", "Store entries from JSON, JSON Lines, a feed document or mail")
            .takes::<PushedEntries>()
            .takes_as("*/*", plain::<String>())
            .response("200", "All is committed.", [(JSON, record::<Poll>())]),
    ]
}

fn notifications() -> Vec<Operation> {
    vec![
        api("GET /notifications", "list_notifications", "List where news is sent")
            .query::<Paging>()
            .gives(page::<Notification>()),
        api("POST /notifications", "add_notification", "Send news to a webhook, a chat or a mail address")
            .takes::<NewNotification>()
            .response("201", "It is added. Only this answer has its secret.", [(JSON, record::<Notification>())]),
        api("DELETE /notifications/{id}", "remove_notification", "Stop sending").gives(record::<Notification>()),
        api("POST /notifications/{id}/test", "test_notification", "Send a test message")
            .gives(record::<NotificationTest>()),
        api("GET /deliveries", "list_deliveries", "List the messages that are owed, delivered or parked")
            .query::<Paging>()
            .gives(page::<Delivery>()),
    ]
}

fn feeds() -> Vec<Operation> {
    vec![
        api("GET /feeds", "list_feeds", "List the output feeds").query::<Paging>().gives(page::<Feed>()),
        api("POST /feeds", "add_feed", "Make a feed of a source, a tag or a search")
            .takes::<NewFeed>()
            .gives(record::<Feed>()),
        api("DELETE /feeds/{id}", "remove_feed", "Make a feed's key worthless").gives(record::<Feed>()),
        route("GET /feeds/{file}", "read_feed", "An output feed; `file` is its key and `.atom` or `.json`")
            .text(Header, "If-None-Match", "The `ETag` of an earlier answer.")
            .gives_text(["application/atom+xml", "application/feed+json"])
            .response("304", "Nothing has changed.", []),
    ]
}

fn crawlers() -> Vec<Operation> {
    let hand_back = api("POST /leases/{lease}", "hand_back", "Hand back the body as fetched").query::<Fetched>();
    let headers = ["Content-Encoding", "ETag", "Last-Modified", "Retry-After", "Cache-Control", "Expires"];
    vec![
        api("POST /leases", "take_leases", "Take the external sources that are due")
            .takes::<LeaseQuota>()
            .gives(page::<Lease>()),
        (headers.into_iter().fold(hand_back, |operation, name| operation.text(Header, name, "As the site sent it.")))
            .takes_as("*/*", plain::<String>())
            .gives(record::<Poll>()),
    ]
}

fn fastladder() -> Vec<Operation> {
    let mut operations = vec![
        route("POST /rpc/update_feed", "rpc_update_feed", "Store an item, and make its source if need be")
            .takes_as(FORM, record::<UpdateFeed>())
            .gives(record::<Updated>()),
        route("POST /rpc/update_feeds", "rpc_update_feeds", "Store several items, all or none")
            .takes_as(FORM, record::<UpdateFeeds>())
            .gives(record::<Updated>()),
    ];
    for (method, prefix) in [("GET", "rpc"), ("POST", "rpc_post")] {
        let reading = |name, summary| route(&format!("{method} /rpc/{name}"), &format!("{prefix}_{name}"), summary);
        let exports = [(JSON, list::<FastladderFeed>()), ("application/xml", plain::<String>())];
        operations.extend([
            reading("check_digest", "Those of these digests that are not stored, sorted")
                .text(Query, "digests", "A JSON list. Each is the SHA-1 of title and body without white space, in hex.")
                .gives(plain::<Vec<String>>()),
            reading("export", "The sources")
                .text(Query, "format", "`opml` or `json`.")
                .response("200", "Done.", exports),
        ]);
    }
    operations.into_iter().map(|operation| operation.secured(API_KEY, ["admin", "crawl"])).collect()
}

fn websub() -> Vec<Operation> {
    vec![
        route("GET /websub/{key}", "verify_intent", "Echo a hub's challenge, or take its denial")
            .query::<Intent>()
            .gives_text(["text/plain"]),
        route("POST /websub/{key}", "distribute", "Take a document from a hub")
            .text(Header, "X-Hub-Signature", "`sha1`, `sha256`, `sha384` or `sha512`, `=`, and the body's HMAC in hex.")
            .takes_as("*/*", plain::<String>())
            .response("202", "It is received, and stored if its signature is right.", []),
    ]
}

fn operations() -> Vec<Operation> {
    vec![
        api("GET /status", "status", "Totals, problems, queues and workers").gives(record::<Status>()),
        api("GET /dead", "list_dead", "List the parked messages").query::<Paging>().gives(page::<DeadMessage>()),
        api("GET /dead/{id}", "show_dead", "Show a parked message").gives(record::<DeadMessage>()),
        api("DELETE /dead/{id}", "drop_dead", "Drop a parked message").gives(record::<DeadMessage>()),
        api("POST /dead/replay", "replay_dead", "Try parked messages again")
            .takes::<Replay>()
            .gives(record::<Replayed>()),
        api("GET /tokens", "list_tokens", "List the tokens").query::<Paging>().gives(page::<Token>()),
        api("POST /tokens", "add_token", "Make a token that may only read, push or crawl")
            .takes::<NewToken>()
            .response("201", "It is made. Only this answer has its secret.", [(JSON, record::<Token>())]),
        api("DELETE /tokens/{id}", "revoke_token", "Revoke a token").gives(record::<Token>()),
        api("GET /openapi.json", "describe", "This description").gives(plain::<serde_json::Value>()),
        route("GET /healthz", "alive", "Whether the process is alive").gives_text(["text/plain"]),
        route("GET /readyz", "ready", "Whether it reaches its services").gives_text(["text/plain"]),
        route("GET /metrics", "metrics", "Metrics for Prometheus").gives_text(["application/openmetrics-text"]),
    ]
}
