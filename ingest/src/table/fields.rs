//! Which column holds which field.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use tailboard_text::date::DateOrder;
use tailboard_text::{fold, message};

use super::Table;
use super::grid::Line;
use crate::Problem;

/// Something that a caller looks for in a table, with the headers that it usually has.
///
/// Headers are listed with `|` between them. They match whatever their case, width, spacing and punctuation, and with
/// or without a remark in brackets. The field's own name is the header of last resort.
#[derive(Debug, Clone)]
pub struct Field {
    name: String,
    /// Header keys, best first. Two columns in one tier are ambiguous.
    tiers: Vec<Vec<String>>,
    lookalikes: Vec<String>,
    need: Need,
    guessed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Need {
    Optional,
    Required,
    OneOf,
}

impl Field {
    /// An optional field and its usual headers.
    pub fn new(name: impl Into<String>, headers: &str) -> Self {
        let tiers = vec![keys(headers)];
        Self { name: name.into(), tiers, lookalikes: Vec::new(), need: Need::Optional, guessed: true }
    }

    /// A field that only a [`Mapping`] can give a column.
    pub fn mapped_only(name: impl Into<String>) -> Self {
        Self { guessed: false, ..Self::new(name, "") }
    }

    /// Adds headers that are as sure as its first.
    pub fn also(mut self, headers: &str) -> Self {
        self.tiers[0].extend(keys(headers));
        self
    }

    /// Adds vaguer headers, which count only when none of those before them is present.
    pub fn or(mut self, headers: &str) -> Self {
        self.tiers.push(keys(headers));
        self
    }

    /// Names headers that resemble the field and mean something else. They are never chosen, and the user is told.
    pub fn unlike(mut self, headers: &str) -> Self {
        self.lookalikes = keys(headers);
        self
    }

    /// A sheet without this field is not one of the caller's tables.
    pub fn required(self) -> Self {
        Self { need: Need::Required, ..self }
    }

    /// A sheet needs at least one of the fields marked so.
    pub fn one_of(self) -> Self {
        Self { need: Need::OneOf, ..self }
    }

    /// The name that `--map` uses.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn is_required(&self) -> bool {
        self.need == Need::Required
    }

    pub(super) fn is_one_of(&self) -> bool {
        self.need == Need::OneOf
    }

    /// A few of its surest Chinese headers in quotes, or else its name.
    fn chinese_headers(&self) -> String {
        let headers = self.tiers[0].iter().filter(|key| !key.is_ascii()).take(4);
        let quoted: String = headers.map(|header| format!("“{header}”")).collect();
        if quoted.is_empty() { format!("“{}”", self.name) } else { quoted }
    }

    /// How well a column fits; lower is better.
    fn rank(&self, spellings: &[String]) -> Option<(usize, usize)> {
        let own = [header_key(&self.name)];
        let tiers = self.tiers.iter().map(Vec::as_slice).chain(self.guessed.then_some(&own[..]));
        tiers.enumerate().find_map(|(tier, keys)| Some((tier, spellings.iter().position(|key| keys.contains(key))?)))
    }
}

/// What the user has said about a file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    /// The column of each field, as [`Table::column`] finds it. An empty name leaves the field without a column.
    #[serde(default)]
    pub columns: BTreeMap<String, String>,
    /// The only sheet to read.
    #[serde(default)]
    pub sheet: Option<String>,
    /// The order of day and month, where a column does not settle it.
    #[serde(default)]
    pub dates: Option<DateOrder>,
}

