//! CSV and its relatives.
//!
//! The splitting is our own because the `csv` crate reads two common faults without complaint: a space before an
//! opening quote splits the cell at its commas, and a quote that is never closed swallows the rows after it.

use std::borrow::Cow;

use tailboard_text::message;

use super::BadRow;
use super::fields::KnownHeaders;
use super::grid::{CellBudget, Form, Grid, Line, clean};
use super::layout::{HEADER_SEARCH_ROWS, header_index};
use crate::Problem;
use crate::export::FORMULA_STARTS;

/// In order of preference when the file does not tell them apart.
const SEPARATORS: [char; 5] = [',', '\t', ';', '|', '，'];

pub(super) fn read(text: &str, known: &KnownHeaders) -> Result<Grid, Problem> {
    let hint = text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n'));
    match hint.and_then(|(separator, rest)| Some((separator.parse().ok()?, rest))) {
        Some((separator, rest)) => split(rest, separator, usize::MAX),
        None => split(text, separator(text, known), usize::MAX),
    }
}

/// The separator that yields the most known headers, and then the most rows as wide as the header.
fn separator(text: &str, known: &KnownHeaders) -> char {
    let merit = |&separator: &char| {
        let lines = split(text, separator, 2 * HEADER_SEARCH_ROWS).ok()?.lines;
        let lines = lines.get(header_index(&lines, known)..)?;
        let (recognised, width) = (known.count(lines.first()?), lines[0].cells.len());
        let regular = lines.iter().filter(|line| line.cells.len() == width).count();
        Some((recognised, width > 1 && (recognised > 0 || 2 * regular > lines.len()), regular))
    };
    SEPARATORS.into_iter().rev().max_by_key(merit).unwrap_or(',')
}

fn split(mut rest: &str, separator: char, most_rows: usize) -> Result<Grid, Problem> {
    let mut grid = Grid { form: Form::Delimited, ..Grid::default() };
    let mut budget = CellBudget::default();
    let mut number = 0;
    while !rest.is_empty() && grid.lines.len() + grid.bad_rows.len() < most_rows {
        number += 1;
        let mut cells = Vec::with_capacity(grid.lines.last().map_or(0, |line| line.cells.len()));
        let mut unclosed = false;
        loop {
            let (cell, after) = quoted(rest, separator).unwrap_or_else(|| {
                let (cell, after) = rest.split_at(rest.find([separator, '\n']).unwrap_or(rest.len()));
                unclosed |= cell.trim_start().starts_with('"') && cell.matches('"').count() % 2 == 1;
                (cell.into(), after)
            });
            budget.spend(1)?;
            cells.push(clean(unguarded(&cell)));
            let mut after = after.chars();
            let ended = after.next() != Some(separator);
            rest = after.as_str();
            if ended {
                break;
            }
        }
        if unclosed {
            let reason = message!("有单元格的引号没有闭合", "a cell opens a quotation mark and does not close it");
            grid.bad_rows.push(BadRow { number, cells, reason });
        } else {
            grid.push(Line { number, cells });
        }
    }
    Ok(grid)
}

/// A quoted cell at the start of `text`, and what follows it.
fn quoted(text: &str, separator: char) -> Option<(Cow<'_, str>, &str)> {
    let inside = text.trim_start_matches(' ').strip_prefix('"')?;
    let after = |end: usize| inside[end + 1..].trim_start_matches(' ');
    let closes = |&end: &usize| after(end).is_empty() || after(end).starts_with([separator, '\n']);
    let mut end = inside.find('"')?;
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    if !closes(&end) {
        // Some exporters do not double a quote inside a cell. It then ends on this line, before another cell opens.
        let line = inside.split('\n').next()?;
        end = line.match_indices('"').map(|(at, _)| at).find(closes)?;
        (!line[..end].contains(&format!("{separator}\""))).then_some(())?;
    }
    let cell = &inside[..end];
    Some((if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() }, after(end)))
}

/// Takes off what exporters add to keep a cell as text: `'=…` and `="007"`.
fn unguarded(cell: &str) -> &str {
    let guarded = cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS));
    guarded.or_else(|| cell.strip_prefix("=\"")?.strip_suffix('"')).unwrap_or(cell)
}
