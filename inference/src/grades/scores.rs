//! What grades cost, and the plainer methods that the grader is compared with.

use serde::{Deserialize, Serialize};

use super::precedents::closest;
use super::{Embedding, Neighbour, Precedents, proposal};

/// The precedents that the plainer methods follow.
const NEAREST: usize = 5;

/// 3 for each level too mild, 1 for each level too severe and 2 for no level.
pub(super) fn cost(truth: usize, given: Option<usize>) -> usize {
    given.map_or(2, |given| 3 * given.saturating_sub(truth) + truth.saturating_sub(given))
}

/// Grades counted against the levels that people gave.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Tally {
    pub jobs: usize,
    pub exact: usize,
    pub too_mild: usize,
    pub too_severe: usize,
    pub abstained: usize,
    cost: usize,
}

impl Tally {
    /// From each job's true rank and the rank that it was given.
    pub fn of(grades: impl IntoIterator<Item = (usize, Option<usize>)>) -> Self {
        let mut tally = Self::default();
        for (truth, given) in grades {
            tally.jobs += 1;
            tally.cost += cost(truth, given);
            *match given.map(|given| given.cmp(&truth)) {
                None => &mut tally.abstained,
                Some(std::cmp::Ordering::Less) => &mut tally.too_severe,
                Some(std::cmp::Ordering::Equal) => &mut tally.exact,
                Some(std::cmp::Ordering::Greater) => &mut tally.too_mild,
            } += 1;
        }
        tally
    }

    /// The mean over the jobs of 3 for each level too mild, 1 for each too severe and 2 for an abstention.
    pub fn cost(&self) -> f64 {
        self.cost as f64 / self.jobs.max(1) as f64
    }
}

/// A way to grade by the five nearest precedents alone.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Method {
    /// Their mean level, weighted by hybrid similarity (Eq. 19).
    PaperMean,
    /// Their proposal, by the text's similarity alone.
    Text,
    Structure,
    Hybrid,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::PaperMean, Self::Text, Self::Structure, Self::Hybrid];

    pub const fn name(self) -> &'static str {
        match self {
            Self::PaperMean => "the paper's mean",
            Self::Text => "text alone",
            Self::Structure => "structure alone",
            Self::Hybrid => "hybrid neighbours",
        }
    }

    /// The rank that each of [`Self::ALL`] gives.
    pub fn grades(precedents: &Precedents, ranks: &[usize], job: &Embedding) -> [Option<usize>; 4] {
        let compared = precedents.latest(job);
        Self::ALL.map(|method| method.grade(&compared, ranks))
    }

    fn grade(self, compared: &[Neighbour], ranks: &[usize]) -> Option<usize> {
        let weigh = |one: &Neighbour| match self {
            Self::PaperMean | Self::Hybrid => Some(*one),
            Self::Text => Some(one.weighed(1.0)),
            Self::Structure => one.structure.map(|_| one.weighed(0.0)),
        };
        let near = closest(compared.iter().filter_map(weigh).filter(|one| one.similarity > 0.0).collect(), NEAREST);
        let votes: Vec<_> = near.iter().map(|one| (one.similarity, ranks[one.job])).collect();
        if self != Self::PaperMean || votes.is_empty() {
            return proposal(&votes);
        }
        let weighted = votes.iter().map(|&(similarity, rank)| similarity * rank as f32).sum::<f32>();
        Some((weighted / votes.iter().map(|vote| vote.0).sum::<f32>()).round() as usize)
    }
}