impl Mapping {
    /// Reads `FIELD=COLUMN` pairs, as `--map` takes them.
    pub fn parse(pairs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, crate::Error> {
        let mut mapping = Self::default();
        for pair in pairs {
            let pair = pair.as_ref();
            let wrong = |advice| Problem::Unreadable(advice).of(message!("指定列 {pair}", "--map {pair}"));
            let (field, column) = pair
                .split_once(['=', '＝'])
                .ok_or_else(|| wrong(message!("请写成“字段=列名”", "write it as FIELD=COLUMN")))?;
            if mapping.columns.insert(field.trim().to_lowercase(), column.trim().into()).is_some() {
                return Err(wrong(message!("同一字段指定了两次", "that field is mapped twice")));
            }
        }
        Ok(mapping)
    }

    pub(super) fn check(&self, fields: &[Field]) -> Result<(), Problem> {
        match self.columns.keys().find(|name| fields.iter().all(|field| field.name != **name)) {
            Some(field) => {
                let fields = fields.iter().map(Field::name).collect::<Vec<_>>().join(", ");
                Err(Problem::NoSuchField { field: field.clone(), fields })
            }
            None => Ok(()),
        }
    }
}

/// A header reduced to its letters and digits, in one case and width.
pub fn header_key(header: &str) -> String {
    fold(header).chars().filter(|c| c.is_alphanumeric()).collect()
}

fn keys(headers: &str) -> Vec<String> {
    headers.split('|').map(header_key).filter(|key| !key.is_empty()).collect()
}

/// The key of a header without its remarks: 电压等级（kV） is 电压等级.
fn bare_key(header: &str) -> String {
    let mut depth = 0usize;
    let outside = header.chars().filter(|c| {
        match c {
            '(' | '（' | '[' | '【' => depth += 1,
            ')' | '）' | ']' | '】' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    });
    header_key(&outside.collect::<String>())
}

/// Every header that the caller or the user has named, by which the header row is found.
pub(super) struct KnownHeaders(HashSet<String>);

impl KnownHeaders {
    pub fn new(fields: &[Field], mapping: &Mapping) -> Self {
        let usual = fields.iter().flat_map(|field| field.tiers.concat().into_iter().chain([header_key(&field.name)]));
        let mapped = mapping.columns.values().filter(|name| !name.starts_with('#'));
        let mapped = mapped.flat_map(|name| [name.as_str(), name.rsplit('/').next().unwrap_or(name)]).map(header_key);
        Self(usual.chain(mapped).filter(|key| !key.is_empty()).collect())
    }

    pub fn contains(&self, cell: &str) -> bool {
        cell.len() < 200 && (self.0.contains(&header_key(cell)) || self.0.contains(&bare_key(cell)))
    }

    /// The distinct known headers in a line.
    pub fn count(&self, line: &Line) -> usize {
        line.values().filter(|cell| self.contains(cell)).collect::<HashSet<_>>().len()
    }
}

impl Table {
    /// The keys that a column answers to, most exact first.
    fn spellings(&self, column: usize) -> [String; 4] {
        let (name, group) = (&self.columns[column], &self.groups[column]);
        let own = name.strip_prefix(&format!("{group}/")).unwrap_or(name);
        [header_key(&format!("{group}{own}")), header_key(own), bare_key(own), bare_key(&format!("{group}{own}"))]
    }

    fn column_list(&self) -> String {
        let more = if self.columns.len() > 40 { ", …" } else { "" };
        let names = self.columns.iter().take(40).map(|name| name.chars().take(40).collect::<String>());
        names.collect::<Vec<_>>().join(", ") + more
    }

    pub(super) fn find_column(&self, name: &str) -> Result<usize, Problem> {
        let position = name.strip_prefix('#').and_then(|digits| digits.parse::<usize>().ok()?.checked_sub(1));
        let exact = self.columns.iter().position(|column| column == name.trim());
        if let Some(column) = exact.or(position.filter(|&column| column < self.columns.len())) {
            return Ok(column);
        }
        let field = Field { tiers: vec![vec![header_key(name)]], ..Field::mapped_only(format!("“{name}”")) };
        match self.candidates(&field, &[])[..] {
            [(best, first), (next, second), ..] if best == next => Err(Problem::Unreadable(message!(
                "“{name}”可能是“{}”列，也可能是“{}”列，请写全列名",
                "“{name}” could be the column “{}” or “{}”; give the name in full",
                self.columns[first],
                self.columns[second]
            ))),
            [(_, column), ..] => Ok(column),
            [] => Err(Problem::NoSuchColumn { column: name.into(), columns: self.column_list() }),
        }
    }

    /// The columns that fit a field, best first.
    fn candidates(&self, field: &Field, taken: &[usize]) -> Vec<((usize, usize), usize)> {
        let free = (0..self.columns.len()).filter(|column| !taken.contains(column));
        let mut found: Vec<_> = free
            .filter_map(|column| {
                let (tier, spelling) = field.rank(&self.spellings(column))?;
                // A name with its group and a name alone are equally exact.
                Some(((tier, spelling / 2), column))
            })
            .collect();
        found.sort_unstable();
        found
    }

    /// The first needed field that no column could be.
    fn lacking<'a>(&self, fields: &'a [Field], mapping: &Mapping) -> Option<&'a Field> {
        let absent = |field: &&Field| match mapping.columns.get(&field.name) {
            Some(name) => name.is_empty() || matches!(self.find_column(name), Err(Problem::NoSuchColumn { .. })),
            None => self.candidates(field, &[]).is_empty(),
        };
        let with = |need| fields.iter().filter(move |field| field.need == need);
        with(Need::Required)
            .find(absent)
            .or_else(|| with(Need::OneOf).next().filter(|_| with(Need::OneOf).all(|f| absent(&f))))
    }

