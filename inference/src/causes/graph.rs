//! Graph attention (Veličković et al., 2018), for the label tree and for a report's sentences and entities.

use candle_core::Tensor;

use crate::Result;
use crate::nn::{self, Bags, Init, LayerNorm, Linear, Params, Pass};

const HEADS: usize = 4;
/// Attention logits are squashed into ± this, so that no softmax needs its maximum.
const LOGIT_BOUND: f64 = 10.0;

/// An undirected graph in which each node is also its own neighbour, so that a lone one has something to attend to.
pub struct Graph(Vec<Vec<usize>>);

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut neighbours: Vec<Vec<usize>> = (0..nodes).map(|node| vec![node]).collect();
        for (a, b) in edges {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        Self(neighbours)
    }

    /// For each directed edge, the node that it leaves.
    fn sources(&self) -> Bags {
        Bags::single(self.0.iter().flatten().copied())
    }

    /// For each directed edge, the node that it enters.
    fn targets(&self) -> Bags {
        Bags::single(self.0.iter().enumerate().flat_map(|(node, list)| list.iter().map(move |_| node)))
    }

    /// For each node, the edges that enter it.
    fn incoming(&self) -> Bags {
        let (mut bags, mut edges) = (Bags::default(), 0..);
        self.0.iter().for_each(|list| bags.push(edges.by_ref().take(list.len()).map(|edge| (edge, 1.0))));
        bags
    }
}

/// One layer, with GELU, a residual connection and layer normalisation.
pub struct GraphAttention {
    projection: Linear,
    /// Each head's weights for the node that sends, and for the one that receives.
    scorers: [Tensor; 2],
    norm: LayerNorm,
    heads: usize,
}

impl GraphAttention {
    pub fn new(params: &Params, name: &str, width: usize) -> Result<Self> {
        let heads = if width.is_multiple_of(HEADS) { HEADS } else { 1 };
        let scorer =
            |end| params.get(&format!("{name}.{end}"), &[heads, width], Init::Uniform((width as f32).sqrt().recip()));
        Ok(Self {
            projection: Linear::new(params, &format!("{name}.projection"), width, width)?,
            scorers: [scorer("source")?, scorer("target")?],
            norm: LayerNorm::new(params, &format!("{name}.norm"), width)?,
            heads,
        })
    }

    /// Maps `[nodes, width]` to the same shape.
    pub fn forward(&self, nodes: &Tensor, graph: &Graph, dropout: f32, pass: &mut Pass) -> Result<Tensor> {
        let (count, width) = nodes.dims2()?;
        let messages = self.projection.forward(nodes)?;
        let end = |scorer, edges| nn::pool(&nn::linear(&messages, scorer, None)?, edges);
        let logits = (end(&self.scorers[0], graph.sources())? + end(&self.scorers[1], graph.targets())?)?;
        let leaky = logits.maximum(&(&logits * 0.2)?)?;
        let weights = ((leaky / LOGIT_BOUND)?.tanh()? * LOGIT_BOUND)?.exp()?;
        let weights = (&weights / nn::pool(&nn::pool(&weights, graph.incoming())?, graph.targets())?)?;
        let sent = nn::pool(&messages, graph.sources())?.reshape((weights.dim(0)?, self.heads, width / self.heads))?;
        let weighted = sent.broadcast_mul(&weights.unsqueeze(2)?)?.flatten_from(1)?;
        let update = nn::gelu(&nn::pool(&weighted, graph.incoming())?.reshape((count, width))?)?;
        self.norm.forward(&(pass.dropout(&update, dropout)? + nodes)?)
    }
}
