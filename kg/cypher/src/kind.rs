//! Static types.

use std::fmt;

use oxrdf::NamedNodeRef;
use oxrdf::vocab::{rdf, xsd};

/// The type of a value, as far as it is known before the query runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Integer,
    Float,
    String,
    Date,
    DateTime,
    Duration,
    Node,
    /// What `collect` gives: a JSON array.
    List,
    /// It differs from row to row.
    Mixed,
}

impl Kind {
    /// The type of the literals of a datatype.
    pub fn of(datatype: NamedNodeRef<'_>) -> Self {
        match datatype {
            xsd::STRING | rdf::LANG_STRING => Self::String,
            xsd::BOOLEAN => Self::Boolean,
            xsd::INTEGER | xsd::INT | xsd::LONG | xsd::SHORT | xsd::NON_NEGATIVE_INTEGER | xsd::POSITIVE_INTEGER => {
                Self::Integer
            }
            xsd::DECIMAL | xsd::DOUBLE | xsd::FLOAT => Self::Float,
            xsd::DATE => Self::Date,
            xsd::DATE_TIME => Self::DateTime,
            xsd::DURATION => Self::Duration,
            _ => Self::Mixed,
        }
    }

    /// The type of a value that is of either type.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, kind) | (kind, Self::Null) => kind,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Float => "a float",
            Self::String => "a string",
            Self::Date => "a date",
            Self::DateTime => "a datetime",
            Self::Duration => "a duration",
            Self::Node => "a node",
            Self::List => "a list",
            Self::Mixed => "a value of mixed types",
        })
    }
}
