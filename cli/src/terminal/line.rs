//! A line of output, as pieces of clean text that each have a tone.

use clap::builder::styling::{AnsiColor, Style};

use super::text;

/// What a piece of text means to the reader. Colour only repeats what the words say.
#[derive(Clone, Copy, Default)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Doubt,
    Bad,
}

impl Tone {
    pub(crate) fn of(self, text: impl AsRef<str>) -> Span {
        Span { tone: self, text: text::clean(text.as_ref()).into_owned() }
    }

    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Doubt => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        }
    }
}

/// Text that has been cleaned: the only kind that is printed for people.
#[derive(Clone, Default)]
pub(crate) struct Span {
    pub(super) tone: Tone,
    pub(super) text: String,
}

impl<T: AsRef<str>> From<T> for Span {
    fn from(text: T) -> Self {
        Tone::Plain.of(text)
    }
}

/// Joins spans into a line that ends in a line feed.
pub(super) fn render(spans: &[Span], colour: bool) -> String {
    let mut line = String::new();
    for Span { tone, text } in spans {
        let style = tone.style();
        match colour && !text.is_empty() {
            true => line += &format!("{style}{text}{style:#}"),
            false => line += text,
        }
    }
    line.truncate(line.trim_end_matches(' ').len());
    line + "\n"
}
