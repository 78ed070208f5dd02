//! The multi-source tagger: encoder, self-attention and embeddings into a BiLSTM, then a CRF, a pointer or both.

use candle_core::Tensor;

use super::document::{Break, Gold};
use super::features::{CUES, Features};
use super::relations::RelationHead;
use super::vocabulary::Vectors;
use super::{Decoder, Description, Settings, Source};
use crate::encoder::{States, TunedLayers, Window};
use crate::kernels::extents;
use crate::nn::{self, Bags, BiLstm, Crf, Embedding, GlobalPointer, Init, LayerNorm, Linear, Params, Pass, TokenSpan};
use crate::{Encoder, Result};

/// One window, ready for the network.
pub(super) struct Input {
    pub window: Window,
    /// From the frozen layers.
    pub states: States,
    pub features: Features,
    pub breaks: Vec<Break>,
}

/// What the network makes of one window.
#[derive(Default)]
pub(super) struct Reading {
    /// Spans with shares of their probability. A span's shares add up to it.
    pub spans: Vec<(TokenSpan, f32)>,
    /// Each member's BiLSTM states, if the model has relations.
    pub states: Vec<Tensor>,
}

pub(super) struct Network {
    pub tuned: TunedLayers,
    pub members: Vec<Member>,
}

impl Network {
    pub fn new(description: &Description, vectors: &Vectors, encoder: &Encoder, params: &Params) -> Result<Self> {
        let member = |index| Member::new(index, description, vectors, encoder.width(), params);
        Ok(Self {
            tuned: TunedLayers::new(encoder, description.settings.trainable, description.settings.rank, params)?,
            members: (0..description.settings.members).map(member).collect::<Result<_>>()?,
        })
    }

    /// The members' mean loss, for a sentence of usual length.
    pub fn loss(&self, inputs: &[&Input], gold: &[&Gold], pass: &mut Pass) -> Result<Tensor> {
        const USUAL_TOKENS: f64 = 32.0;
        let (encoded, lengths) = self.encode(inputs, pass)?;
        let spans: Vec<_> = gold.iter().map(|gold| gold.spans.as_slice()).collect();
        let mut losses = Vec::new();
        for member in &self.members {
            let states = member.states(&encoded, inputs, &lengths, pass)?;
            if let Some(crf) = &member.crf {
                losses.push(crf.loss(&states, &lengths, &spans)?);
            }
            if let Some((pointer, logits)) = member.point(&states, inputs, &lengths)? {
                losses.push(pointer.loss(&logits, &lengths, &spans)?);
            }
            if let Some(relations) = &member.relations {
                losses.extend(relations.loss(&states, inputs, gold, pass)?);
            }
        }
        let scale = USUAL_TOKENS / (lengths.iter().sum::<usize>() * self.members.len()) as f64;
        Ok((Tensor::stack(&losses, 0)?.sum_all()? * scale)?)
    }

    pub fn read(&self, inputs: &[&Input]) -> Result<Vec<Reading>> {
        let pass = &mut Pass::inference();
        let (encoded, lengths) = self.encode(inputs, pass)?;
        let mut readings: Vec<Reading> = inputs.iter().map(|_| Reading::default()).collect();
        for member in &self.members {
            let states = member.states(&encoded, inputs, &lengths, pass)?;
            let mut opinions = Vec::new();
            if let Some(crf) = &member.crf {
                opinions.push(crf.spans(&states, &lengths, member.pointer.is_none())?);
            }
            if let Some((pointer, logits)) = member.point(&states, inputs, &lengths)? {
                opinions.push(pointer.spans(&logits, &lengths)?);
            }
            let share = ((opinions.len() * self.members.len()) as f32).recip();
            for (index, (reading, rows)) in readings.iter_mut().zip(extents(&lengths)).enumerate() {
                let spans = opinions.iter().flat_map(|opinion| &opinion[index]);
                reading.spans.extend(spans.map(|&(span, probability)| (span, probability * share)));
                if member.relations.is_some() {
                    reading.states.push(states.narrow(0, rows.start, rows.len())?);
                }
            }
        }
        Ok(readings)
    }

    /// The encoder's states without the framing tokens, and the windows' lengths.
    fn encode(&self, inputs: &[&Input], pass: &mut Pass) -> Result<(Tensor, Vec<usize>)> {
        let (frozen, framed) = States::stack(inputs.iter().map(|input| &input.states))?;
        let inner = Bags::single(extents(&framed).into_iter().flat_map(|rows| rows.start + 1..rows.end - 1));
        let states = nn::pool(&self.tuned.forward(&frozen, &framed, pass)?, inner)?;
        Ok((states, inputs.iter().map(|input| input.window.tokens.len()).collect()))
    }
}

/// An embedding table, and the bags that it reads.
type Table = (Embedding, fn(&Features) -> &Bags);

pub(super) struct Member {
    dropout: f32,
    attention: Option<SelfAttention>,
    tables: Vec<Table>,
    lstm: BiLstm,
    crf: Option<Crf>,
    pointer: Option<(GlobalPointer, Embedding)>,
    pub relations: Option<RelationHead>,
}

