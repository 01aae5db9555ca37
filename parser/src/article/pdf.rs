//! The text of a PDF file, put back into paragraphs.

use pdfboss_core::{Document, Error};
use pdfboss_text::{ReadingOrder, TextSpan, extract_spans_reporting};
use shinchaku_shared::outcome::{Failure, Reason};
use unicode_normalization::UnicodeNormalization;

use super::{is_cjk, published, weight};
use crate::item::Draft;
use crate::warnings::Warnings;
use crate::{Input, date, html};

const MAX_PAGES: usize = 200;
/// The most drawing instructions that are read from one file, after decompression.
const MAX_CONTENT_BYTES: usize = 32 << 20;
/// A title or a date stands within so many paragraphs of the start.
const OPENING: usize = 12;

/// Readers accept some bytes before the signature.
pub(super) fn is_pdf(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    memchr::memmem::find(start, b"%PDF-").is_some_and(|at| !start[..at].contains(&b'<'))
}

pub(super) fn read(input: Input<'_>, warnings: &mut Warnings) -> Result<Draft, Failure> {
    let bytes = input.bytes.to_vec();
    let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| paragraphs_of(bytes, warnings)));
    let paragraphs = read.map_err(|_| unreadable("is damaged"))??;
    if paragraphs.is_empty() {
        return Err(unreadable("has no text; it may be a scan"));
    }
    let zone = input.zone()?;
    let opening = &paragraphs[..paragraphs.len().min(OPENING)];
    let dateline =
        |paragraph: &Paragraph| published::within(&paragraph.text, &zone).filter(|_| weight(&paragraph.text) < 60);
    // The title that a file declares is mostly that of the template or the word processor's file, so it is not used.
    // Where all the opening is of one size, "各位" and the sender's name are too short to be taken for the title.
    let title = (opening.iter().rev())
        .filter(|paragraph| {
            (8..300).contains(&weight(&paragraph.text)) && date::parse(&paragraph.text, &zone).is_none()
        })
        .max_by_key(|paragraph| {
            (!paragraph.text.ends_with(['。', '.']), weight(&paragraph.text) >= 20, paragraph.size.round() as i32)
        });
    Ok(Draft {
        title: title.map(|paragraph| paragraph.text.clone()),
        published: opening.iter().find_map(dateline).or_else(|| published::in_url(input.url?, &zone)),
        content: Some(
            paragraphs.iter().map(|paragraph| format!("<p>{}</p>\n", html::from_text(&paragraph.text))).collect(),
        ),
        ..Draft::default()
    })
}

fn unreadable(why: &str) -> Failure {
    Failure::new(Reason::Unreadable, format!("the PDF file {why}"))
}

fn paragraphs_of(bytes: Vec<u8>, warnings: &mut Warnings) -> Result<Vec<Paragraph>, Failure> {
    let document = Document::load(bytes).map_err(|error| match error {
        Error::Encrypted => unreadable("needs a password"),
        other => unreadable(&format!("is damaged: {other}")),
    })?;
    if document.is_locked() {
        return Err(unreadable("needs a password"));
    }
    let (mut paragraphs, mut content_bytes) = (Vec::new(), 0);
    for index in 0..document.page_count() {
        let page = document.page(index).ok();
        content_bytes += page.as_ref().and_then(|page| page.content(&document).ok()).map_or(0, |content| content.len());
        if index == MAX_PAGES || content_bytes > MAX_CONTENT_BYTES {
            let limit = format!("the limit of {MAX_PAGES} pages or {} MiB of content", MAX_CONTENT_BYTES >> 20);
            if paragraphs.is_empty() {
                return Err(Failure::new(Reason::TooLarge, format!("the PDF file is past {limit}")));
            }
            warnings.add_line("limit", || format!("only the first {index} pages were read, because of {limit}"));
            break;
        }
        let spans = page.and_then(|page| extract_spans_reporting(&document, &page, ReadingOrder::default()).ok());
        if spans.as_ref().is_none_or(|(_, report)| !report.skipped.is_empty()) {
            warnings.add("some of the PDF file's text could not be read");
        }
        paragraphs.extend(join_lines(lines(&spans.map(|(spans, _)| spans).unwrap_or_default())));
    }
    Ok(paragraphs)
}

/// A line of text, which runs to the right or, in Japanese, downwards.
struct Line {
    text: String,
    size: f32,
    start: (f32, f32),
    end: (f32, f32),
}

