//! A look at JSON-LD before it is parsed. The parser recurses once for each level of the document, and once for each
//! term of a context that is defined by another.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// How many terms may each be defined by the next.
const MAX_TERM_CHAIN: usize = 32;

/// The keys of a term's definition whose values may be other terms.
const REFERRING_KEYS: [&str; 4] = ["@id", "@type", "@reverse", "@index"];

/// Refuses a document that would take the parser too deep.
pub(super) fn check(document: &[u8]) -> Result<(), String> {
    // serde_json itself stops at 128 levels.
    let checked = serde_json::from_slice::<Checked>(document).map(drop);
    checked.map_err(|error| error.to_string().replace("recursion limit exceeded", "it nests 128 deep or more"))
}

/// Any JSON whose contexts are within the limit. Nothing of it is kept.
struct Checked;

impl<'de> Deserialize<'de> for Checked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Checked {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            if key != "@context" {
                members.next_value::<Self>()?;
            } else if has_long_chain(&members.next_value()?) {
                return Err(de::Error::custom(format!(
                    "a context defines its terms by one another in a circle, or more than {MAX_TERM_CHAIN} deep"
                )));
            }
        }
        Ok(self)
    }
}

/// Whether a context, or one inside it, passes the limit.
fn has_long_chain(context: &Value) -> bool {
    match context {
        Value::Array(contexts) => contexts.iter().any(has_long_chain),
        Value::Object(terms) => {
            let mut waiting: FxHashMap<_, _> = terms.keys().map(|term| (term.as_str(), needs(term, terms))).collect();
            // Each round defines the terms that need none of those still waiting.
            for _ in 0..MAX_TERM_CHAIN {
                let is_blocked = |needs: &[&str]| needs.iter().any(|needed| waiting.contains_key(needed));
                let blocked = waiting.iter().filter(|(_, needs)| is_blocked(needs));
                waiting = blocked.map(|(&term, needs)| (term, needs.clone())).collect();
            }
            !waiting.is_empty() || terms.values().any(has_long_chain)
        }
        _ => false,
    }
}

/// The other terms of a context that must be defined before `term`: those that it names, whole or as a prefix.
fn needs<'a>(term: &'a str, terms: &'a Map<String, Value>) -> Vec<&'a str> {
    let definition = &terms[term];
    let values = REFERRING_KEYS.iter().map(|key| &definition[key]).chain([definition]).filter_map(Value::as_str);
    let prefix = |name: &'a str| name.split_once(':').filter(|(_, rest)| !rest.starts_with("//")).map(|it| it.0);
    let own_prefix = term.trim_start_matches(':').split(':').next();
    let named = values.flat_map(|name| [Some(name), prefix(name)]).chain([own_prefix]).flatten();
    named.filter(|name| *name != term && !name.starts_with('@') && terms.contains_key(*name)).collect()
}
