use std::fs;
use std::io::Read;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{StatusCode, Version};
use shinchaku_shared::body::Body;
use shinchaku_shared::time::Time;

use super::*;

fn settings() -> Settings {
    Settings::from_flags([]).unwrap()
}

fn url(path: &str) -> Url {
    format!("https://example.com{path}").parse().unwrap()
}

fn capture(path: &str, status: u16, headers: &[(&'static str, &str)], body: &'static str) -> Capture {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    Capture {
        url: url(path),
        at: Time::now(),
        address: None,
        version: Version::HTTP_2,
        method: reqwest::Method::GET,
        request_headers: HeaderMap::new(),
        request_body: bytes::Bytes::new(),
        status: StatusCode::from_u16(status).unwrap(),
        response_headers: headers.collect(),
        body: Body::plain(body),
        truncated: None,
    }
}

fn record_at(path: &Path, offset: u64) -> String {
    let mut record = String::new();
    let bytes = fs::read(path).unwrap();
    flate2::read::GzDecoder::new(&bytes[offset as usize..]).read_to_string(&mut record).unwrap();
    record
}

#[tokio::test]
async fn the_same_payload_is_a_revisit_after_a_restart_too_and_white_space_counts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let first = Archive::in_file(&path, &settings()).write(capture("/a", 200, &[], "one two")).await.unwrap();
    let archive = Archive::in_file(&path, &settings());
    let again = archive.write(capture("/b", 200, &[], "one two")).await.unwrap();
    let spaced = archive.write(capture("/a", 200, &[], "one  two")).await.unwrap();

    assert!(record_at(&path, first.offset).ends_with("HTTP/1.1 200 OK\r\n\r\none two\r\n\r\n"));
    let revisit = record_at(&path, again.offset);
    assert!(revisit.contains("WARC-Type: revisit") && !revisit.contains("one two"), "{revisit}");
    assert!(revisit.contains("WARC-Refers-To-Target-URI: https://example.com/a\r\n"), "{revisit}");
    assert_eq!(again.digest, first.digest);
    assert!(record_at(&path, spaced.offset).contains("WARC-Type: response"));
}

#[tokio::test]
async fn credentials_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let mut exchange = capture("/a", 200, &[("set-cookie", "s=secret"), ("etag", "\"kept\"")], "");
    let mut key = HeaderValue::from_static("secret");
    key.set_sensitive(true);
    exchange.request_headers.insert("x-key", key);
    exchange.request_headers.insert("authorization", HeaderValue::from_static("Bearer secret"));
    Archive::in_file(&path, &settings()).write(exchange).await.unwrap();

    let mut all = String::new();
    flate2::read::MultiGzDecoder::new(fs::File::open(&path).unwrap()).read_to_string(&mut all).unwrap();
    assert!(all.contains("kept") && !all.contains("secret"), "{all}");
}

#[tokio::test]
async fn a_file_that_is_cut_at_any_byte_loses_only_its_last_record() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let archive = Archive::in_file(&path, &settings());
    archive.write(capture("/a", 200, &[], "first")).await.unwrap();
    let last = archive.write(capture("/b", 200, &[], "second")).await.unwrap().offset as usize;
    drop(archive);
    let whole = fs::read(&path).unwrap();

    let zeros = [&whole[..last], &[0; 100]].concat();
    for damaged in (last..whole.len()).map(|length| &whole[..length]).chain([&zeros[..]]) {
        fs::write(&path, damaged).unwrap();
        let archive = Archive::in_file(&path, &settings());
        archive.resume().await.unwrap();
        assert_eq!(fs::read(&path).unwrap(), whole[..last], "cut at {}", damaged.len());
        assert!(archive.has_page(&url("/a"), 0).await && !archive.has_page(&url("/b"), 0).await);
    }
}

#[tokio::test]
async fn a_file_that_is_no_archive_or_is_in_use_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (notes, busy) = (folder.path().join("notes.txt"), folder.path().join("a.warc.gz"));
    fs::write(&notes, "mine").unwrap();
    let refusal = Archive::in_file(&notes, &settings()).resume().await.unwrap_err();
    assert!(refusal.message.contains("not a compressed WARC file"), "{refusal}");
    assert_eq!(fs::read(&notes).unwrap(), b"mine");

    let holder = Archive::in_file(&busy, &settings());
    holder.resume().await.unwrap();
    let refusal = Archive::in_file(&busy, &settings()).resume().await.unwrap_err();
    assert!(refusal.message.contains("another process"), "{refusal}");
}

#[tokio::test]
async fn a_page_is_not_held_until_its_redirects_end_in_a_final_answer() {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::in_file(&folder.path().join("a.warc.gz"), &settings());
    archive.write(capture("/old", 301, &[("location", "/new")], "")).await.unwrap();
    archive.write(capture("/new", 503, &[], "")).await.unwrap();
    assert!(!archive.has_page(&url("/old"), 10).await);
    archive.write(capture("/new", 200, &[], "page")).await.unwrap();
    assert!(archive.has_page(&url("/old"), 10).await);
}

#[tokio::test]
async fn files_rotate_and_each_holds_its_own_payloads() {
    let folder = tempfile::tempdir().unwrap();
    let archive =
        |warc_size| Archive::in_folder(&Settings { warc_dir: Some(folder.path().into()), warc_size, ..settings() });
    let first = archive(1 << 20).write(capture("/a", 200, &[], "page")).await.unwrap();
    let resumed = archive(1 << 20).write(capture("/b", 200, &[], "other")).await.unwrap();
    let rotated = archive(1000).write(capture("/a", 200, &[], "page")).await.unwrap();

    assert_eq!(resumed.file, first.file);
    assert_ne!(rotated.file, first.file);
    assert!(record_at(&folder.path().join(&rotated.file), rotated.offset).contains("WARC-Type: response"));
    let is_open = |record: &WarcRecord| folder.path().join(format!("{}.open", record.file)).exists();
    assert_eq!((is_open(&first), is_open(&rotated)), (false, true));
}
