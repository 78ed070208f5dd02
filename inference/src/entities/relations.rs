//! Relations between entities, from separate subject and object MLPs.

use candle_core::Tensor;

use super::Settings;
use super::document::{Break, Gold, Link};
use super::features::{CUES, coarse, cue};
use super::network::Input;
use super::schema::{Schema, between, contains};
use crate::Result;
use crate::nn::{self, Bags, Embedding, Init, Linear, Params, Pass, TokenSpan};

pub(super) struct RelationHead {
    schema: Schema,
    dropout: f32,
    subject: Linear,
    object: Linear,
    context: Linear,
    cues: Embedding,
    pair: Linear,
    output: Linear,
}

/// The ordered pairs of entities that could be related, in windows that lie end to end.
#[derive(Default)]
struct Pairs {
    /// Each entity's first and last row.
    ends: Vec<usize>,
    heads: Vec<usize>,
    tails: Vec<usize>,
    gaps: Vec<std::ops::Range<usize>>,
    cues: Bags,
    rows: usize,
}

impl Pairs {
    /// Adds a window, and returns each relation that its logits will stand for.
    fn add(&mut self, schema: &Schema, spans: &[TokenSpan], breaks: &[Break]) -> Vec<Link> {
        let (first, mut links) = (self.ends.len() / 2, Vec::new());
        for (head, tail) in (0..spans.len()).flat_map(|head| (0..spans.len()).map(move |tail| (head, tail))) {
            if schema.may_relate(&spans[head], &spans[tail]) {
                let gap = between(&spans[head], &spans[tail]);
                self.heads.push(first + head);
                self.tails.push(first + tail);
                self.gaps.push(self.rows + gap.start..self.rows + gap.end);
                self.cues.push(layout(&spans[head], &spans[tail], spans, breaks));
                links.extend((0..schema.relation_kinds.len()).map(|kind| Link { head, tail, kind }));
            }
        }
        self.ends.extend(spans.iter().flat_map(|span| [self.rows + span.start, self.rows + span.end - 1]));
        self.rows += breaks.len();
        links
    }
}

/// How two entities lie: their types, order and distance, and the entities and marks between them.
fn layout(head: &TokenSpan, tail: &TokenSpan, spans: &[TokenSpan], breaks: &[Break]) -> [(u32, f32); 6] {
    let gap = between(head, tail);
    let order = match (contains(head, tail), contains(tail, head)) {
        (true, _) => 2 + usize::from(head.end == tail.end),
        (_, true) => 4 + usize::from(head.end == tail.end),
        _ => usize::from(head.start < tail.start),
    };
    let inside = || spans.iter().filter(|span| gap.start <= span.start && span.end <= gap.end);
    let [like_head, like_tail] = [head, tail].map(|end| inside().filter(|span| span.kind == end.kind).take(2).count());
    let marks = |strength| breaks[gap.clone()].iter().filter(|&&mark| mark == strength).take(2).count();
    let nested = |end: &TokenSpan| usize::from(spans.iter().any(|outer| outer != end && contains(outer, end)));
    [
        cue(0, [head.kind, tail.kind, order]),
        cue(1, [order, coarse(gap.len())]),
        cue(2, [order, inside().take(4).count()]),
        cue(3, [head.kind, tail.kind, order, like_head, like_tail]),
        cue(4, [order, marks(Break::Clause), marks(Break::Sentence)]),
        cue(5, [order, nested(head), nested(tail)]),
    ]
}

impl RelationHead {
    pub fn new(params: &Params, name: &str, settings: &Settings, schema: &Schema) -> Result<Self> {
        let width = settings.hidden;
        let linear = |part: &str, inputs, outputs| Linear::new(params, &format!("{name}.{part}"), inputs, outputs);
        Ok(Self {
            schema: schema.clone(),
            dropout: settings.dropout,
            subject: linear("subject", 4 * width, width)?,
            object: linear("object", 4 * width, width)?,
            context: linear("context", 2 * width, width)?,
            cues: Embedding::new(params, &format!("table.{name}"), CUES, width, Init::Constant(0.0))?,
            pair: linear("pair", 4 * width, width)?,
            output: linear("output", width, schema.relation_kinds.len())?,
        })
    }

    /// The summed loss over the labelled entities' pairs, if there are any.
    pub fn loss(&self, states: &Tensor, inputs: &[&Input], gold: &[&Gold], pass: &mut Pass) -> Result<Option<Tensor>> {
        let (mut pairs, mut targets) = (Pairs::default(), Vec::new());
        for (input, gold) in inputs.iter().zip(gold) {
            let links = pairs.add(&self.schema, &gold.spans, &input.breaks);
            targets.extend(links.iter().map(|link| f32::from(gold.links.contains(link))));
        }
        self.logits(states, pairs, pass)?.map(|logits| nn::binary_cross_entropy(&logits, &targets)).transpose()
    }

    /// The probability of each relation that the schema allows between one window's entities.
    pub fn links(&self, states: &Tensor, spans: &[TokenSpan], breaks: &[Break]) -> Result<Vec<(Link, f32)>> {
        let mut pairs = Pairs::default();
        let links = pairs.add(&self.schema, spans, breaks);
        let Some(logits) = self.logits(states, pairs, &mut Pass::inference())? else { return Ok(Vec::new()) };
        let allowed =
            |link: &Link| self.schema.links.contains(&(spans[link.head].kind, spans[link.tail].kind, link.kind));
        let probabilities = logits.flatten_all()?.to_vec1()?.into_iter().map(crate::kernels::sigmoid);
        Ok(links.into_iter().zip(probabilities).filter(|(link, _)| allowed(link)).collect())
    }

    fn logits(&self, states: &Tensor, pairs: Pairs, pass: &mut Pass) -> Result<Option<Tensor>> {
        if pairs.heads.is_empty() {
            return Ok(None);
        }
        let count = pairs.ends.len() / 2;
        let entities = nn::pool(states, Bags::single(pairs.ends))?.reshape((count, ()))?;
        let subjects = nn::pool(&nn::gelu(&self.subject.forward(&entities)?)?, Bags::single(pairs.heads))?;
        let objects = nn::pool(&nn::gelu(&self.object.forward(&entities)?)?, Bags::single(pairs.tails))?;
        let context = nn::pool(&nn::gelu(&self.context.forward(states)?)?, Bags::means(pairs.gaps))?;
        let joined = Tensor::cat(&[(&subjects * &objects)?, subjects, objects, context], 1)?;
        let hidden = nn::gelu(&(self.pair.forward(&joined)? + self.cues.forward(pairs.cues)?)?)?;
        self.output.forward(&pass.dropout(&hidden, self.dropout)?).map(Some)
    }
}
