//! A linear-chain CRF over BMES tags, in which illegal transitions do not exist.
//!
//! Tag 0 is O; a type's B, M, E and S follow in that order. The transition matrix has one more row and column, for
//! the edge of the sequence: the paper's start and end states.

use candle_core::Tensor;

use super::{Init, Linear, Params, TokenSpan, Values, fused};
use crate::Result;
use crate::kernels::extents;

/// Spans less probable than this are not listed.
const NEGLIGIBLE: f64 = 0.01;

/// Tag scores and transitions, with their parameters.
pub struct Crf {
    emissions: Linear,
    transitions: Tensor,
}

impl Crf {
    /// The layer `name`, for entities of this many types.
    pub fn new(params: &Params, name: &str, inputs: usize, kinds: usize) -> Result<Self> {
        let tags = 4 * kinds + 1;
        Ok(Self {
            emissions: Linear::new(params, &format!("{name}.emissions"), inputs, tags)?,
            transitions: params.get(&format!("{name}.transitions"), &[tags + 1, tags + 1], Init::Constant(0.0))?,
        })
    }

    /// The negative log-likelihood of each sequence's spans, summed. Of spans that overlap, the first counts.
    pub fn loss(&self, states: &Tensor, lengths: &[usize], gold: &[&[TokenSpan]]) -> Result<Tensor> {
        let tags = lengths.iter().zip(gold).flat_map(|(&length, spans)| tags(length, spans)).collect::<Vec<_>>();
        negative_log_likelihood(&self.emissions.forward(states)?, &self.transitions, lengths, &tags)
    }

    /// Each sequence's spans with their marginal probabilities: those of the Viterbi path, or else all that are likely.
    pub fn spans(&self, states: &Tensor, lengths: &[usize], best_path: bool) -> Result<Vec<Vec<(TokenSpan, f32)>>> {
        let emissions = self.emissions.forward(states)?;
        let (chain, emissions) = (Chain::new(&Values::of(&self.transitions)?), Values::of(&emissions)?);
        let decode = |rows: std::ops::Range<usize>| {
            let emissions = &emissions[rows.start * chain.tags..rows.end * chain.tags];
            let lattice = chain.lattice(emissions);
            if best_path { lattice.spans(Some(&chain.viterbi(emissions))) } else { lattice.spans(None) }
        };
        Ok(extents(lengths).into_iter().map(decode).collect())
    }
}

fn bmes(kind: usize) -> [usize; 4] {
    [1, 2, 3, 4].map(|place| 4 * kind + place)
}

fn tags(length: usize, spans: &[TokenSpan]) -> Vec<usize> {
    let mut tags = vec![0; length];
    for span in spans {
        let covered = &mut tags[span.start..span.end];
        if covered.iter().all(|&tag| tag == 0) {
            covered.iter_mut().zip(span.start..).for_each(|(tag, at)| *tag = bmes(span.kind)[span.place_of(at)]);
        }
    }
    tags
}

/// The summed negative log-likelihood of `tags`, given `[tokens, tags]` emissions of sequences that lie end to end.
pub fn negative_log_likelihood(
    emissions: &Tensor,
    transitions: &Tensor,
    lengths: &[usize],
    tags: &[usize],
) -> Result<Tensor> {
    let (scores, chain) = (Values::of(emissions)?, Chain::new(&Values::of(transitions)?));
    let (count, mut loss) = (chain.tags, 0.0);
    let (mut of_emissions, mut of_transitions) = (Vec::with_capacity(scores.len()), vec![0.0; chain.scores.len()]);
    for rows in extents(lengths).into_iter().filter(|rows| !rows.is_empty()) {
        let lattice = chain.lattice(&scores[rows.start * count..rows.end * count]);
        loss += lattice.log_partition;
        lattice.add_expectations(&mut of_emissions, &mut of_transitions);
        let mut from = count;
        for (row, to) in rows.map(|row| (Some(row), tags[row])).chain([(None, count)]) {
            if let Some(row) = row {
                loss -= f64::from(scores[row * count + to]);
                of_emissions[row * count + to] -= 1.0;
            }
            loss -= f64::from(chain.scores[chain.at(from, to)]);
            of_transitions[chain.at(from, to)] -= 1.0;
            from = to;
        }
    }
    fused([emissions, transitions], vec![loss as f32], (), move |pass| {
        [&of_emissions, &of_transitions]
            .map(|slopes| slopes.iter().map(|&slope| slope as f32 * pass.gradient[0]).collect())
    })
}

