//! The one thing to do about a problem.

/// A link or a button.
#[derive(Debug, PartialEq)]
pub(in crate::console) struct Action {
    pub label: &'static str,
    pub path: String,
    /// Whether it does something, and so is a form.
    pub posts: bool,
}

impl Action {
    /// The console's way to do what `why` or `status` advises as a command.
    pub(in crate::console) fn of(command: &str) -> Action {
        let words: Vec<&str> = command.split(' ').skip(1).collect();
        let (label, path, posts) = match words[..] {
            ["poll", "--all"] => ("Poll all", "/poll".into(), true),
            ["poll", source] => ("Poll now", format!("/sources/{source}/poll"), true),
            ["repair", source] => ("Repair", format!("/sources/{source}/repair"), true),
            ["resume", source] => ("Resume", format!("/sources/{source}/resume"), true),
            ["log", source] => ("Open the log", format!("/sources/{source}#log"), false),
            ["edit", source, ..] => ("Settings", format!("/sources/{source}/settings"), false),
            ["dead", ..] => ("See what is parked", "/operations/parked".into(), false),
            ["notify", ..] => ("See the deliveries", "/operations/deliveries".into(), false),
            _ => ("See the workers", "/operations".into(), false),
        };
        Action { label, path, posts }
    }
}
