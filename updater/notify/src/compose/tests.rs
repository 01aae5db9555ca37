use serde_json::Value;

use super::*;

const HOSTILE: &str = "@everyone @here <!channel> <@123> [safe](https://evil.example) **bold**\r\nBcc: x@evil.example";

fn entry(title: &str, link: &str) -> Entry {
    Entry { title: Some(title.into()), link: Some(link.into()), ..Entry::default() }
}

fn messages(name: &str, entries: &[Entry], format: Channel) -> Vec<OutboxMessage> {
    let source = SourceLabel { id: SourceId(1), name: name.into(), url: None, kind: Kind::Feed, tags: Vec::new() };
    let (source, entries) = (Some(source), entries.iter().collect());
    compose(&Notice { source, entries, ..Notice::new(Topic::New, Time(0)) }, format)
}

/// What the service would show.
fn text(outgoing: &OutboxMessage, format: Channel) -> String {
    let field = |name| serde_json::from_str::<Value>(&outgoing.body).unwrap()[name].as_str().unwrap().to_owned();
    match format {
        Channel::Slack => field("text"),
        Channel::Discord => field("content"),
        _ => outgoing.body.clone(),
    }
}

#[test]
fn every_entry_is_in_one_message_and_no_message_is_too_long() {
    let mut random = fastrand::Rng::with_seed(6);
    let pieces = ["&", "*", "@here", "新", "a ", "<"];
    let mut entries: Vec<Entry> = (0..400)
        .map(|number| {
            let title = pieces[number % pieces.len()].repeat(random.usize(..700));
            entry(&format!("#{number}; {title}"), &format!("https://news.example/{}", "x".repeat(random.usize(..5000))))
        })
        .collect();
    entries.push(entry("#400;", "https://news.example/"));
    for (format, limit) in [
        (Channel::Discord, 2000),
        (Channel::Slack, 4000),
        (Channel::Ntfy, 4096),
        (Channel::Mail, 100_000),
        (Channel::Webhook, 100_000),
    ] {
        for piece in pieces {
            let messages = messages(&piece.repeat(300), &entries, format);
            let texts: Vec<String> = messages.iter().map(|outgoing| text(outgoing, format)).collect();
            assert!(texts.iter().all(|text| text.len() <= limit), "{format}");
            let all = texts.concat();
            let numbers = all.split('#').skip(1).map(|rest| rest.split_once(';').unwrap().0.parse::<usize>().unwrap());
            assert!(numbers.eq(0..=400), "{format}");
        }
    }
}

#[test]
fn a_publisher_can_call_nobody_and_format_nothing() {
    let entries = [entry(HOSTILE, "https://news.example/@everyone>|<!here>")];
    for format in [Channel::Slack, Channel::Discord] {
        let outgoing = &messages(HOSTILE, &entries, format)[0];
        let text = text(outgoing, format).replace("\\<", "").replace("\\[", "");
        assert!(!["@everyone", "@here", "<!", "<@"].iter().any(|call| text.contains(call)), "{text}");
        assert!(format == Channel::Slack || !text.contains("[safe") && !text.contains("**bold"), "{text}");
        assert!(!outgoing.subject.contains(['\r', '\n']));
    }
}

#[test]
fn an_entry_without_a_title_shows_its_text_or_its_link() {
    let untitled = Entry { content: Some("<p>Just <b>this</b></p>".into()), ..Entry::default() };
    let bare = Entry { link: Some("https://news.example/a".into()), ..Entry::default() };
    let outgoing = &messages("News", &[untitled, bare, Entry::default()], Channel::Mail)[0];
    assert_eq!(outgoing.subject, "News: 3 new entries");
    assert_eq!(outgoing.body, "Just this\n\nhttps://news.example/a\n\n(no title)");
}