/// The transitions, ready for decoding.
pub struct Chain {
    tags: usize,
    scores: Vec<f32>,
    /// The exponential of each score; zero where the transition is illegal.
    weights: Vec<f64>,
    /// The legal transitions between tags.
    edges: Vec<(usize, usize, f64)>,
}

impl Chain {
    /// From the square matrix of transition scores.
    pub fn new(scores: &[f32]) -> Self {
        let tags = scores.len().isqrt() - 1;
        // B and M must go on within their type; every other tag, and the edge, leads to O, B, S or the edge.
        let legal = |from: usize, to: usize| {
            let (open, inside) = (from < tags && matches!(from % 4, 1 | 2), to < tags && matches!(to % 4, 2 | 3));
            open == inside && (!open || from / 4 == to / 4)
        };
        let pairs = || (0..=tags).flat_map(|from| (0..=tags).map(move |to| (from, to)));
        let weight = |((from, to), &score): (_, &f32)| if legal(from, to) { f64::from(score).exp() } else { 0.0 };
        let weights: Vec<f64> = pairs().zip(scores).map(weight).collect();
        let edges = pairs().zip(&weights).map(|((from, to), &weight)| (from, to, weight));
        let edges = edges.filter(|&(from, to, weight)| from.max(to) < tags && weight > 0.0).collect();
        Self { tags, scores: scores.to_vec(), weights, edges }
    }

    /// The best legal tags for one sequence's emissions.
    pub fn viterbi(&self, emissions: &[f32]) -> Vec<usize> {
        let edge = self.tags;
        let score = |from, to| match self.at(from, to) {
            at if self.weights[at] > 0.0 => self.scores[at],
            _ => f32::NEG_INFINITY,
        };
        let mut rows = emissions.chunks(self.tags);
        let Some(first) = rows.next() else { return Vec::new() };
        let mut best: Vec<f32> = first.iter().enumerate().map(|(tag, emission)| score(edge, tag) + emission).collect();
        let mut origins = Vec::new();
        for row in rows {
            let mut next = vec![(f32::NEG_INFINITY, 0); self.tags];
            for &(from, to, _) in &self.edges {
                let total = best[from] + score(from, to) + row[to];
                if total > next[to].0 {
                    next[to] = (total, from);
                }
            }
            best = next.iter().map(|&(total, _)| total).collect();
            origins.push(next);
        }
        let total = |tag: usize| best[tag] + score(tag, edge);
        let mut path = vec![(0..self.tags).max_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0)];
        for origin in origins.iter().rev() {
            path.push(origin[path[path.len() - 1]].1);
        }
        path.reverse();
        path
    }

    /// Runs the forward-backward algorithm over one sequence's emissions.
    pub fn lattice(&self, emissions: &[f32]) -> Lattice<'_> {
        let (tags, length) = (self.tags, emissions.len() / self.tags);
        let mut factors = Vec::with_capacity(emissions.len());
        let (mut alpha, mut beta) = (vec![0.0; emissions.len()], vec![0.0; emissions.len()]);
        let mut log_partition = 0.0;
        for (token, row) in emissions.chunks(tags).enumerate() {
            let (past, now) = alpha[..(token + 1) * tags].split_at_mut(token * tags);
            match past.rchunks(tags).next() {
                None => now.copy_from_slice(&self.weights[self.at(tags, 0)..][..tags]),
                Some(before) => self.edges.iter().for_each(|&(from, to, weight)| now[to] += before[from] * weight),
            }
            let peak = f64::from(row.iter().copied().fold(f32::MIN, f32::max));
            factors.extend(row.iter().map(|&score| (f64::from(score) - peak).exp()));
            let factors = &mut factors[token * tags..];
            let sum: f64 = now.iter().zip(&*factors).map(|(now, factor)| now * factor).sum();
            for (now, factor) in now.iter_mut().zip(factors) {
                *factor /= sum;
                *now *= *factor;
            }
            log_partition += peak + sum.ln();
        }
        if let Some(last) = length.checked_sub(1) {
            let closing = |tag: usize| self.weights[self.at(tag, tags)];
            let sum: f64 = (0..tags).map(|tag| alpha[last * tags + tag] * closing(tag)).sum();
            log_partition += sum.ln();
            (0..tags).for_each(|tag| beta[last * tags + tag] = closing(tag) / sum);
        }
        for next in (1..length).rev().map(|token| token * tags) {
            for &(from, to, weight) in &self.edges {
                beta[next - tags + from] += weight * factors[next + to] * beta[next + to];
            }
        }
        Lattice { chain: self, factors, alpha, beta, log_partition }
    }

    fn at(&self, from: usize, to: usize) -> usize {
        from * (self.tags + 1) + to
    }
}

