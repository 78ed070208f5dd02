//! Any query's answer as rows and columns.

use askama::Template;
use oxrdf::TermRef;
use serde_json::Value;
use tailboard_ingest::export::{self, Sheet};
use tailboard_ontology::ns::PREFIXES;
use tailboard_safety::query::{Answer, abbreviate};
use tailboard_safety::records::{Attribute, RecordKind};

use super::ui::Ui;

/// The rows that a page shows. A download has them all.
const SHOWN: usize = 500;

#[derive(Clone, Default)]
pub(super) enum Cell {
    #[default]
    Empty,
    Text(String),
    Number(String),
    Node(String),
    Nodes(Vec<String>),
}

#[derive(Template)]
#[template(path = "console/table.html")]
pub(super) struct Table {
    ui: Ui,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// Whether a limit of the query cut it.
    truncated: bool,
}

impl askama::filters::HtmlSafe for Table {}

impl Cell {
    fn of_term(term: Option<TermRef<'_>>) -> Self {
        let is_numeric =
            |datatype: &str| ["integer", "decimal", "double", "float"].iter().any(|name| datatype.ends_with(name));
        match term {
            None => Self::Empty,
            Some(TermRef::NamedNode(node)) => Self::Node(node.as_str().to_owned()),
            Some(TermRef::Literal(literal)) if is_numeric(literal.datatype().as_str()) => {
                Self::Number(literal.value().to_owned())
            }
            Some(TermRef::Literal(literal)) => Self::Text(literal.value().to_owned()),
            Some(other) => Self::Text(other.to_string()),
        }
    }

    /// A value of an answer to a question, in the reader's language.
    fn worded(ui: &Ui, value: &Value) -> Self {
        match (value.as_bool(), Self::of_json(value)) {
            (Some(true), _) => Self::Text(ui.t("是", "yes").to_owned()),
            (Some(false), _) => Self::Text(ui.t("否", "no").to_owned()),
            (None, Self::Text(text)) => Self::Text(ui.origin(&text)),
            (None, cell) => cell,
        }
    }

    fn of_json(value: &Value) -> Self {
        let plain = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
        let is_node =
            |item: &Value| item.as_str().is_some_and(|text| PREFIXES.iter().any(|(_, base)| text.starts_with(base)));
        match value {
            Value::Null => Self::Empty,
            Value::Number(number) => Self::Number(number.to_string()),
            Value::Array(items) if items.iter().all(is_node) => Self::Nodes(items.iter().map(plain).collect()),
            Value::Array(items) => Self::Text(items.iter().map(plain).collect::<Vec<_>>().join("; ")),
            _ if is_node(value) => Self::Node(plain(value)),
            _ => Self::Text(plain(value)),
        }
    }
}

/// An object's values under their dotted paths.
fn flatten<'a>(path: String, value: &'a Value, into: &mut Vec<(String, &'a Value)>) {
    let Value::Object(members) = value else { return into.push((path, value)) };
    for (name, member) in members {
        flatten(if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, member, into);
    }
}

impl Table {
    pub fn of_answer(ui: &Ui, answer: &Answer) -> Self {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let (columns, rows) = match answer {
            Answer::Boolean(value) => (names(&["answer"]), vec![vec![Cell::Text(value.to_string())]]),
            Answer::Solutions(solutions) => (
                solutions.variables().iter().map(|variable| variable.as_str().to_owned()).collect(),
                solutions.rows().map(|row| row.map(Cell::of_term).collect()).collect(),
            ),
            Answer::Graph { triples, .. } => {
                let terms = triples
                    .iter()
                    .map(|it| [it.subject.as_ref().into(), it.predicate.as_ref().into(), it.object.as_ref()]);
                (
                    names(&["subject", "predicate", "object"]),
                    terms.map(|terms| terms.map(Some).map(Cell::of_term).into()).collect(),
                )
            }
        };
        Self { ui: ui.clone(), columns, rows, truncated: answer.is_truncated() }
    }

    /// A row for each object. A column's name is its key in the objects, and its value is its heading.
    pub fn of_columns(ui: &Ui, columns: &[Attribute], objects: &[Value]) -> Self {
        let mut columns: Vec<_> = columns.iter().map(|column| (column.name.as_str(), column.value.as_str())).collect();
        for key in ["record", "records"] {
            if columns.iter().all(|column| column.0 != key) && objects.iter().any(|object| !object[key].is_null()) {
                columns.push((key, ui.t("出处", "Source")));
            }
        }
        let rows = objects.iter().map(|object| columns.iter().map(|(key, _)| Cell::worded(ui, &object[key])).collect());
        let headings = columns.iter().map(|&(_, heading)| heading.to_owned());
        Self { ui: ui.clone(), columns: headings.collect(), rows: rows.collect(), truncated: false }
    }

    /// A row for each object, and a column for each member that any has.
    fn of_objects(ui: &Ui, objects: &[Value]) -> Self {
        let (mut columns, mut rows): (Vec<String>, Vec<Vec<Cell>>) = Default::default();
        for object in objects {
            let (mut members, mut row) = (Vec::new(), Vec::new());
            flatten(String::new(), object, &mut members);
            for (name, value) in members {
                let at = columns.iter().position(|column| *column == name).unwrap_or_else(|| {
                    columns.push(name);
                    columns.len() - 1
                });
                row.resize(row.len().max(at + 1), Cell::Empty);
                row[at] = Cell::of_json(value);
            }
            rows.push(row);
        }
        rows.iter_mut().for_each(|row| row.resize(columns.len(), Cell::Empty));
        Self { ui: ui.clone(), columns, rows, truncated: false }
    }

    /// A GraphQL answer's longest list of objects or, if it has none, its values as one row.
    pub fn of_json(ui: &Ui, data: &Value) -> Self {
        let mut members = Vec::new();
        flatten(String::new(), data, &mut members);
        let lists =
            members.iter().filter_map(|(_, value)| value.as_array()).filter(|list| list.iter().all(Value::is_object));
        Self::of_objects(ui, lists.max_by_key(|list| list.len()).map_or(std::slice::from_ref(data), Vec::as_slice))
    }

    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flatten().filter_map(|cell| if let Cell::Node(iri) = cell { Some(iri.as_str()) } else { None })
    }

    pub fn sheet(&self) -> Sheet {
        let value = |cell: &Cell| match cell {
            Cell::Empty => export::Value::from(""),
            Cell::Number(number) => number.parse::<f64>().map_or_else(|_| number.into(), export::Value::from),
            Cell::Nodes(iris) => iris.join(" ").into(),
            Cell::Text(text) | Cell::Node(text) => text.into(),
        };
        let mut sheet = Sheet::new("results", self.columns.iter().map(String::as_str));
        self.rows.iter().for_each(|row| sheet.push(row.iter().map(value)));
        if self.truncated {
            sheet.push([self.ui.t("结果超过上限，已截断。", "The result was cut at the limit.")]);
        }
        sheet
    }

    /// A node's page and its short name.
    fn shown(&self, iri: &str) -> (String, String) {
        match RecordKind::of(iri).filter(|_| !iri.rsplit('/').next().is_some_and(|name| name.contains('.'))) {
            Some(kind) => (self.ui.record(iri), format!("{} ›", self.ui.kind(&kind))),
            None => (self.ui.node(iri), abbreviate(iri)),
        }
    }

    fn is_numeric(&self, column: &usize) -> bool {
        self.rows.iter().take(SHOWN).any(|row| matches!(row[*column], Cell::Number(_)))
    }
}
