//! The answers of `why` and `status`.

use shinchaku_records::{Problem, State, Status, Why, Worker};
use shinchaku_shared::figures::{count, number};

use super::{cell, relative, seconds};
use crate::terminal::{Column, Table, Terminal, Tone};

/// The width of the longest state, and of the space after it.
const STATE: usize = 12;
/// With more sources than this, `why` lists only those of which there is something to say.
const FEW: usize = 10;

fn source_state(terminal: &mut Terminal, state: State, name: &str, message: &str, action: Option<&str>) {
    let tone = match state {
        State::Gap | State::Failed => Tone::Bad,
        State::Blocked | State::NotPolled | State::Doubtful | State::Empty => Tone::Doubt,
        State::New => Tone::Good,
        State::Filtered | State::Quiet => Tone::Plain,
    };
    let indent = || " ".repeat(STATE).into();
    terminal.spans(&[tone.of(format!("{:STATE$}", state.as_str().replace('_', " "))), Tone::Strong.of(name)]);
    terminal.spans(&[indent(), message.into()]);
    if let Some(action) = action {
        terminal.spans(&[indent(), Tone::Faint.of("next: "), action.into()]);
    }
}

pub(crate) fn problem(terminal: &mut Terminal, problem: &Problem) {
    source_state(terminal, problem.state, &problem.name, &problem.message, Some(&problem.action));
}

pub(crate) fn why(terminal: &mut Terminal, why: &Why) {
    terminal.line(Tone::Faint.of(format!("From {} to {}", why.from.plain(), why.to.plain())));
    why.message.lines().for_each(|line| terminal.line(line));
    let few = why.sources.len() <= FEW;
    let notable =
        why.sources.iter().filter(|source| few || !source.state.is_observed() || source.recovered || source.unread > 0);
    for (index, source) in notable.enumerate() {
        if index == 0 {
            terminal.line("");
        }
        source_state(terminal, source.state, &source.name, &source.message, source.action.as_deref());
    }
}

pub(crate) fn status(terminal: &mut Terminal, status: &Status) {
    let totals =
        format!("{}, {}; ", count(status.sources, "source", "sources"), count(status.entries, "entry", "entries"));
    let verdict = match status.problems {
        0 => Tone::Good.of("nothing needs attention"),
        problems => Tone::Bad.of(count(problems, "needs attention", "need attention")),
    };
    terminal.spans(&[Tone::Strong.of(totals), verdict]);
    if !status.attention.is_empty() {
        terminal.line("");
        status.attention.iter().for_each(|found| problem(terminal, found));
    }
    if let unlisted @ 1.. = status.problems.saturating_sub(status.attention.len() as u64) {
        terminal.line(format!("… and {} more; `shinchaku why` lists them all.", number(unlisted)));
    }
    let depth = |depth: Option<u64>| depth.map_or("unreachable".into(), number);
    let queues: Vec<_> = status
        .queues
        .iter()
        .map(|queue| format!("{} {}", queue.name.trim_start_matches("shinchaku."), depth(queue.depth)))
        .collect();
    terminal.line("");
    terminal.table(&Table::fields([
        ("version", Some(status.version.clone())),
        (
            "schedule",
            Some(match status.lag_seconds {
                0 => "on time".into(),
                lag => format!("{} behind", seconds(lag)),
            }),
        ),
        ("queues", super::listed(&queues)),
        ("articles", (status.articles_queued > 0).then(|| format!("{} to fetch", number(status.articles_queued)))),
        (
            "parked",
            Some(match status.dead {
                0 => "nothing".into(),
                dead => count(dead, "message", "messages"),
            }),
        ),
    ]));
    if !status.workers.is_empty() {
        terminal.line("");
        terminal.table(&workers(&status.workers));
    }
    if !status.hints.is_empty() {
        terminal.line("");
        status.hints.iter().for_each(|hint| terminal.spans(&[Tone::Doubt.of("hint: "), hint.into()]));
    }
}

fn workers(workers: &[Worker]) -> Table {
    let rows = workers.iter().map(|worker| {
        let state = match (&worker.trouble, worker.alive) {
            (_, false) => Tone::Bad.of("silent"),
            (Some(trouble), true) => Tone::Doubt.of(trouble),
            (None, true) => Tone::Good.of("working"),
        };
        [
            cell(Some(worker.role)),
            (&worker.name).into(),
            (&worker.version).into(),
            relative(worker.last_heard).into(),
            state,
        ]
    });
    Table::new(["WORKER", "NAME", "VERSION", "HEARD", "STATE"].map(Column::Left), rows).indented()
}