impl Member {
    fn new(index: usize, description: &Description, vectors: &Vectors, width: usize, params: &Params) -> Result<Self> {
        let Description { settings, vocabulary, schema, .. } = description;
        let name = |part: &str| format!("{part}.{index}");
        let attend = || SelfAttention::new(params, &name("attention"), width, settings.attention);
        let attention = settings.has(Source::Attention).then(attend).transpose()?;
        let mut inputs = if attention.is_some() { settings.attention } else { width };

        let mut tables: Vec<Table> = Vec::new();
        let mut add = |sources: &[Source], part: &str, rows, init, sets: usize, bags| -> Result<()> {
            if sources.iter().any(|&source| settings.has(source)) {
                tables.push((Embedding::new(params, &name(part), rows, settings.embedding, init)?, bags));
                inputs += sets * settings.embedding;
            }
            Ok(())
        };
        let from = |values: &Vec<f32>| Init::Values(values.clone());
        let (tokens, cued) =
            (vocabulary.tokens.len(), [Source::GeneralLexicon, Source::DomainLexicon, Source::Mentions]);
        add(&[Source::Characters], "table.characters", tokens, from(&vectors.tokens), 1, |f| &f.characters)?;
        add(&[Source::Bigrams], "table.bigrams", vocabulary.bigrams.len(), Init::Constant(0.0), 1, |f| &f.bigrams)?;
        add(&[Source::GeneralLexicon], "table.general", tokens, from(&vectors.tokens), 4, |f| &f.general)?;
        add(&[Source::DomainLexicon], "table.domain", vocabulary.terms.len(), from(&vectors.terms), 4, |f| &f.domain)?;
        add(&cued, "table.token_cues", CUES, Init::Constant(0.0), 1, |f| &f.token_cues)?;

        let (states, kinds) = (2 * settings.hidden, schema.kinds.len());
        let pointer = || -> Result<_> {
            let cues = Embedding::new(params, &name("table.span_cues"), CUES, kinds, Init::Constant(0.0))?;
            Ok((GlobalPointer::new(params, &name("pointer"), states, kinds, schema.longest)?, cues))
        };
        let relations = || RelationHead::new(params, &name("relations"), settings, schema);
        Ok(Self {
            dropout: settings.dropout,
            attention,
            tables,
            lstm: BiLstm::new(params, &name("lstm"), inputs, settings.hidden)?,
            crf: (settings.decoder != Decoder::Pointer)
                .then(|| Crf::new(params, &name("crf"), states, kinds))
                .transpose()?,
            pointer: (settings.decoder != Decoder::Crf).then(pointer).transpose()?,
            relations: (!schema.links.is_empty()).then(relations).transpose()?,
        })
    }

    fn states(&self, encoded: &Tensor, inputs: &[&Input], lengths: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let mut parts = vec![match &self.attention {
            Some(attention) => attention.forward(&pass.dropout(encoded, self.dropout)?, lengths, self.dropout, pass)?,
            None => encoded.clone(),
        }];
        for (table, bags) in &self.tables {
            let vectors = table.forward(Bags::concat(inputs.iter().map(|input| bags(&input.features))))?;
            parts.push(vectors.reshape((encoded.dim(0)?, ()))?);
        }
        let joined = pass.dropout(&Tensor::cat(&parts, 1)?, self.dropout)?;
        pass.dropout(&self.lstm.forward(&joined, lengths)?, self.dropout)
    }

    fn point(&self, states: &Tensor, inputs: &[&Input], lengths: &[usize]) -> Result<Option<(&GlobalPointer, Tensor)>> {
        let Some((pointer, cues)) = &self.pointer else { return Ok(None) };
        let cues = cues.forward(Bags::concat(inputs.iter().map(|input| &input.features.span_cues)))?;
        Ok(Some((pointer, (pointer.forward(states, lengths)? + cues)?)))
    }
}

struct SelfAttention {
    narrow: Linear,
    qkv: Linear,
    merge: Linear,
    norm: LayerNorm,
}

impl SelfAttention {
    fn new(params: &Params, name: &str, inputs: usize, width: usize) -> Result<Self> {
        Ok(Self {
            narrow: Linear::new(params, &format!("{name}.narrow"), inputs, width)?,
            qkv: Linear::new(params, &format!("{name}.qkv"), width, 3 * width)?,
            merge: Linear::new(params, &format!("{name}.merge"), width, width)?,
            norm: LayerNorm::new(params, &format!("{name}.norm"), width)?,
        })
    }

    fn forward(&self, input: &Tensor, lengths: &[usize], dropout: f32, pass: &mut Pass) -> Result<Tensor> {
        let narrowed = self.narrow.forward(input)?;
        let attended = self.merge.forward(&nn::attention(&self.qkv.forward(&narrowed)?, lengths, Settings::HEADS)?)?;
        self.norm.forward(&(pass.dropout(&attended, dropout)? + narrowed)?)
    }
}
