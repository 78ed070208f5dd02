//! The evidence-grounded, hierarchically prompted network (EG-HPT).
//!
//! A passage's score for a label is its level's slot times the label's vector, plus the label's attention over the
//! passage's sentences after they have exchanged messages through shared entities.

use std::collections::BTreeMap;
use std::ops::Range;

use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::graph::{Graph, GraphAttention};
use super::losses::{attend, choices};
use super::report::Report;
use super::tree::Tree;
use super::{Reading, Settings};
use crate::encoder::{States, TunedLayers};
use crate::kernels::{self, add_scaled, extents, sigmoid};
use crate::nn::{self, Bags, GlobalPointer, Init, Linear, Params, Pass, TokenSpan, Values};
use crate::training::fill;
use crate::{Encoder, Result};

/// The most tokens of an entity.
const LONGEST_ENTITY: usize = 12;
/// The tokens that go through the tuned layers together when nothing is trained.
const BATCH_TOKENS: usize = 512;

/// One passage of a batch.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub report: &'a Report,
    pub passage: usize,
    pub states: &'a States,
    /// The passages with the same number share a graph.
    pub graph: usize,
}

impl Input<'_> {
    pub fn tokens(&self) -> Range<usize> {
        self.report.passages[self.passage].tokens.clone()
    }

    /// The report's known entities within the passage, in its own tokens.
    pub fn entities(&self) -> Vec<TokenSpan> {
        let (Range { start, end }, all) = (self.tokens(), &self.report.entities);
        let later = all[all.partition_point(|entity| entity.start < start)..].iter();
        let within = later.take_while(|entity| entity.start < end).filter(|entity| entity.end <= end);
        within.map(|entity| TokenSpan { start: entity.start - start, end: entity.end - start, ..*entity }).collect()
    }
}

/// What the tuned layers make of some passages.
pub(super) struct Encoded {
    /// `[tokens, width]`, without framing and prompts.
    pub tokens: Tensor,
    pub entity_logits: Option<Tensor>,
    /// A row for each passage and slot.
    slots: Tensor,
    /// A row for each piece, then one for each mention.
    pooled: Tensor,
    /// For each passage, the entities that begin in what it owns, in the report's tokens.
    mentions: Vec<Vec<TokenSpan>>,
}

/// The scores of a batch.
pub(super) struct Scored {
    /// `[passages, labels]`.
    pub logits: Tensor,
    pub evidence: Option<Attended>,
}

/// The graph's nodes, pieces before entities, as the labels see them.
pub(super) struct Attended {
    /// `[nodes, width]` and `[labels, width]`, each row of length 1.
    pub nodes: Tensor,
    pub labels: Tensor,
    /// `[nodes, labels]` cosines over the temperature.
    pub similarities: Tensor,
    /// The same for the pieces, with what labels inherit.
    relevance: Tensor,
    /// The pieces of each passage.
    pub pieces: Vec<Range<usize>>,
    /// The graph that each node belongs to.
    pub graphs: Vec<usize>,
}

pub(super) struct Network {
    pub tuned: TunedLayers,
    pub pointer: Option<(GlobalPointer, Tensor)>,
    settings: Settings,
    tree: Tree,
    /// A vector for each label, then one for each level's virtual node.
    labels: Tensor,
    bias: Tensor,
    /// The attention over the label tree, and the [PRED] vector.
    prompting: Option<(GraphAttention, Tensor)>,
    head: Linear,
    graph: Vec<GraphAttention>,
}

impl Network {
    pub fn new(settings: &Settings, tree: &Tree, kinds: usize, encoder: &Encoder, params: &Params) -> Result<Self> {
        let width = encoder.width();
        let mut first = vec![0.0; (tree.len() + tree.depth()) * width];
        for (node, found) in tree.nodes.iter().enumerate() {
            let name = kernels::column_sums(&encoder.word_embeddings(&encoder.tokenize(&found.name)?.ids)?, width);
            for row in [node, tree.len() + tree.level(node)] {
                add_scaled(&mut first[row * width..][..width], &name, 1.0);
            }
        }
        // To the scale of hidden states.
        first.chunks_mut(width).for_each(kernels::normalise);
        first.iter_mut().for_each(|value| *value *= (width as f32).sqrt());
        let prompting = || -> Result<_> {
            Ok((
                GraphAttention::new(params, "tree", width)?,
                params.get("labels.pred", &[1, width], Init::Uniform(0.5))?,
            ))
        };
        let pointer = || -> Result<_> {
            let types = params.get("entities.types", &[kinds, width], Init::Uniform(0.1))?;
            Ok((GlobalPointer::new(params, "entities.pointer", width, kinds, LONGEST_ENTITY)?, types))
        };
        let layers = if settings.evidence { settings.graph_layers } else { 0 };
        Ok(Self {
            tuned: TunedLayers::new(encoder, settings.trainable, settings.rank, params)?,
            pointer: (settings.has_entities() && kinds > 0).then(pointer).transpose()?,
            labels: params.get("labels.vectors", &[first.len() / width, width], Init::Values(first))?,
            bias: params.get("labels.bias", &[tree.len()], Init::Constant(-2.0))?,
            prompting: settings.prompts.then(prompting).transpose()?,
            head: Linear::new(params, "head", width, width)?,
            graph: (0..layers)
                .map(|at| GraphAttention::new(params, &format!("graph.{at}"), width))
                .collect::<Result<_>>()?,
            settings: settings.clone(),
            tree: tree.clone(),
        })
    }

