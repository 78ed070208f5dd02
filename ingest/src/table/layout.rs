//! Finding the table in a sheet that was laid out for people: titles, stacked headers, merged cells and totals.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use calamine::Dimensions;
use tailboard_text::message;

use super::fields::{KnownHeaders, header_key};
use super::grid::{CellBudget, Form, Grid, Line};
use super::{BadRow, Row, Table, listed_rows};
use crate::{Problem, limits};

/// How many rows with values are searched for the header.
pub(super) const HEADER_SEARCH_ROWS: usize = 30;

const TOTALS: [&str; 10] =
    ["合计", "总计", "小计", "共计", "累计", "汇总", "total", "totals", "grandtotal", "subtotal"];
/// What the lines under a table begin with, before a colon.
const FOOTERS: [&str; 18] = [
    "注",
    "备注",
    "说明",
    "填表说明",
    "填表人",
    "填报人",
    "制表",
    "制表人",
    "编制",
    "编制人",
    "审核",
    "审核人",
    "批准",
    "填报单位",
    "导出时间",
    "note",
    "notes",
    "source",
];

/// The line with the most known headers. Without any, the first line that is about as full as the fullest.
pub(super) fn header_index(lines: &[Line], known: &KnownHeaders) -> usize {
    let lines = &lines[..lines.len().min(HEADER_SEARCH_ROWS)];
    let fullest = lines.iter().map(|line| line.values().count()).max().unwrap_or(0);
    let is_full = |line: &Line| 2 * line.values().count() > fullest;
    let best =
        lines.iter().map(|line| (known.count(line), is_full(line))).enumerate().rev().max_by_key(|&(_, merit)| merit);
    best.map_or(0, |(index, _)| index)
}

/// Fills in a table's columns and rows, and returns notes on the rows left out.
pub(super) fn fill(table: &mut Table, grid: Grid, known: &KnownHeaders) -> Result<Vec<String>, Problem> {
    let Grid { form, mut lines, bad_rows, merges, counts_from_1904, hidden_rows, guessed_encoding, .. } = grid;
    let header = if form == Form::Keyed { Header::single(&lines, 0) } else { Header::find(&lines, &merges, known) };
    let mut body = lines.split_off(header.end);
    let header_width = header.names.len();
    let width = match form {
        Form::Delimited => header_width,
        _ => body.iter().map(|line| line.cells.len()).fold(header_width, usize::max),
    };
    let mut budget = CellBudget::default();
    budget.spend(width.saturating_mul(body.len()))?;
    table.counts_from_1904 = counts_from_1904;
    table.bad_rows = bad_rows;

    let mut notes = Vec::from_iter(guessed_encoding.map(|name| message!("按 {name} 编码读取", "read as {name} text")));
    let mut sections = Vec::new();
    if form != Form::Keyed {
        let mut note = |what: String, numbers: Vec<usize>| notes.extend(listed_rows(&what, &numbers));
        let footer = body.iter().rev().take_while(|line| is_footer(line, width) || is_total(line)).count();
        let footer = body.split_off(body.len() - footer);
        note(
            message!("表尾的合计或备注，不作为表中的行", "left out as totals or notes under the table"),
            footer.iter().map(|line| line.number).collect(),
        );
        note(
            message!("合计行，未读取", "left out as a total"),
            body.extract_if(.., |line| is_total(line)).map(|line| line.number).collect(),
        );
        let own = &lines[header.start..];
        let repeats = |line: &mut Line| own.iter().any(|header| header.values().eq(line.values()));
        note(
            message!("重复的表头，未读取", "left out as a repeat of the header"),
            body.extract_if(.., repeats).map(|line| line.number).collect(),
        );
        let named = header.names.iter().filter(|name| !name.is_empty()).count();
        let banners = merges.iter().filter(|area| named > 1 && (area.end.1 - area.start.1) as usize + 1 >= named);
        let banners: HashSet<_> = banners.map(|area| area.start.0 as usize + 1).collect();
        sections.extend(body.extract_if(.., |line| banners.contains(&line.number) && line.values().count() == 1));
        note(
            message!("横跨全表的小标题，未读取", "left out as a heading across the table"),
            sections.iter().map(|line| line.number).collect(),
        );
        let last_row = body.last().map_or(0, |line| line.number);
        let under = sections.iter().chain(&footer).filter(|line| line.number > last_row && !is_total(line));
        table.notes = under.map(|line| (line.number, line.values().collect::<Vec<_>>().join(" "))).collect();
        let last_named = header.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        let short = body.iter().filter(|line| form == Form::Delimited && line.cells.len() <= last_named);
        note(
            message!(
                "单元格少于表头，末尾几列按空白读取",
                "has fewer cells than the header, so its last columns are empty"
            ),
            short.map(|line| line.number).collect(),
        );
    }
    spread_merges(&mut body, &merges, width, &mut budget)?;

    let mut sections = sections.iter().peekable();
    let mut section = None;
    for Line { number, mut cells } in body {
        while let Some(heading) = sections.next_if(|heading| heading.number < number) {
            section = heading.values().next().map(Arc::from);
        }
        if let Some(reason) = fault(&cells, width) {
            table.bad_rows.push(BadRow { number, cells, reason });
        } else {
            cells.resize(width, String::new());
            table.rows.push(Row { number, cells, section: section.clone() });
        }
    }
    table.bad_rows.sort_by_key(|row| row.number);
    let numbers = table.rows.iter().map(|row| row.number);
    let hidden: Vec<_> = numbers.filter(|number| hidden_rows.binary_search(number).is_ok()).collect();
    notes.extend(listed_rows(&message!("隐藏的行，照常读取", "hidden in the sheet, and read all the same"), &hidden));
    header.name_columns(table, width);
    Ok(notes)
}

