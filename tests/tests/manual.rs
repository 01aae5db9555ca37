//! The manual is true of the programs.

use std::fs;
use std::path::PathBuf;

use shinchaku_shared::outcome::{Outcome, Reason};
use shinchaku_tests::{Item, Output, Page, Process, Shinchaku, Site, Way, command, eventually, project};

fn read(path: &str) -> String {
    fs::read_to_string(project().join(path)).unwrap()
}

/// The arguments of each of the README's lines that runs `shinchaku`, with `url` in place of every address.
fn readme_commands(url: &str) -> Vec<Vec<String>> {
    let arguments = |line: &str| {
        let rest = line.strip_prefix("shinchaku ").or_else(|| line.strip_prefix("cargo run --release -- "))?;
        let words = rest.split_whitespace().take_while(|word| *word != "#");
        Some(words.map(|word| if word.starts_with("https://") { url } else { word }.to_owned()).collect())
    };
    read("README.md").lines().filter_map(arguments).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_commands_of_the_readme_work() {
    let site = Site::new();
    let url = site.put("/news/", Page::rss(&Item::several("recall", 0..3)));
    let (servers, others): (Vec<_>, Vec<_>) = readme_commands(&url).into_iter().partition(|words| words[0] == "serve");
    assert!(servers.len() >= 2 && others.len() >= 5);
    for words in servers {
        let shinchaku = Shinchaku::new(Way::OneProcess).await.without("ALLOW_PRIVATE").without("DATABASE_URL");
        let serve = Process::spawn(shinchaku.program("shinchaku").args(&words));
        eventually("it prints the link to its console", async || serve.log().contains("/login")).await;
        let log = serve.log();
        let server = log.split_whitespace().find_map(|word| word.split_once("login")).unwrap().0;
        let shinchaku = shinchaku.with("SERVER", server);
        eventually("it has stored entries", async || !shinchaku.records(&["entries"]).await.is_empty()).await;
        assert!(serve.terminate().await.success(), "{words:?}");
    }
    let shinchaku = Shinchaku::new(Way::OneProcess).await.without("ALLOW_PRIVATE");
    for words in others {
        let output = shinchaku.run(&words.iter().map(String::as_str).collect::<Vec<_>>()).await;
        assert_eq!(output.status, Some(0), "{words:?}: {output:#?}");
    }
    assert_eq!(shinchaku.records(&["entries"]).await.len(), 3);
}

#[tokio::test]
async fn every_setting_is_in_the_manual() {
    let mut help = command("shinchaku");
    help.arg("--help");
    let (help, manual) = (Output::of(help).await.stdout, read("docs/settings.md"));
    let names: Vec<&str> =
        help.split("[env: SHINCHAKU_").skip(1).filter_map(|rest| rest.split(['=', ']']).next()).collect();
    assert!(names.contains(&"HOST_DELAY"));
    for name in names {
        assert!(manual.contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn every_outcome_and_reason_is_in_the_manual() {
    let outcomes = Outcome::ALL.iter().map(|outcome| format!("| `{outcome}` |"));
    let reasons = Reason::ALL.iter().map(|reason| format!("| `{reason}` | {} |", reason.outcome()));
    for row in outcomes.chain(reasons) {
        assert!(read("docs/outcomes.md").contains(&row), "{row}");
    }
}

#[test]
fn every_link_between_pages_leads_somewhere_and_the_readme_lists_every_page() {
    let pages: Vec<PathBuf> = fs::read_dir(project().join("docs")).unwrap().map(|file| file.unwrap().path()).collect();
    for page in &pages {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(read("README.md").contains(&format!("(docs/{name})")), "{name}");
    }
    for page in pages.into_iter().chain([project().join("README.md")]).filter(|page| page.extension().unwrap() == "md")
    {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{} links to {target}", page.display());
        }
    }
}