    /// The labels' vectors and then the levels' prompts, after each has attended to its neighbours in the tree.
    pub fn label_vectors(&self, pass: &mut Pass) -> Result<Tensor> {
        let Some((attention, _)) = &self.prompting else { return Ok(self.labels.clone()) };
        let tree = &self.tree;
        let edges = (0..tree.len()).flat_map(|node| {
            tree.nodes[node].parent.into_iter().chain([tree.len() + tree.level(node)]).map(move |other| (node, other))
        });
        attention.forward(&self.labels, &Graph::new(self.labels.dim(0)?, edges), self.settings.dropout, pass)
    }

    /// Runs passages through the tuned layers, each followed by a prompt and a slot for every level.
    pub fn encode(&self, inputs: &[Input<'_>], labels: &Tensor, pass: &mut Pass) -> Result<Encoded> {
        let (mut rows, framed) = States::stack(inputs.iter().map(|input| input.states))?;
        let levels = if self.prompting.is_some() { self.tree.depth() } else { 0 };
        if let Some((_, pred)) = &self.prompting {
            let first_prompt = rows.dim(0)? as u32;
            let mut layout = Bags::default();
            for own in extents(&framed) {
                own.clone().for_each(|row| layout.push([(row as u32, 1.0)]));
                // A slot has been through no frozen layer, so it starts from its passage's mean.
                let mean = || own.clone().map(|row| (row as u32, (own.len() as f32).recip()));
                for level in 0..levels as u32 {
                    layout.push([(first_prompt + level, 1.0)]);
                    layout.push(mean().chain([(first_prompt + levels as u32, 1.0)]));
                }
            }
            rows = nn::pool(&Tensor::cat(&[&rows, &labels.narrow(0, self.tree.len(), levels)?, pred], 0)?, layout)?;
        }
        let lengths: Vec<usize> = framed.iter().map(|length| length + 2 * levels).collect();
        let (output, places) = (self.tuned.forward(&rows, &lengths, pass)?, extents(&lengths));
        let slots = match levels {
            0 => Bags::means(places.iter().cloned()),
            _ => Bags::single(places.iter().flat_map(|rows| (rows.end - 2 * levels..rows.end).skip(1).step_by(2))),
        };
        let lengths: Vec<usize> = inputs.iter().map(|input| input.tokens().len()).collect();
        let text = places.iter().zip(&lengths).flat_map(|(rows, length)| rows.start + 1..rows.start + 1 + length);
        let tokens = nn::pool(&output, Bags::single(text))?;

        let mut mentions = vec![Vec::new(); inputs.len()];
        let entity_logits = self.pointer.as_ref().map(|(pointer, _)| pointer.forward(&tokens, &lengths)).transpose()?;
        if let Some(((pointer, _), logits)) = self.pointer.as_ref().zip(entity_logits.as_ref()) {
            let predicted =
                if pass.rng().is_some() { vec![Vec::new(); inputs.len()] } else { pointer.spans(logits, &lengths)? };
            for ((input, predicted), mentions) in inputs.iter().zip(predicted).zip(&mut mentions) {
                let (window, likely) =
                    (&input.report.passages[input.passage], predicted.into_iter().filter(|found| found.1 > 0.5));
                let shift = |span: TokenSpan| TokenSpan {
                    start: span.start + window.tokens.start,
                    end: span.end + window.tokens.start,
                    ..span
                };
                let found = input.entities().into_iter().chain(likely.map(|found| found.0)).map(shift);
                mentions.extend(found.filter(|span| window.owned.contains(&span.start)));
                mentions.sort_unstable();
                mentions.dedup();
            }
        }
        let (mut pieces, mut entities) = (Vec::new(), Vec::new());
        for ((input, rows), mentions) in inputs.iter().zip(extents(&lengths)).zip(&mentions) {
            let row = |token: usize| rows.start + token - input.tokens().start;
            pieces
                .extend(input.report.pieces(input.passage).map(|piece| row(piece.tokens.start)..row(piece.tokens.end)));
            entities.extend(mentions.iter().map(|span| row(span.start)..row(span.end)));
        }
        let pooled = nn::pool(&tokens, Bags::means(pieces.into_iter().chain(entities)))?;
        Ok(Encoded { slots: nn::pool(&output, slots)?, pooled, mentions, tokens, entity_logits })
    }

    /// Scores passages that were encoded in one or more runs.
    pub fn score(&self, inputs: &[Input<'_>], encoded: &[Encoded], labels: &Tensor, pass: &mut Pass) -> Result<Scored> {
        let (count, width, dropout) = (self.tree.len(), labels.dim(1)?, self.settings.dropout);
        let labels = labels.narrow(0, 0, count)?;
        let slots = Tensor::cat(&encoded.iter().map(|run| &run.slots).collect::<Vec<_>>(), 0)?;
        let slots = self.head.forward(&pass.dropout(&slots, dropout)?)?;
        let mut logits = (nn::linear(&slots, &labels, None)? / (width as f64).sqrt())?;
        if self.prompting.is_some() {
            let levels = self.tree.depth();
            let own_level = indicator(levels, count, |level, node| self.tree.level(node) == level)?;
            logits = logits.reshape((inputs.len(), levels, count))?.broadcast_mul(&own_level)?.sum(1)?;
        }
        let evidence = self.settings.evidence.then(|| self.attended(inputs, encoded, &labels, pass)).transpose()?;
        let mut logits = self.inherited(logits)?.broadcast_add(&self.bias)?;
        if let Some(evidence) = &evidence {
            logits = (logits + attend(&evidence.relevance, &evidence.pieces)?)?;
        }
        Ok(Scored { logits, evidence })
    }

    fn inherited(&self, scores: Tensor) -> Result<Tensor> {
        if !self.settings.inherit {
            return Ok(scores);
        }
        let tree = &self.tree;
        nn::linear(
            &scores,
            &indicator(tree.len(), tree.len(), |node, other| tree.upwards(node).any(|at| at == other))?,
            None,
        )
    }

    /// Builds the sentence-entity graphs and compares their nodes with the labels.
    fn attended(
        &self,
        inputs: &[Input<'_>],
        encoded: &[Encoded],
        labels: &Tensor,
        pass: &mut Pass,
    ) -> Result<Attended> {
        let (mut layout, mut graphs, mut pieces) = (Bags::default(), Vec::new(), Vec::new());
        /// An entity's mentions: their rows, and the pieces that they stand in.
        type Mentions = Vec<(u32, usize)>;
        let mut entities: BTreeMap<(usize, &[u32], usize), Mentions> = BTreeMap::new();
        let (mut rest, mut first_row) = (inputs.iter(), 0);
        for run in encoded {
            let mut piece_rows = first_row as u32..;
            first_row += run.pooled.dim(0)?;
            let mut mention_rows = (first_row - run.mentions.iter().map(Vec::len).sum::<usize>()) as u32..;
            for (mentions, input) in run.mentions.iter().zip(rest.by_ref()) {
                let own: Vec<_> = input.report.pieces(input.passage).collect();
                pieces.push(graphs.len()..graphs.len() + own.len());
                for (span, row) in mentions.iter().zip(mention_rows.by_ref()) {
                    let piece = graphs.len() + own.partition_point(|piece| piece.tokens.end <= span.start);
                    let name = (input.graph, &input.report.ids[span.start..span.end], span.kind);
                    entities.entry(name).or_default().push((row, piece));
                }
                piece_rows.by_ref().take(own.len()).for_each(|row| layout.push([(row, 1.0)]));
                graphs.extend(own.iter().map(|_| input.graph));
            }
        }
        let (piece_count, mut edges) = (graphs.len(), Vec::new());
        for ((graph, _, kind), mentions) in entities {
            let mean = mentions.iter().map(|&(row, _)| (row, (mentions.len() as f32).recip()));
            layout.push(mean.chain([((first_row + kind) as u32, 1.0)]));
            edges.extend(mentions.iter().map(|&(_, piece)| (piece, graphs.len())));
            graphs.push(graph);
        }
        let table: Vec<_> =
            encoded.iter().map(|run| &run.pooled).chain(self.pointer.iter().map(|(_, types)| types)).collect();
        let (mut nodes, graph) = (nn::pool(&Tensor::cat(&table, 0)?, layout)?, Graph::new(graphs.len(), edges));
        for layer in &self.graph {
            nodes = layer.forward(&nodes, &graph, self.settings.dropout, pass)?;
        }
        let (nodes, labels) = (unit_rows(&pass.dropout(&nodes, self.settings.dropout)?)?, unit_rows(labels)?);
        let similarities = (nn::linear(&nodes, &labels, None)? / f64::from(self.settings.temperature))?;
        let relevance = self.inherited(similarities.narrow(0, 0, piece_count)?)?;
        Ok(Attended { nodes, labels, similarities, relevance, pieces, graphs })
    }

    /// Reads whole reports, each with one graph, and gives each one's scores and entities.
    pub fn read(&self, reports: &[&Report]) -> Result<Vec<(Reading, Vec<TokenSpan>)>> {
        let labels = self.label_vectors(&mut Pass::inference())?;
        let read = |reports: &Vec<&Report>| {
            let mut found: Vec<(Reading, Vec<TokenSpan>)> = reports.iter().map(|_| Default::default()).collect();
            let inputs = reports.iter().enumerate().flat_map(|(graph, &report)| {
                report.states.iter().enumerate().map(move |(passage, states)| Input { report, passage, states, graph })
            });
            let runs = fill(inputs, BATCH_TOKENS, |input| input.states.rows());
            if runs.is_empty() {
                return Ok(found);
            }
            let encode = |run: &Vec<Input<'_>>| {
                let encoded = self.encode(run, &labels, &mut Pass::inference())?;
                // The tokens' states have served, and a long report's would fill the memory.
                Ok(Encoded { tokens: encoded.slots.clone(), entity_logits: None, ..encoded })
            };
            let (inputs, encoded) = (runs.concat(), runs.par_iter().map(encode).collect::<Result<Vec<_>>>()?);
            let Scored { logits, evidence } = self.score(&inputs, &encoded, &labels, &mut Pass::inference())?;
            let relevance = evidence.as_ref().map(|evidence| evidence.relevance.to_vec2::<f32>()).transpose()?;
            let mentions = encoded.iter().flat_map(|run| &run.mentions);
            let (logits, mut next) = (Values::of(&logits)?, 0);
            for ((input, logits), mentions) in inputs.iter().zip(logits.chunks(self.tree.len())).zip(mentions) {
                let (scores, (reading, entities)) = (self.probabilities(logits), &mut found[input.graph]);
                let rows = next..next + input.report.pieces(input.passage).count();
                next = rows.end;
                // A passage's best piece has the passage's score, and the others have it by their attention.
                let own = relevance.as_ref().map(|relevance| &relevance[rows.clone()]);
                let best: Vec<f32> = (0..scores.len())
                    .map(|label| own.into_iter().flatten().map(|row| row[label]).fold(f32::MIN, f32::max))
                    .collect();
                for piece in 0..rows.len() {
                    let share = |label: usize| own.map_or(1.0, |own| (own[piece][label] - best[label]).exp());
                    reading.pieces.extend(scores.iter().enumerate().map(|(label, score)| score * share(label)));
                }
                reading.passages.extend(scores);
                entities.extend(mentions);
            }
            Ok(found)
        };
        let groups = fill(reports.iter().copied(), BATCH_TOKENS, |report| report.ids.len());
        Ok(groups.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn probabilities(&self, logits: &[f32]) -> Vec<f32> {
        if !self.settings.exclusive {
            return logits.iter().map(|&logit| sigmoid(logit)).collect();
        }
        let mut scores = choices(logits, &self.tree.nodes.iter().map(|node| node.is_outcome).collect::<Vec<_>>());
        for (node, found) in self.tree.nodes.iter().enumerate().rev() {
            found.parent.into_iter().for_each(|parent| scores[parent] += scores[node]);
        }
        scores
    }
}

/// Scales each row to length 1.
pub(super) fn unit_rows(rows: &Tensor) -> Result<Tensor> {
    Ok(rows.broadcast_div(&(rows.sqr()?.sum_keepdim(1)? + 1e-8)?.sqrt()?)?)
}

fn indicator(rows: usize, columns: usize, holds: impl Fn(usize, usize) -> bool) -> Result<Tensor> {
    let values = (0..rows * columns).map(|at| f32::from(holds(at / columns, at % columns)));
    Ok(Tensor::from_vec(values.collect(), (rows, columns), &Device::Cpu)?)
}
