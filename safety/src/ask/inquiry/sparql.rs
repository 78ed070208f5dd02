//! An inquiry's conditions as SPARQL. A user's words reach the text only as escaped literals.

use itertools::Itertools;
use oxrdf::{Literal, NamedNode};
use tailboard_text::{is_han, message};

use super::column::{AMOUNT, Column, ColumnKind, NOT_OF_A_NUMBER};
use super::{Filter, Subject, Table, Test};
use crate::query::{self, Answer, QueryLanguage, Request, abbreviate};
use crate::{Error, Result};

/// The variables that every query may have, whatever its columns are called.
const RESERVED: [&str; 3] = ["record", "records", "sample"];

/// A query being written.
pub(super) struct Sparql<'a> {
    table: &'a Table,
    /// The columns whose variables the patterns bind.
    joined: Vec<&'a str>,
    /// The terms and stations that have been searched for. A query may search only a few times.
    searched: Vec<String>,
    lines: Vec<String>,
    flags: usize,
}

impl<'a> Sparql<'a> {
    /// Of the records that pass every filter. They are chosen in a group of their own, so that the columns which are
    /// only shown are not joined to all the others. Words, the slowest test, come last.
    pub fn new(table: &'a Table, filters: &[Filter]) -> Result<Self> {
        let violated = if table.subject == Subject::Violations { " ; tb:violated true" } else { "" };
        let lines = vec![format!("?record a {}{violated} .", short(&table.subject.class()))];
        let mut this = Self { table, joined: Vec::new(), searched: Vec::new(), lines, flags: 0 };
        let filters = filters.iter().sorted_by_key(|filter| matches!(filter.any_of[..], [Test::Words(_), ..]));
        let conditions: Vec<_> = filters.map(|filter| this.condition(filter)).try_collect()?;
        if !conditions.is_empty() {
            let chosen = this.lines.drain(..).chain(conditions.iter().map(|condition| format!("FILTER ({condition})")));
            this.lines = vec![format!("{{\n    {}\n  }}", chosen.format("\n    "))];
        }
        this.lines.push("OPTIONAL { ?record tb:sample ?sample }".to_owned());
        Ok(this)
    }

    /// The variable that holds a column's cell.
    pub fn variable(&mut self, column: &'a Column) -> String {
        let at = self.table.columns().iter().position(|known| known.name == column.name).unwrap_or_default();
        let is_usable = is_plain(&column.name) && !RESERVED.contains(&column.name.as_str());
        let variable = if is_usable { format!("?{}", column.name) } else { format!("?column{at}") };
        if self.joined.contains(&column.name.as_str()) {
            return variable;
        }
        self.joined.push(&column.name);
        let optional = |property, variable: &str| format!("OPTIONAL {{ ?record {} {variable} }}", short(property));
        if let [only] = &column.properties[..] {
            self.lines.push(optional(only, &variable));
        } else {
            let each = (1..=column.properties.len()).map(|number| format!("{variable}_{number}")).collect_vec();
            self.lines.extend(column.properties.iter().zip(&each).map(|(property, own)| optional(property, own)));
            self.lines.push(format!("BIND (COALESCE({}) AS {variable})", each.join(", ")));
        }
        variable
    }

    /// A new variable that is true for the records that pass all these filters.
    pub fn flag(&mut self, filters: &[Filter]) -> Result<String> {
        let conditions: Vec<_> = filters.iter().map(|filter| self.condition(filter)).try_collect()?;
        self.flags += 1;
        let variable = format!("?passes{}", self.flags);
        self.lines.push(format!("BIND (COALESCE({}, false) AS {variable})", conditions.join(" && ")));
        Ok(variable)
    }

    /// The variable that is bound for the records which concern a term or a station.
    fn concerns(&mut self, name: &str) -> String {
        let at = self.searched.iter().position(|known| known == name).unwrap_or(self.searched.len());
        let flag = format!("?concerns{}", at + 1);
        if at == self.searched.len() {
            self.searched.push(name.to_owned());
            let (class, name) = (short(&self.table.subject.class()), Literal::from(name));
            let search = format!("?record a {class} ; tb:matchesTerm {name}");
            self.lines.push(format!("OPTIONAL {{ SELECT ?record (true AS {flag}) {{ {search} }} }}"));
        }
        flag
    }

    fn condition(&mut self, filter: &Filter) -> Result<String> {
        let column = self.table.column(&filter.column)?;
        // A record with two causes must still count once, and as having the one even though it has the other.
        let is_links = column.kind == ColumnKind::Links;
        let variable = if is_links { "?link0".to_owned() } else { self.variable(column) };
        let tests: Vec<_> = filter.any_of.iter().map(|test| self.test(column, &variable, test)).try_collect()?;
        let mut any = any_of(tests);
        if is_links {
            any = format!("EXISTS {{ ?record {} {variable} FILTER ({any}) }}", short(&column.properties[0]));
        }
        Ok(if filter.negated { format!("!COALESCE({any}, false)") } else { any })
    }