fn fault(cells: &[String], width: usize) -> Option<String> {
    if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
        let count = cells.len();
        return Some(message!(
            "这一行有 {count} 个单元格，表头只有 {width} 个。含分隔符的文字请加引号",
            "it has {count} cells and the header has {width}; put text that holds the separator in quotes"
        ));
    }
    let long =
        cells.iter().position(|cell| cell.len() > limits::CELL_CHARS && cell.chars().count() > limits::CELL_CHARS);
    long.map(|column| {
        message!(
            "第 {} 个单元格超过 {} 字的上限",
            "its cell {} is past the limit of {} characters",
            column + 1,
            limits::CELL_CHARS
        )
    })
}

/// A word for "total" with nothing but figures beside it.
fn is_total(line: &Line) -> bool {
    let is_figure = |cell: &str| {
        let cell = cell.trim_matches(|c: char| "共计条项次起人个%/—-:： ".contains(c));
        cell.chars().all(|c| c.is_numeric() || ".,".contains(c))
    };
    let mut words = line.values().filter(|cell| !is_figure(cell));
    let (Some(word), None) = (words.next(), words.next()) else { return false };
    let key = header_key(word);
    TOTALS.iter().any(|total| key.strip_prefix(total).is_some_and(is_figure))
}

fn is_footer(line: &Line, width: usize) -> bool {
    let label = line.values().next().and_then(|cell| cell.split_once([':', '：']));
    width > 1 && label.is_some_and(|(label, _)| FOOTERS.contains(&header_key(label).as_str()))
}

/// Copies the value of each merged area into all its cells. A row with no value of its own stays out of the table.
fn spread_merges(
    lines: &mut [Line],
    merges: &[Dimensions],
    width: usize,
    budget: &mut CellBudget,
) -> Result<(), Problem> {
    for area in merges {
        let Ok(first) = lines.binary_search_by_key(&(area.start.0 as usize + 1), |line| line.number) else { continue };
        let value = lines[first].cell(area.start.1 as usize).to_owned();
        let columns = area.start.1 as usize..width.min(area.end.1 as usize + 1);
        for line in lines[first..].iter_mut().take_while(|line| line.number <= area.end.0 as usize + 1) {
            budget.spend(columns.len() * (1 + value.len() / 64))?;
            line.cells.resize(width, String::new());
            columns.clone().for_each(|column| line.cells[column].clone_from(&value));
        }
    }
    Ok(())
}

/// The one or two lines that name the columns.
struct Header {
    start: usize,
    /// The first line of data.
    end: usize,
    names: Vec<String>,
    /// What stands above each name, or nothing.
    groups: Vec<String>,
    /// The names only divide their groups, as 市 and 县 do, and say little alone.
    subdivided: bool,
}

impl Header {
    fn single(lines: &[Line], index: usize) -> Self {
        Self { start: index, end: index + 1, names: lines[index].cells.clone(), groups: Vec::new(), subdivided: false }
    }

