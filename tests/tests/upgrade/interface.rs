//! Commands, flags, settings, routes, scopes, parameters, JSON fields and words, each as one line.

use std::collections::BTreeSet;

use serde_json::Value;
use shinchaku_tests::{Output, Role, Shinchaku, Way, command};

use crate::fixture;

/// The flags and settings of every program, and of every command within it.
async fn flags_and_settings() -> BTreeSet<String> {
    let workers = Role::ALL.iter().map(|role| vec![format!("shinchaku-{role}")]);
    let (mut unseen, mut lines) = (workers.chain([vec!["shinchaku".into()]]).collect::<Vec<_>>(), BTreeSet::new());
    while let Some(words) = unseen.pop() {
        let mut asking = command(&words[0]);
        asking.args(&words[1..]).arg("--help");
        let (help, name) = (Output::of(asking).await.stdout, words.join(" "));
        let mut is_command = false;
        for line in help.lines() {
            let (indent, first) = (line.len() - line.trim_start().len(), line.split_whitespace().next().unwrap_or(""));
            if indent == 0 {
                is_command = line == "Commands:";
            } else if is_command && indent == 2 && first != "help" {
                unseen.push([&words[..], &[first.to_owned()]].concat());
            } else if indent <= 6 {
                let flags = line.split_whitespace().take_while(|word| word.starts_with('-'));
                lines.extend(flags.map(|flag| format!("{name} {}", flag.trim_end_matches([',', '.']))));
            }
        }
        let settings = help.split("SHINCHAKU_").skip(1).filter_map(|rest| rest.split([' ', '=', ']', '\n']).next());
        let settings = settings.filter(|name| name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_'));
        lines.extend(settings.map(|setting| format!("{} SHINCHAKU_{setting}", words[0])));
        lines.insert(name);
    }
    // A flag that `shinchaku` itself takes is taken by each of its commands, and is listed once.
    let is_global = |line: &str| {
        let (command, flag) = line.rsplit_once(' ').unwrap_or_default();
        command.starts_with("shinchaku ") && flag.starts_with('-') && lines.contains(&format!("shinchaku {flag}"))
    };
    let pinning = std::env::var_os("SHINCHAKU_TEST_PIN").is_some();
    lines.iter().filter(|line| !(pinning && is_global(line))).cloned().collect()
}

/// Every name, type, word and scope within a part of the OpenAPI description, with the way to it.
fn facts(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            let is_schema = !path.ends_with(" properties");
            let is_prose = |name: &str| is_schema && ["description", "summary", "required", "tags"].contains(&name);
            for (name, field) in fields.iter().filter(|(name, _)| !is_prose(name)) {
                facts(&format!("{path} {name}"), field, lines);
            }
        }
        // The order of a list means nothing, but a parameter is known by its name.
        Value::Array(values) => values.iter().for_each(|value| {
            let name = value["name"].as_str().map(|name| format!(" {name}")).unwrap_or_default();
            facts(&format!("{path}{name}"), value, lines);
        }),
        fact => _ = lines.insert(format!("{path} {}", fact.as_str().map_or_else(|| fact.to_string(), str::to_owned))),
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_flag_setting_route_and_field_of_the_release_is_still_there() {
    let description = Shinchaku::start(Way::OneProcess).await.get("/api/v1/openapi.json").await;
    let mut offered = flags_and_settings().await;
    facts("route", &description["paths"], &mut offered);
    facts("record", &description["components"]["schemas"], &mut offered);
    let released = match std::env::var("SHINCHAKU_TEST_PIN") {
        Ok(folder) => {
            let text: String = offered.iter().map(|line| format!("{line}\n")).collect();
            std::fs::write(format!("{folder}/interface.txt"), &text).unwrap();
            text
        }
        Err(_) => String::from_utf8(fixture("interface.txt")).unwrap(),
    };
    for sample in ["shinchaku notify add --on", "shinchaku-fetcher SHINCHAKU_REDIS_URL", "record Entry properties link"]
    {
        assert!(released.contains(sample), "the fixture lacks {sample}");
    }
    assert_eq!(released.lines().filter(|line| !offered.contains(*line)).collect::<Vec<_>>(), [""; 0], "these are gone");
}