    fn test(&mut self, column: &Column, variable: &str, test: &Test) -> Result<String> {
        let day = |day| format!("\"{day}\"^^xsd:date");
        Ok(match test {
            Test::Values(names) if column.kind == ColumnKind::Prose => {
                format!("{variable} IN ({})", names.iter().map(|name| Literal::from(name.as_str())).join(", "))
            }
            Test::Values(names) => {
                let stored: Vec<_> = names.iter().map(|name| self.table.stored_as(column, name)).try_collect()?;
                format!("{variable} IN ({})", stored.into_iter().flatten().unique().join(", "))
            }
            Test::Words(words) => {
                let holds =
                    |word: &String| format!("CONTAINS(LCASE(STR({variable})), {})", Literal::from(word.to_lowercase()));
                any_of(words.iter().map(holds).collect())
            }
            Test::About(name) => format!("BOUND({})", self.concerns(name)),
            Test::Period { from: Some(from), to } => {
                format!("({variable} >= {} && {variable} <= {})", day(from), day(to))
            }
            Test::Period { from: None, to } => format!("{variable} <= {}", day(to)),
            Test::Number(bounds) => {
                let (operator, limit) = bounds.comparison();
                let [amount, other] = [AMOUNT, NOT_OF_A_NUMBER].map(Literal::from);
                if column.values.iter().all(|value| value.name.parse::<u64>().is_ok()) {
                    format!("xsd:decimal({variable}) {operator} {limit}")
                } else {
                    let number = format!("xsd:decimal(REPLACE({variable}, {other}, \"\"))");
                    format!("(REGEX({variable}, {amount}) && {number} {operator} {limit})")
                }
            }
            Test::LaterThan(other) => format!("{variable} > {}", self.variable(self.table.column(other)?)),
            Test::Filled if column.kind == ColumnKind::Date => format!("DATATYPE({variable}) = xsd:date"),
            Test::Filled => format!("BOUND({variable})"),
        })
    }

    /// Counts the records for each combination of these variables, and of `?sample`, which comes last.
    pub fn counting(&self, variables: &[String]) -> String {
        let keys = variables.iter().map(String::as_str).chain(["?sample"]).join(" ");
        format!("SELECT {keys} (COUNT(*) AS ?records) {}\nGROUP BY {keys}", self.body())
    }

    /// Lists records with these variables.
    pub fn listing(&self, variables: &[String], order: &str, limit: usize) -> String {
        format!("SELECT ?record {} {}\nORDER BY {order} ?record\nLIMIT {limit}", variables.join(" "), self.body())
    }

    fn body(&self) -> String {
        format!("WHERE {{\n  {}\n}}", self.lines.join("\n  "))
    }
}

impl Table {
    fn stored_as(&self, column: &Column, name: &str) -> Result<Vec<String>> {
        match column.value(name) {
            Some(value) => Ok(value.stored.iter().map(ToString::to_string).collect()),
            None if self.could_hold(column, name) => Ok(Vec::new()),
            None => {
                let column = &column.name;
                Err(Error::NotFound(message!(
                    "没有记录的 {column} 是“{name}”",
                    "no record has “{name}” as its {column}"
                )))
            }
        }
    }

    /// Runs a query, and gives each solution to `take`. A result that the workspace's limits cut is refused.
    pub(super) fn run(&self, text: &str, mut take: impl FnMut(&[Option<oxrdf::TermRef<'_>>])) -> Result<()> {
        let answer = query::run(&self.reading, &Request::new(QueryLanguage::Sparql, text))?;
        if answer.is_truncated() {
            return Err(Error::Stopped(message!(
                "分组太多，请缩小范围",
                "there are too many groups; narrow the question"
            )));
        }
        if let Answer::Solutions(solutions) = &answer {
            solutions.rows().for_each(|row| take(&row.collect_vec()));
        }
        Ok(())
    }
}

fn any_of(conditions: Vec<String>) -> String {
    match &conditions[..] {
        [] => "false".to_owned(),
        [only] => only.clone(),
        _ => format!("({})", conditions.join(" || ")),
    }
}

/// Whether it can follow `?` or a prefix as it is. It has no digit, so it is none of the numbered variables.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| is_han(c) || c.is_ascii_alphabetic() || c == '_')
}

fn short(iri: &NamedNode) -> String {
    let short = abbreviate(iri.as_str());
    if short.split_once(':').is_some_and(|(_, name)| is_plain(name)) { short } else { iri.to_string() }
}