    fn find(lines: &[Line], merges: &[Dimensions], known: &KnownHeaders) -> Self {
        let index = header_index(lines, known);
        let line = &lines[index];
        let above = index.checked_sub(1).map(|index| &lines[index]).filter(|above| above.number + 1 == line.number);
        let below = lines.get(index + 1).filter(|below| below.number == line.number + 1);
        let mut header = if below.is_some_and(|below| subdivides(line, below, merges)) {
            Self { subdivided: true, ..Self::stacked(lines, index) }
        } else if below.is_some_and(|below| known.count(line) == 0 && repeats_names(line) && !repeats_names(below)) {
            Self::stacked(lines, index)
        } else if above.is_some_and(|above| is_group_line(above, line)) {
            Self::stacked(lines, index - 1)
        } else {
            Self::single(lines, index)
        };
        // Units, or the same header in another language.
        let is_unit = |cell: &str| {
            ["-", "kV", "%"].contains(&cell) || cell.starts_with(['(', '（']) && cell.ends_with([')', '）'])
        };
        let adds_nothing = |line: &Line| {
            let values = line.values().count();
            header.names.len() > 1
                && (line.values().all(is_unit) || values > 1 && 2 * known.count(line) > values.max(2))
        };
        header.end += usize::from(lines.get(header.end).is_some_and(adds_nothing));
        header
    }

    fn stacked(lines: &[Line], index: usize) -> Self {
        let (upper, lower) = (&lines[index], &lines[index + 1]);
        let mut header =
            Self { start: index, end: index + 2, names: Vec::new(), groups: Vec::new(), subdivided: false };
        let mut group = "";
        for column in 0..upper.cells.len().max(lower.cells.len()) {
            let (above, below) = (upper.cell(column), lower.cell(column));
            // A group reaches to the right over empty cells, whether they are merged or the file cannot say.
            let stands_alone = below.is_empty() || below == above;
            group = if stands_alone {
                ""
            } else if above.is_empty() {
                group
            } else {
                above
            };
            header.names.push(if stands_alone { above } else { below }.into());
            header.groups.push(group.into());
        }
        header
    }

    fn name_columns(mut self, table: &mut Table, width: usize) {
        self.names.resize(width, String::new());
        self.groups.resize(width, String::new());
        let mut uses = HashMap::<&str, usize>::new();
        self.names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
        let mut taken = HashSet::new();
        for (column, (name, group)) in self.names.iter().zip(&self.groups).enumerate() {
            let qualified = !group.is_empty() && (self.subdivided || uses[name.as_str()] > 1);
            let mut name = if qualified { format!("{group}/{name}") } else { name.replace('\n', "") };
            if name.is_empty() {
                name = format!("#{}", column + 1);
            }
            while !taken.insert(name.clone()) {
                name = format!("{name} (#{})", column + 1);
            }
            table.columns.push(name);
        }
        table.groups = self.groups;
    }
}

fn repeats_names(line: &Line) -> bool {
    2 * line.values().collect::<HashSet<_>>().len() <= line.values().count()
}

/// Whether the line above the names groups them, rather than being a title or a line such as 填报单位：….
fn is_group_line(above: &Line, names: &Line) -> bool {
    let names_a_gap = (0..above.cells.len()).any(|c| names.cell(c).is_empty() && !above.cell(c).is_empty());
    let is_prose = above.values().any(|cell| cell.contains([':', '：']) || cell.starts_with('#'));
    !is_prose && (above.values().count() > 1 || names_a_gap && above.cell(0).is_empty())
}

/// Whether `below` holds only the parts of headers that span several columns of `line`.
fn subdivides(line: &Line, below: &Line, merges: &[Dimensions]) -> bool {
    let row = line.number as u32 - 1;
    if merges.iter().any(|area| area.start.0 == row && area.end.0 == row + 1) {
        return true;
    }
    let spanned = |column: usize| line.cell(column).is_empty() && !below.cell(column).is_empty();
    let columns = 0..below.cells.len();
    let mut filled = columns.clone().filter(|&column| !below.cell(column).is_empty());
    columns.clone().skip(1).any(spanned)
        && (0..line.cells.len()).any(|column| !line.cell(column).is_empty() && below.cell(column).is_empty())
        && filled.all(|column| spanned(column) || spanned(column + 1))
        && below.values().all(|cell| cell.chars().count() <= 12 && !cell.starts_with(|c: char| c.is_ascii_digit()))
}
