//! All sources over one period, in a few sentences.

use shinchaku_records::{SourceState, State, Why};
use shinchaku_shared::figures::count;

use super::Period;

pub fn answer(mut sources: Vec<SourceState>, period: Period) -> Why {
    sources.sort_by_key(|source| (source.state, source.source));
    let (new, filtered) = sources.iter().fold((0, 0), |sum, source| (sum.0 + source.new, sum.1 + source.filtered));
    let complete =
        !sources.is_empty() && sources.iter().all(|source| source.state.is_observed() && !may_hide_news(source));
    let message = if sources.is_empty() {
        "Nothing was watched in this period. Add a source with `shinchaku add URL`.".into()
    } else {
        sentences(&sources, new, filtered).join(" ")
    };
    Why { from: period.from, to: period.to, complete, new, filtered, message, sources }
}

/// Whether an entry that its filter hides may pass once its article is read.
fn may_hide_news(source: &SourceState) -> bool {
    source.unread > 0 && source.filtered > 0
}

fn sentences(sources: &[SourceState], new: u64, filtered: u64) -> Vec<String> {
    let number = |wanted: &dyn Fn(&SourceState) -> bool| sources.iter().filter(|source| wanted(source)).count() as u64;
    let listed = |states: &[(State, &str, &str)]| {
        let counts = states.iter().map(|(state, one, many)| (number(&|source| source.state == *state), one, many));
        counts.filter(|(n, ..)| *n > 0).map(|(n, one, many)| count(n, one, many)).collect::<Vec<_>>().join(", ")
    };
    let (total, unobserved) = (sources.len() as u64, number(&|source| !source.state.is_observed()));
    let entries = count(new, "new entry", "new entries");
    let mut sentences = vec![match (new, unobserved + number(&may_hide_news)) {
        (0, 0) => "You may report no news.".to_owned(),
        (0, _) => "Do not report \"no news\": nothing new was seen, but not everything could be seen.".to_owned(),
        (_, 0) => format!("There is news: {entries}."),
        (_, _) => format!("There is news: {entries}, and there may be more."),
    }];
    sentences.push(match (total, unobserved) {
        (1, 0) => "The source was fully observed.".to_owned(),
        (_, 0) => format!("All {total} sources were fully observed."),
        _ => {
            let causes = listed(&[
                (State::Gap, "had a gap", "had gaps"),
                (State::Failed, "was failing", "were failing"),
                (State::Blocked, "was blocked", "were blocked"),
                (State::NotPolled, "was not polled", "were not polled"),
                (State::Doubtful, "was doubtful", "were doubtful"),
            ]);
            let verb = if unobserved == 1 { "was" } else { "were" };
            format!("{unobserved} of {} {verb} not fully observed: {causes}.", count(total, "source", "sources"))
        }
    });
    let calm =
        listed(&[(State::Quiet, "source was quiet", "sources were quiet"), (State::Empty, "was empty", "were empty")]);
    sentences.extend((!calm.is_empty()).then(|| format!("{calm}.")));
    sentences.extend((filtered > 0).then(|| format!("A filter hid {}.", count(filtered, "entry", "entries"))));
    let unread: u64 = sources.iter().map(|source| source.unread).sum();
    sentences.extend(
        (unread > 0).then(|| format!("A filter could not see the text of {}.", count(unread, "entry", "entries"))),
    );
    let recovered = number(&|source| source.recovered && source.state.is_observed());
    sentences.extend(
        (recovered > 0)
            .then(|| format!("{} for a time and recovered.", count(recovered, "source failed", "sources failed"))),
    );
    sentences
}
