//! Violation profiles: counts, rates, factors, behaviours, trends and gaps, each derived from the stored records.

mod behaviours;

pub use behaviours::{
    Behaviour, BehaviourCount, BehaviourMatch, CauseName, Typical, behaviours, behaviours_of, count_behaviours,
    match_behaviours,
};
