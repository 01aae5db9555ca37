//! What a reader repaired or doubted.

/// How much of a publisher's text a message quotes, in characters.
const QUOTED: usize = 80;

/// One line for each kind of repair or doubt, in the order met.
#[derive(Debug, Default)]
pub(crate) struct Warnings {
    kinds: Vec<&'static str>,
    lines: Vec<String>,
}

impl Warnings {
    pub(crate) fn add(&mut self, kind: &'static str) {
        self.add_line(kind, || kind.to_owned());
    }

    /// Adds `kind` with the first example of it.
    pub(crate) fn add_example(&mut self, kind: &'static str, example: &str) {
        self.add_line(kind, || format!("{kind}, such as {}", quote(example)));
    }

    /// Adds `line`, unless there is one of this kind already.
    pub(crate) fn add_line(&mut self, kind: &'static str, line: impl FnOnce() -> String) {
        if !self.has(kind) {
            self.kinds.push(kind);
            self.lines.push(line());
        }
    }

    pub(crate) fn has(&self, kind: &str) -> bool {
        self.kinds.contains(&kind)
    }

    pub(crate) fn into_lines(self) -> Vec<String> {
        self.lines
    }
}

/// The start of a publisher's text, in quotes and with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth(QUOTED) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}
