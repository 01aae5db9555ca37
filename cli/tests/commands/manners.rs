//! Exit statuses, pipes, and what reaches a terminal.

use std::process::Stdio;

use crate::harness::{Product, feed};

#[test]
fn wrong_usage_is_2_and_failed_work_is_1_with_an_error_object() {
    let product = Product::new();
    assert_eq!(product.run("add https://example.com/ --every soon").status, 2);
    let ran = product.run("parse missing.xml --json");
    assert_eq!(ran.status, 1);
    assert_eq!(ran.records()[0]["error"]["reason"], "not_found");
    assert!(ran.output.contains("missing.xml"));
}

#[test]
fn a_publishers_control_characters_are_not_printed() {
    let product = Product::new();
    product.write("feed.json", &feed(&["plain\x1b[2J\u{9b}1m\u{202e}text"]));
    for line in ["parse feed.json", "parse feed.json --json"] {
        let output = product.run(line).output;
        assert!(output.contains("plain") && !output.contains(['\x1b', '\u{9b}', '\u{202e}']), "{output:?}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let (product, (reader, writer)) = (Product::new(), std::io::pipe().unwrap());
    product.write("feed.json", &feed(&["one"]));
    drop(reader);
    let ran = product.command("parse feed.json").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((ran.status.code(), ran.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn completions_and_the_man_page_cover_nested_commands_and_hold_no_secret() {
    let product = Product::new();
    assert!(product.run("completions bash").output.contains("revoke"));
    let page = product.command("man").env("SHINCHAKU_TOKEN", "open-sesame").output().unwrap().stdout;
    let page = String::from_utf8(page).unwrap();
    assert!(page.contains(".SS \"shinchaku dead replay") && !page.contains("open-sesame"), "{page}");
}
