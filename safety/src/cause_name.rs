//! How answers name a cause.

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};

/// One node of the cause taxonomy.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CauseName {
    /// Its IRI.
    pub id: String,
    pub code: String,
    pub label: String,
}
