//! Columns that line up, whatever the width of their characters.

use unicode_width::UnicodeWidthStr;

use super::{Span, Tone, text};

const GUTTER: usize = 2;
/// No column is squeezed below this many cells.
const NARROWEST: usize = 16;

/// A column's heading, and how its cells are set.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    /// Never cut.
    Left(&'static str),
    Right(&'static str),
    /// Cut when the table is wider than the terminal.
    Elastic(&'static str),
}

impl Column {
    fn heading(self) -> &'static str {
        let (Column::Left(heading) | Column::Right(heading) | Column::Elastic(heading)) = self;
        heading
    }
}

pub(crate) struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Span>>,
    indent: usize,
}

impl Table {
    /// If no column has a heading, there is no row of headings.
    pub(crate) fn new<const N: usize>(columns: [Column; N], rows: impl IntoIterator<Item = [Span; N]>) -> Self {
        let headed = columns.iter().any(|column| !column.heading().is_empty());
        let headings = headed.then(|| columns.map(|column| Tone::Faint.of(column.heading())));
        Table { columns: columns.into(), rows: headings.into_iter().chain(rows).map(Vec::from).collect(), indent: 0 }
    }

    /// Names with their values. Those without a value are left out.
    pub(crate) fn fields(fields: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Self {
        let given = |(name, value): (_, Option<String>)| Some([Tone::Faint.of(name), value?.into()]);
        Table::new([Column::Left(""); 2], fields.into_iter().filter_map(given)).indented()
    }

    pub(crate) fn indented(self) -> Self {
        Table { indent: 2, ..self }
    }

    pub(super) fn lines(&self, screen: Option<usize>) -> impl Iterator<Item = Vec<Span>> {
        let widths = self.widths(screen);
        self.rows.iter().map(move |row| {
            let mut line = vec![Span::from(" ".repeat(self.indent))];
            for ((cell, column), &width) in row.iter().zip(&self.columns).zip(&widths).filter(|(_, width)| **width > 0)
            {
                let shown = text::fit(&cell.text, width);
                let spare = width.saturating_sub(shown.width());
                let before = if matches!(column, Column::Right(_)) { spare } else { 0 };
                line.extend([
                    " ".repeat(before).into(),
                    cell.tone.of(shown),
                    " ".repeat(spare - before + GUTTER).into(),
                ]);
            }
            line
        })
    }

    fn widths(&self, screen: Option<usize>) -> Vec<usize> {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].text.width()).max().unwrap_or(0);
        let mut widths: Vec<usize> = (0..self.columns.len()).map(widest).collect();
        let total = self.indent + widths.iter().sum::<usize>() + GUTTER * widths.len().saturating_sub(1);
        for _ in screen.unwrap_or(total)..total {
            let elastic =
                widths.iter_mut().zip(&self.columns).filter(|(_, column)| matches!(column, Column::Elastic(_)));
            match elastic.map(|(width, _)| width).max() {
                Some(width) if *width > NARROWEST => *width -= 1,
                _ => break,
            }
        }
        widths
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::line::render;

    fn shown(rows: [[&str; 2]; 2], screen: Option<usize>) -> String {
        let table = Table::new([Column::Elastic("NAME"), Column::Right("NEW")], rows.map(|row| row.map(Span::from)));
        table.lines(screen).map(|line| render(&line, false)).collect()
    }

    #[test]
    fn japanese_text_lines_up() {
        assert_eq!(shown([["お知らせ", "7"], ["ﾋﾞｰﾙ", "12"]], None), "NAME      NEW\nお知らせ    7\nﾋﾞｰﾙ       12\n");
    }

    #[test]
    fn a_long_cell_gives_way_to_the_screen() {
        let table = shown([[&"新着".repeat(20), "7"], ["short", "12"]], Some(30));
        assert!(table.contains('…') && table.lines().all(|line| line.width() == 30), "{table}");
    }
}