impl Line {
    fn is_date(&self) -> bool {
        let text = self.text.trim();
        text.len() < 60 && date::find(text).first() == Some(&(0..text.len()))
    }

    fn length(&self) -> f32 {
        (self.end.0 - self.start.0).hypot(self.end.1 - self.start.1)
    }
}

struct Paragraph {
    text: String,
    size: f32,
}

fn lines(spans: &[TextSpan]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut before: Option<&TextSpan> = None;
    for span in spans {
        let text: String = span.text.chars().flat_map(usual_form).collect();
        match (before.and_then(|before| gap_on_line(before, span)), lines.last_mut()) {
            (Some(gap), Some(line)) => {
                // Justified Japanese is set with gaps between its characters, which are not spaces.
                let is_spaced = line.text.ends_with(is_cjk) || text.starts_with(is_cjk);
                if gap > span.size * if is_spaced { 1.5 } else { 0.17 } {
                    line.text.push(' ');
                }
                line.text.push_str(&text);
                (line.end, line.size) = ((span.end_x, span.end_y), line.size.max(span.size));
            }
            _ => lines.push(Line { text, size: span.size, start: (span.x, span.y), end: (span.end_x, span.end_y) }),
        }
        before = Some(span);
    }
    lines.retain(|line| !line.text.trim().is_empty());
    lines
}

/// The space between two spans, if the second continues the line of the first.
fn gap_on_line(before: &TextSpan, span: &TextSpan) -> Option<f32> {
    let size = before.size.max(span.size);
    if (span.y - before.y).abs() < size / 2.0 && before.rotate % 180 == 0 && !before.vertical {
        return Some(span.x - before.end_x);
    }
    // Vertical text is often drawn one upright character at a time.
    let runs_down = |span: &TextSpan| span.vertical || span.rotate % 180 != 0 || span.text.chars().count() == 1;
    let drop = before.end_y - span.y;
    let is_below = (span.x - before.x).abs() < size && (-size..size * 2.0).contains(&drop);
    (runs_down(before) && runs_down(span) && is_below).then_some(if before.rotate == 0 { 0.0 } else { drop })
}

/// A line continues the paragraph if the line before it was full, and is of the same size and close by.
fn join_lines(lines: Vec<Line>) -> Vec<Paragraph> {
    let longest = lines.iter().map(Line::length).fold(0.0, f32::max);
    let largest = lines.iter().map(|line| line.size).fold(0.0, f32::max);
    let smallest = lines.iter().map(|line| line.size).fold(largest, f32::min);
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut before: Option<&Line> = None;
    for line in &lines {
        let continues = before.is_some_and(|before| {
            let apart = (before.start.0 - line.start.0).abs().max((before.start.1 - line.start.1).abs());
            let is_headline = line.size == largest && largest > smallest * 1.2;
            // In a column every line is shorter than the page's longest, so a line that ends no sentence goes on too.
            let is_full = before.length() > longest * 0.85
                || (before.length() > longest * 0.4 && !before.text.trim_end().ends_with(['.', '。', ':', '：']));
            (before.size - line.size).abs() < 0.5
                && !before.is_date()
                && !line.is_date()
                && if is_headline {
                    (before.start.1 - line.start.1).abs() < line.size * 2.0
                } else {
                    is_full && apart < line.size * 2.2
                }
        });
        let text = html::collapse(&line.text);
        match paragraphs.last_mut().filter(|_| continues) {
            Some(paragraph) => {
                if !paragraph.text.ends_with(is_cjk) && !text.starts_with(is_cjk) && !paragraph.text.ends_with('-') {
                    paragraph.text.push(' ');
                }
                paragraph.text.push_str(&text);
            }
            None => paragraphs.push(Paragraph { text, size: line.size }),
        }
        before = Some(line);
    }
    paragraphs
}

/// Fonts map some glyphs to look-alikes, such as radicals, ligatures and vertical forms, which no search would match.
fn usual_form(character: char) -> Vec<char> {
    /// Each radical that Unicode does not normalize, followed by its character.
    const RADICALS: &str = "⺠民⻁虎⻄西⻑長⻘青⻝食⻤鬼⻨麦⻩黄⻫斉⻭歯⻯竜⻲亀";
    match character {
        '\u{2e80}'..='\u{2eff}' => vec![RADICALS.chars().skip_while(|it| *it != character).nth(1).unwrap_or(character)],
        '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fb06}' | '\u{fe10}'..='\u{fe4f}' => {
            std::iter::once(character).nfkc().collect()
        }
        _ => vec![character],
    }
}
