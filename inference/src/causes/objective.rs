//! The network's joint loss over one batch.

use candle_core::Tensor;

use super::losses::{self, Contrast};
use super::network::{Attended, Input, Network, unit_rows};
use super::tree::Tree;
use super::{Losses, Settings};
use crate::masked::{Masked, MaskedHead};
use crate::nn::{self, Bags, Pass, Values};
use crate::{Encoder, Result};

/// Evidence with less than this share of a label's attention is not pulled towards the label.
const RELEVANCE_FLOOR: f32 = 0.05;

/// One passage to learn from.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub input: Input<'a>,
    /// A target for each label, unless the row has only entities.
    pub targets: Option<&'a [f32]>,
    /// Whether the report's entities are all that it has.
    pub teaches_entities: bool,
}

pub(super) struct Objective<'a> {
    pub network: &'a Network,
    pub masked_head: Option<&'a MaskedHead>,
    pub encoder: &'a Encoder,
    pub settings: &'a Settings,
    pub tree: &'a Tree,
}

impl Objective<'_> {
    pub fn loss(&self, lessons: &[Lesson<'_>], pass: &mut Pass) -> Result<Tensor> {
        let Self { network, encoder, settings, tree, .. } = *self;
        let Losses { zmlce, likelihood, mlm, ner, alignment, separation } = settings.losses;
        let mut inputs: Vec<Input<'_>> = lessons.iter().map(|lesson| lesson.input).collect();
        // Hidden tokens change the frozen states too, so those cannot come from the cache.
        let masked = self.masked_head.zip(pass.rng()).map(|(_, rng)| {
            Masked::new(
                inputs.iter().map(|input| &input.report.ids[input.tokens()]),
                encoder,
                network.tuned.frozen(),
                rng,
            )
        });
        let masked = masked.transpose()?;
        for (input, states) in inputs.iter_mut().zip(masked.iter().flat_map(|masked| &masked.states)) {
            input.states = states;
        }
        let labels = network.label_vectors(pass)?;
        let runs = [network.encode(&inputs, &labels, pass)?];
        let (scored, [encoded]) = (network.score(&inputs, &runs, &labels, pass)?, &runs);

        // Each term is a sum, with its weight and what it is a sum over.
        let mut terms: Vec<(Tensor, f32, usize)> = Vec::new();
        let labelled: Vec<usize> = (0..lessons.len()).filter(|&at| lessons[at].targets.is_some()).collect();
        if !labelled.is_empty() {
            let targets: Vec<f32> = lessons.iter().filter_map(|lesson| lesson.targets).flatten().copied().collect();
            let logits = nn::pool(&scored.logits, Bags::single(labelled.iter().copied()))?;
            let levels: Vec<usize> = (0..tree.len()).map(|node| tree.level(node)).collect();
            terms.push((losses::zmlce(&logits, &targets, &levels)?, zmlce, labelled.len()));
            terms.push((self.likelihood(&logits, targets)?, likelihood, labelled.len()));
        }
        if let Some((head, masked)) = self.masked_head.zip(masked.as_ref()) {
            terms.push((head.loss(&encoded.tokens, masked)?, mlm, masked.count()));
        }
        if let Some(((pointer, _), _)) = network.pointer.as_ref().zip(encoded.entity_logits.as_ref()) {
            let places = crate::kernels::extents(&inputs.iter().map(|input| input.tokens().len()).collect::<Vec<_>>());
            let taught: Vec<usize> = (0..lessons.len()).filter(|&at| lessons[at].teaches_entities).collect();
            if !taught.is_empty() {
                let lengths: Vec<usize> = taught.iter().map(|&at| places[at].len()).collect();
                let tokens = nn::pool(&encoded.tokens, Bags::single(taught.iter().flat_map(|&at| places[at].clone())))?;
                let spans: Vec<_> = taught.iter().map(|&at| inputs[at].entities()).collect();
                let spans: Vec<_> = spans.iter().map(Vec::as_slice).collect();
                terms.push((
                    pointer.loss(&pointer.forward(&tokens, &lengths)?, &lengths, &spans)?,
                    ner,
                    lengths.iter().sum(),
                ));
            }
        }
        if let Some(evidence) = &scored.evidence {
            let contrasts = self.contrasts(lessons, evidence)?;
            terms.push((losses::alignment(&evidence.similarities, &contrasts)?, alignment, contrasts.len()));
            terms.extend(self.separation(&contrasts, evidence)?.map(|(sum, count)| (sum, separation, count)));
        }
        let nothing = (scored.logits.sum_all()? * 0.0)?;
        let mut terms = terms.into_iter().filter(|&(_, weight, count)| weight > 0.0 && count > 0);
        terms
            .try_fold(nothing, |total, (sum, weight, count)| Ok((total + (sum * (f64::from(weight) / count as f64))?)?))
    }

    fn likelihood(&self, logits: &Tensor, mut targets: Vec<f32>) -> Result<Tensor> {
        if !self.settings.exclusive {
            return nn::binary_cross_entropy(logits, &targets);
        }
        // A node's target includes those below it; as an outcome it has only the rest.
        for row in targets.chunks_mut(self.tree.len()) {
            for (node, found) in self.tree.nodes.iter().enumerate() {
                found.parent.into_iter().for_each(|parent| row[parent] -= row[node]);
            }
        }
        losses::choice(logits, &targets, &self.tree.nodes.iter().map(|node| node.is_outcome).collect::<Vec<_>>())
    }

    /// For each report and label of it: the pieces that it attends to most, against every other node of the report
    /// and of the batch's reports that lack the label.
    fn contrasts(&self, lessons: &[Lesson<'_>], evidence: &Attended) -> Result<Vec<Contrast>> {
        let (similarities, labels) = (Values::of(&evidence.similarities)?, self.tree.len());
        let graphs = lessons.last().map_or(0, |lesson| lesson.input.graph + 1);
        let mut contrasts = Vec::new();
        for label in 0..labels {
            let (mut candidates, mut lacks) = (vec![Vec::new(); graphs], vec![true; graphs]);
            for (lesson, pieces) in lessons.iter().zip(&evidence.pieces) {
                let target = lesson.targets.map(|targets| targets[label]);
                lacks[lesson.input.graph] &= target == Some(0.0);
                if let Some(target) = target.filter(|&target| target > RELEVANCE_FLOOR) {
                    let weigh =
                        |piece| (piece, f64::from(target) * f64::from(similarities[piece * labels + label]).exp());
                    candidates[lesson.input.graph].extend(pieces.clone().map(weigh));
                }
            }
            for (graph, candidates) in candidates.into_iter().enumerate().filter(|(_, found)| !found.is_empty()) {
                let (mut best, _) = losses::heaviest(candidates);
                best.retain(|&(_, weight)| weight >= RELEVANCE_FLOOR);
                let is_negative = |&node: &usize| {
                    lacks[evidence.graphs[node]]
                        || evidence.graphs[node] == graph && best.iter().all(|found| found.0 != node)
                };
                let negatives = (0..evidence.graphs.len()).filter(is_negative).collect();
                contrasts.push(Contrast { label, evidence: best, negatives });
            }
        }
        Ok(contrasts)
    }

    /// A label must lie nearer to its evidence than to its parent, by the margin.
    fn separation(&self, contrasts: &[Contrast], evidence: &Attended) -> Result<Option<(Tensor, usize)>> {
        let triplets: Vec<_> =
            contrasts.iter().filter_map(|found| Some((found, self.tree.nodes[found.label].parent?))).collect();
        if triplets.is_empty() {
            return Ok(None);
        }
        let mut means = Bags::default();
        triplets.iter().for_each(|(found, _)| means.push(found.evidence.iter().map(|&(node, _)| (node as u32, 1.0))));
        let children = nn::pool(&evidence.labels, Bags::single(triplets.iter().map(|(found, _)| found.label)))?;
        let parents = nn::pool(&evidence.labels, Bags::single(triplets.iter().map(|&(_, parent)| parent)))?;
        let gaps = (children * (parents - unit_rows(&nn::pool(&evidence.nodes, means)?)?)?)?.sum(1)?;
        Ok(Some(((gaps + f64::from(self.settings.margin))?.relu()?.sum_all()?, triplets.len())))
    }
}