/// Forward and backward sums by token and tag, scaled so that their product is the tag's marginal probability.
pub struct Lattice<'a> {
    chain: &'a Chain,
    /// The exponentials of the emissions, with each token's scale folded in.
    factors: Vec<f64>,
    alpha: Vec<f64>,
    beta: Vec<f64>,
    log_partition: f64,
}

impl Lattice<'_> {
    /// The spans of `path` with their probabilities; without a path, every span that is not negligible.
    pub fn spans(&self, path: Option<&[usize]>) -> Vec<(TokenSpan, f32)> {
        let Self { chain: chain @ Chain { tags, weights, .. }, factors, alpha, beta, .. } = self;
        let (length, mut found) = (alpha.len() / tags, Vec::new());
        let likely = |token: usize, tag: usize, reach: f64| match path {
            Some(path) => path[token] == tag,
            None => reach * beta[token * tags + tag] >= NEGLIGIBLE,
        };
        for (start, kind) in (0..length).flat_map(|start| (0..tags / 4).map(move |kind| (start, kind))) {
            let [begin, middle, end, single] = bmes(kind);
            let mut close = |token: usize, tag: usize, reach: f64| {
                if likely(token, tag, reach) {
                    found.push((TokenSpan { start, end: token + 1, kind }, (reach * beta[token * tags + tag]) as f32));
                }
            };
            close(start, single, alpha[start * tags + single]);
            let (mut token, mut tag, mut reach) = (start, begin, alpha[start * tags + begin]);
            while token + 1 < length && likely(token, tag, reach) {
                token += 1;
                let step = |to: usize| reach * weights[chain.at(tag, to)] * factors[token * tags + to];
                close(token, end, step(end));
                (tag, reach) = (middle, step(middle));
            }
        }
        found
    }

    /// Appends each token's tag probabilities, and adds the expected count of each transition.
    fn add_expectations(&self, emissions: &mut Vec<f64>, transitions: &mut [f64]) {
        let Self { chain: chain @ Chain { tags, edges, .. }, factors, alpha, beta, .. } = self;
        let first = emissions.len();
        emissions.extend(alpha.iter().zip(beta).map(|(alpha, beta)| alpha * beta));
        for tag in 0..*tags {
            transitions[chain.at(*tags, tag)] += emissions[first + tag];
            transitions[chain.at(tag, *tags)] += emissions[emissions.len() - tags + tag];
        }
        for next in (*tags..alpha.len()).step_by(*tags) {
            for &(from, to, weight) in edges {
                transitions[chain.at(from, to)] +=
                    alpha[next - tags + from] * weight * factors[next + to] * beta[next + to];
            }
        }
    }
}
