//! A sparse graph convolutional network (Kipf and Welling), trained by link prediction.

use std::collections::BTreeMap;

use candle_core::{Device, Tensor};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tailboard_text::Progress;

use super::{Node, NodeKind, OperationGraph, unit_rows};
use crate::nn::{self, Bags, Linear, Params, Pass};
use crate::training::{BatchSize, Learner, Preset, Schedule, fit};
use crate::{Error, Result, kernels};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Settings {
    pub blocks: usize,
    /// The graph convolutions of one block.
    pub convolutions: usize,
    /// Whether a block ends in mean pooling over each node's neighbours and a dense layer, as the paper's do.
    pub pooled: bool,
    pub width: usize,
    /// Passes over the edges.
    pub passes: usize,
}

impl Settings {
    pub fn new(preset: Preset) -> Self {
        match preset {
            Preset::Quick => Self { blocks: 1, convolutions: 2, pooled: false, width: 128, passes: 60 },
            Preset::Paper => Self { blocks: 4, convolutions: 3, pooled: true, width: 128, passes: 120 },
        }
    }
}

/// One step of the network: mix each node with its neighbours, then apply a dense layer.
pub struct Layer {
    /// Mean pooling, where otherwise the adjacency is normalised symmetrically.
    pub pools: bool,
    pub dense: Linear,
}

/// The network over one graph, whose edges count both ways and whose nodes each have a loop.
pub struct Gcn {
    pub layers: Vec<Layer>,
    neighbours: Vec<Vec<usize>>,
    features: Tensor,
}

impl Gcn {
    pub fn new(graph: &OperationGraph, settings: &Settings, params: &Params) -> Result<Self> {
        if settings.blocks * settings.convolutions == 0 || !(1..=1024).contains(&settings.width) {
            return Err(Error::Input("the GCN needs at least one convolution, and a width from 1 to 1024".into()));
        }
        let mut neighbours: Vec<Vec<usize>> = (0..graph.nodes().len()).map(|node| vec![node]).collect();
        for (from, to) in graph.edges() {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        let per_block = settings.convolutions + usize::from(settings.pooled);
        let layer = |at: usize| {
            let inputs = if at == 0 { OperationGraph::FEATURES } else { settings.width };
            let dense = Linear::new(params, &format!("gcn.{at}"), inputs, settings.width)?;
            Ok(Layer { pools: at % per_block == settings.convolutions, dense })
        };
        Ok(Self {
            layers: (0..settings.blocks * per_block).map(layer).collect::<Result<_>>()?,
            features: Tensor::from_vec(graph.features(), (neighbours.len(), OperationGraph::FEATURES), &Device::Cpu)?,
            neighbours,
        })
    }

    fn adjacency(&self, pools: bool) -> Bags {
        let mut bags = Bags::default();
        for own in &self.neighbours {
            let weight = |other: usize| if pools { own.len().pow(2) } else { own.len() * self.neighbours[other].len() };
            bags.push(own.iter().map(|&other| (other as u32, (weight(other) as f32).sqrt().recip())));
        }
        bags
    }

    /// A row for each node.
    pub fn forward(&self) -> Result<Tensor> {
        let mut rows = self.features.clone();
        for (at, layer) in self.layers.iter().enumerate() {
            let input = if at == 0 { rows } else { rows.relu()? };
            rows = layer.dense.forward(&nn::pool(&input, self.adjacency(layer.pools))?)?;
        }
        Ok(rows)
    }
}

/// Tells each edge from a pair of its first node and the end of a random edge. Drawn so, a hub is as often wrong as
/// right, and the vectors must learn more than which nodes are hubs.
struct LinkPrediction<'a> {
    gcn: &'a Gcn,
    edges: Vec<(usize, usize)>,
}

impl Learner for LinkPrediction<'_> {
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let vectors = unit_rows(&self.gcn.forward()?)?;
        let mut pairs: Vec<_> = rows.iter().map(|&row| self.edges[row]).collect();
        if let Some(rng) = pass.rng() {
            pairs.extend(rows.iter().map(|&row| {
                let (from, to) = self.edges[rng.random_range(0..self.edges.len())];
                (self.edges[row].0, if rng.random() { from } else { to })
            }));
        }
        let targets: Vec<f32> =
            pairs.iter().map(|(a, b)| f32::from(u8::from(self.gcn.neighbours[*a].binary_search(b).is_ok()))).collect();
        let from = nn::pool(&vectors, Bags::single(pairs.iter().map(|pair| pair.0)))?;
        let to = nn::pool(&vectors, Bags::single(pairs.iter().map(|pair| pair.1)))?;
        // The offset lets unlinked nodes be merely orthogonal, where otherwise they would have to be opposite.
        let logits = (from * to)?.sum(1)?.affine(6.0, -2.0)?;
        Ok((nn::binary_cross_entropy(&logits, &targets)? / pairs.len() as f64)?)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }
}

/// The trained vector of each node, centred and of length 1.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct NodeVectors {
    width: usize,
    vectors: BTreeMap<u64, Vec<f32>>,
}

impl NodeVectors {
    pub fn train(graph: &OperationGraph, settings: &Settings, seed: u64, progress: &dyn Progress) -> Result<Self> {
        let (params, width, count) = (Params::new(seed), settings.width, graph.nodes().len());
        let gcn = Gcn::new(graph, settings, &params)?;
        if count == 0 {
            return Ok(Self { width, vectors: BTreeMap::new() });
        }
        let edges: Vec<_> = graph.edges().collect();
        if !edges.is_empty() && settings.passes > 0 {
            let lengths = vec![1; edges.len()];
            let rate = 0.02 / gcn.layers.len() as f32;
            let schedule = Schedule {
                epochs: settings.passes,
                batch: BatchSize::Rows(edges.len()),
                rate,
                seed,
                ..Schedule::default()
            };
            fit("Training the GCN", &params, &mut LinkPrediction { gcn: &gcn, edges }, &lengths, &schedule, progress)?;
        }
        let mut rows: Vec<f32> = unit_rows(&gcn.forward()?)?.flatten_all()?.to_vec1()?;
        let sums = kernels::column_sums(&rows, width);
        for row in rows.chunks_mut(width) {
            kernels::add_scaled(row, &sums, -1.0 / (count + 1) as f32);
            kernels::normalise(row);
        }
        Ok(Self { width, vectors: graph.nodes().map(Node::key).zip(rows.chunks(width).map(<[f32]>::to_vec)).collect() })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn get(&self, node: &Node) -> Option<&[f32]> {
        self.vectors.get(&node.key()).map(Vec::as_slice)
    }

    /// A job's unit vector from the nodes that it links to; empty if it links to none in the graph.
    ///
    /// Each node adds its signature too. Link prediction makes 10 kV and 110 kV alike, as both have breakers that are
    /// replaced, and they must stay apart.
    pub fn pool(&self, nodes: &[Node]) -> Vec<f32> {
        if nodes.iter().all(|node| self.get(node).is_none()) {
            return Vec::new();
        }
        let mut pooled = vec![0.0; self.width];
        for node in nodes {
            let (learnt, own) = match node.kind {
                NodeKind::Voltage | NodeKind::Mode => (0.3, 0.9),
                NodeKind::Equipment | NodeKind::Act => (0.7, 0.9),
                NodeKind::Position | NodeKind::Words => (0.3, 0.4),
            };
            kernels::add_scaled(&mut pooled, self.get(node).unwrap_or_default(), learnt);
            kernels::add_scaled(&mut pooled, &node.signature(self.width), own);
        }
        kernels::normalise(&mut pooled);
        pooled
    }
}