    /// Whether this is one of the caller's tables, so that a fault in its mapping is an error.
    pub(super) fn could_hold(&self, fields: &[Field], mapping: &Mapping) -> bool {
        self.lacking(fields, mapping).is_none()
    }
}

/// Gives each field its column, and returns the choices that the user should know of.
pub(super) fn match_fields(table: &mut Table, fields: &[Field], mapping: &Mapping) -> Result<Vec<String>, Problem> {
    let mut chosen = BTreeMap::new();
    for (field, name) in mapping.columns.iter().filter(|(_, name)| !name.is_empty()) {
        chosen.insert(field.clone(), table.find_column(name)?);
    }
    let missing = |field: &Field| Problem::MissingField {
        field: field.name.clone(),
        usual_headers: field.chinese_headers(),
        columns: table.column_list(),
    };
    if let Some(field) = table.lacking(fields, mapping) {
        return Err(missing(field));
    }

    // Every field's best tier is tried before any field's vaguer one, so that a vague header takes no column from a
    // field that names it exactly.
    let mut open: Vec<_> = fields.iter().filter(|field| !mapping.columns.contains_key(&field.name)).collect();
    open.sort_by_cached_key(|field| table.candidates(field, &[]).first().map(|&((tier, _), _)| tier));
    let mut passed_over = Vec::new();
    for field in open {
        let candidates = table.candidates(field, &chosen.values().copied().collect::<Vec<_>>());
        match candidates[..] {
            [(best, first), (next, second), ..] if best == next => {
                let (first, second) = (table.columns[first].clone(), table.columns[second].clone());
                return Err(Problem::AmbiguousColumn { field: field.name.clone(), first, second });
            }
            [(_, column), ..] => drop(chosen.insert(field.name.clone(), column)),
            [] if field.need == Need::Required => return Err(missing(field)),
            [] => {}
        }
        let alike =
            (0..table.columns.len()).filter(|&c| table.spellings(c).iter().any(|key| field.lookalikes.contains(key)));
        passed_over.extend(candidates.iter().skip(1).map(|&(_, column)| column).chain(alike).map(|c| (&field.name, c)));
    }

    passed_over.retain(|(_, column)| !chosen.values().any(|taken| taken == column));
    let notes = passed_over.into_iter().map(|(field, column)| {
        let other = &table.columns[column];
        let choice = chosen.get(field).map_or(message!("没有哪一列", "no column"), |&column| format!("“{}”", table.columns[column]));
        message!("{choice}被读作 {field}，“{other}”只是原样保留。要改读它，请在“指定列”中填 {field}={other}", "{choice} is read as {field}, and “{other}” is kept as a column of its own; --map \"{field}={other}\" reads that instead")
    });
    let notes = notes.collect();
    table.fields = chosen;
    Ok(notes)
}
