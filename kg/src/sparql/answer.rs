//! The result of a query, and its standard forms.

use std::io::{self, Write};

use oxrdf::{GraphNameRef, TermRef, Triple, Variable};
use oxrdfio::{RdfFormat, RdfSerializer};
use sparesults::{QueryResultsFormat, QueryResultsSerializer};

use super::limits::Limits;
use crate::dictionary::{NO_TERM, Segment};
use crate::rdf::ValidXml;
use crate::{RdfWriter, View};

/// What a query found.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Of a `SELECT`.
    Solutions(Solutions),
    /// Of an `ASK`.
    Boolean(bool),
    /// Of a `CONSTRUCT` or a `DESCRIBE`.
    Graph {
        /// Each once.
        triples: Vec<Triple>,
        /// Whether a limit cut the result.
        truncated: bool,
    },
}

/// The rows of a `SELECT`.
#[derive(Clone, Debug)]
pub struct Solutions {
    view: View,
    computed: Segment,
    variables: Vec<Variable>,
    columns: Vec<Vec<u32>>,
    len: usize,
    truncated: bool,
}

impl Solutions {
    /// The first of `found` rows that the limits allow.
    pub(super) fn new(
        view: View,
        computed: Segment,
        variables: Vec<Variable>,
        columns: Vec<Vec<u32>>,
        found: usize,
        limits: &Limits,
    ) -> Self {
        let mut all = Self { view, computed, variables, columns, len: found.min(limits.rows), truncated: false };
        let mut bytes = 0;
        let fits = |row: &usize| {
            let ids = all.columns.iter().map(|column| column[*row]).filter(|&id| id != NO_TERM);
            bytes += ids.map(|id| all.segment(id).size(id)).sum::<usize>();
            bytes <= limits.result_bytes
        };
        all.len = (0..all.len).take_while(fits).count();
        all.truncated = all.len < found;
        all
    }

    fn segment(&self, id: u32) -> &Segment {
        self.view.state.dictionary.segment(id).unwrap_or(&self.computed)
    }

    /// The names of the columns.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Each row's terms in the order of [`Self::variables`]; `None` is unbound.
    pub fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = Option<TermRef<'_>>>> {
        let term = move |id: u32| (id != NO_TERM).then(|| self.segment(id).term(id));
        (0..self.len).map(move |row| self.columns.iter().map(move |column| term(column[row])))
    }

    fn write<W: Write>(&self, format: QueryResultsFormat, output: W) -> io::Result<W> {
        let serializer = QueryResultsSerializer::from_format(format);
        let mut writer = serializer.serialize_solutions_to_writer(output, self.variables.clone())?;
        for row in self.rows() {
            let cells = self.variables.iter().zip(row);
            writer.serialize(cells.filter_map(|(variable, term)| Some((variable, term?))))?;
        }
        writer.finish()
    }
}

/// A standard way to write an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For solutions and booleans.
    Results(QueryResultsFormat),
    /// For graphs.
    Rdf(RdfFormat),
}

impl Format {
    /// The media type, with the character set where the type needs one.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Results(format) => format.media_type(),
            Self::Rdf(format) => format.media_type(),
        }
    }
}

impl Answer {
    /// Whether a limit cut the result.
    pub fn is_truncated(&self) -> bool {
        match self {
            Self::Solutions(solutions) => solutions.truncated,
            Self::Boolean(_) => false,
            Self::Graph { truncated, .. } => *truncated,
        }
    }

    /// The answer in a format of its kind. Cut solutions in JSON end with the member `"truncated": true`.
    pub fn serialize(&self, format: Format) -> io::Result<Vec<u8>> {
        match (self, format) {
            (Self::Boolean(value), Format::Results(format)) => {
                QueryResultsSerializer::from_format(format).serialize_boolean_to_writer(Vec::new(), *value)
            }
            (Self::Solutions(solutions), Format::Results(QueryResultsFormat::Xml)) => {
                Ok(solutions.write(QueryResultsFormat::Xml, ValidXml(Vec::new()))?.0)
            }
            (Self::Solutions(solutions), Format::Results(format)) => {
                let mut bytes = solutions.write(format, Vec::new())?;
                if solutions.truncated && format == QueryResultsFormat::Json {
                    bytes.pop();
                    bytes.extend(br#","truncated":true}"#);
                }
                Ok(bytes)
            }
            (Self::Graph { triples, .. }, Format::Rdf(format)) => {
                let mut writer = RdfWriter::new(RdfSerializer::from_format(format), Vec::new());
                triples
                    .iter()
                    .try_for_each(|triple| writer.write(triple.as_ref().in_graph(GraphNameRef::DefaultGraph)))?;
                writer.finish()
            }
            _ => {
                let message = format!("this kind of query has no answer in {}", format.media_type());
                Err(io::Error::new(io::ErrorKind::InvalidInput, message))
            }
        }
    }
}
