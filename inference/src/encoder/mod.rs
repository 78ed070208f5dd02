//! The BERT and RoBERTa encoder: frozen layers on an int8 path, and trainable layers above them in candle.

pub(crate) mod checkpoint;
mod int8;
mod layer;
mod states;
mod tokens;
mod tuned;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use candle_core::{Device, Tensor};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tailboard_text::{Progress, Silent};

use self::checkpoint::{Checkpoint, POSITIONS, WORDS};
use self::int8::{FrozenLayer, Int8};
use self::layer::Module;
use self::states::Recent;
pub use self::states::States;
use self::tokens::Tokenizer;
pub(crate) use self::tokens::windows_over;
pub use self::tokens::{Tokens, Window, sentence_windows, windows};
pub use self::tuned::TunedLayers;
use crate::kernels::{self, Attention};
use crate::pool::in_pool;
use crate::training::fill;
use crate::{Error, Result, hub};

/// Tokens that go through the layers together: enough to repay reading the weights, few enough to stay in cache.
const BATCH_TOKENS: usize = 256;
/// The tokens of a standard window. Attention's cost per token grows with it.
const WINDOW: usize = 254;
/// The tokens that neighbouring windows share.
pub const OVERLAP: usize = 64;

/// Checkpoints in use, so that every model on one shares its packed layers and its recent states.
static OPEN: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

struct Shared {
    checkpoint: Checkpoint,
    tokenizer: Tokenizer,
    /// Position plus token-type embeddings, from the first position on.
    positions: Vec<f32>,
    embedding_norm: Module,
    layers: Vec<OnceLock<FrozenLayer>>,
    recent: Mutex<Recent>,
}

impl Shared {
    fn new(checkpoint: Checkpoint) -> Result<Self> {
        let config = &checkpoint.config;
        let (width, first) = (config.hidden_size, config.first_position());
        let mut positions = checkpoint.rows(POSITIONS, first, config.max_position_embeddings - first)?;
        let token_type = checkpoint.rows("embeddings.token_type_embeddings.weight", 0, 1)?;
        positions.chunks_mut(width).for_each(|row| kernels::add_scaled(row, &token_type, 1.0));
        Ok(Self {
            tokenizer: Tokenizer::read(&checkpoint)?,
            positions,
            embedding_norm: Module::read(&checkpoint, vec!["embeddings.LayerNorm".into()], &[width])?,
            layers: (0..config.num_hidden_layers).map(|_| OnceLock::new()).collect(),
            recent: Mutex::default(),
            checkpoint,
        })
    }

    fn layer(&self, index: usize) -> Result<&FrozenLayer> {
        if let Some(layer) = self.layers[index].get() {
            return Ok(layer);
        }
        let layer = int8::read_layer(&self.checkpoint, index)?;
        Ok(self.layers[index].get_or_init(|| layer))
    }
}

/// The first `depth` layers of a checkpoint. Clones, and other loads of the same checkpoint, share their weights.
#[derive(Clone)]
pub struct Encoder {
    shared: Arc<Shared>,
    name: Arc<str>,
    depth: usize,
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Encoder({}, {} layers)", self.name, self.depth)
    }
}

impl Encoder {
    /// Opens a folder, or a hub name that is downloaded on first use. `depth` is capped at the checkpoint's.
    /// A layer is read and packed when it first runs.
    pub fn load(name_or_folder: &str, depth: usize, progress: &dyn Progress) -> Result<Self> {
        let folder = hub::locate(name_or_folder, progress)?;
        let name = if Path::new(name_or_folder).is_dir() { folder.to_string_lossy() } else { name_or_folder.into() };
        let checkpoint = Checkpoint::open(&folder)?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|shared| shared.strong_count() > 0);
        let same = |shared: &Arc<Shared>| {
            shared.checkpoint.identity == checkpoint.identity && shared.checkpoint.folder == checkpoint.folder
        };
        let shared = match open.iter().filter_map(Weak::upgrade).find(same) {
            Some(shared) => shared,
            None => {
                let shared = Arc::new(Shared::new(checkpoint)?);
                open.push(Arc::downgrade(&shared));
                shared
            }
        };
        Ok(Self { shared, name: name.into(), depth: 0 }.with_depth(depth))
    }

    /// The same checkpoint at another depth, capped at the checkpoint's.
    pub fn with_depth(&self, depth: usize) -> Self {
        Self { depth: depth.min(self.shared.layers.len()), ..self.clone() }
    }

    /// The hub name, or the absolute path of the folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A fingerprint of the checkpoint, the same wherever it lies and at whatever depth.
    pub fn identity(&self) -> &str {
        &self.shared.checkpoint.identity
    }

    /// The number of layers in use.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The length of a token's vector.
    pub fn width(&self) -> usize {
        self.shared.checkpoint.config.hidden_size
    }

    /// The longest sequence that the checkpoint takes, framing tokens included.
    pub fn max_tokens(&self) -> usize {
        self.shared.positions.len() / self.width()
    }

    /// The token that stands for a hidden one in masked-language training.
    pub fn mask_token(&self) -> Option<u32> {
        self.shared.tokenizer.mask
    }

    /// Splits a text of any length into tokens.
    pub fn tokenize(&self, text: &str) -> Result<Tokens> {
        self.shared.tokenizer.tokenize(text)
    }

    /// `ids` between the opening and the closing token, as [`Self::states`] takes them.
    pub fn frame(&self, ids: &[u32]) -> Vec<u32> {
        [&[self.shared.tokenizer.first], ids, &[self.shared.tokenizer.last]].concat()
    }

    /// Overlapping windows over `length` tokens, for what may run from one sentence into the next.
    pub fn windows(&self, length: usize) -> Vec<Window> {
        windows(length, self.window_size(), OVERLAP)
    }

    /// Windows of whole sentences, which encode a quarter less. Models that use them share one frozen pass.
    pub fn sentence_windows(&self, ids: &[u32]) -> Vec<Window> {
        sentence_windows(ids, self.shared.tokenizer.full_stop, self.window_size(), OVERLAP)
    }

    fn window_size(&self) -> usize {
        WINDOW.min(self.max_tokens() - 2)
    }

    /// The input embeddings of these tokens, a row each, without positions.
    pub fn word_embeddings(&self, ids: &[u32]) -> Result<Vec<f32>> {
        let mut rows = Vec::with_capacity(ids.len() * self.width());
        for &id in ids {
            rows.extend(self.shared.checkpoint.rows(WORDS, id as usize, 1)?);
        }
        Ok(rows)
    }

    /// A tensor of the checkpoint by its name without the family's prefix, such as `cls.predictions.bias`.
    pub fn pretrained(&self, name: &str) -> Result<Option<Tensor>> {
        let checkpoint = &self.shared.checkpoint;
        let Ok(shape) = checkpoint.shape(name) else { return Ok(None) };
        Ok(Some(Tensor::from_vec(checkpoint.values(name, shape)?, shape, &Device::Cpu)?))
    }

    /// The states of framed sequences after the first `layers` frozen layers; 0 gives the embeddings.
    ///
    /// Each distinct sequence runs once, and not at all if any model on this checkpoint ran it lately.
    pub fn states(&self, sequences: &[Vec<u32>], layers: usize, progress: &dyn Progress) -> Result<Vec<States>> {
        let layers = layers.min(self.shared.layers.len());
        if let Some(long) = sequences.iter().find(|ids| ids.len() > self.max_tokens()) {
            let (length, limit) = (long.len(), self.max_tokens());
            return Err(Error::Input(format!("a sequence of {length} tokens exceeds the encoder's {limit}")));
        }
        let recent = || self.shared.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let mut known: FxHashMap<&[u32], Option<States>> = FxHashMap::default();
        let mut pending = Vec::new();
        for ids in sequences {
            known.entry(ids).or_insert_with(|| {
                recent().get(layers, ids).or_else(|| {
                    pending.push(ids.as_slice());
                    None
                })
            });
        }
        if !pending.is_empty() {
            let tokens: usize = pending.iter().map(|ids| ids.len()).sum();
            progress.stage("Encoding", tokens as u64);
            let frozen = (0..layers).into_par_iter().map(|i| self.shared.layer(i)).collect::<Result<Vec<_>>>()?;
            let run = |batch: &Vec<&[u32]>| {
                if progress.cancelled() {
                    return Err(Error::Cancelled);
                }
                let states = self.run(batch, &frozen)?;
                progress.advance(batch.iter().map(|ids| ids.len() as u64).sum());
                Ok(states)
            };
            let batches = fill(pending.iter().copied(), BATCH_TOKENS, <[u32]>::len);
            let computed = in_pool(|| batches.par_iter().map(run).collect::<Result<Vec<_>>>())?;
            for (ids, states) in pending.iter().zip(computed.into_iter().flatten()) {
                recent().insert(layers, ids, &states);
                known.insert(ids, Some(states));
            }
        }
        Ok(sequences.iter().map(|ids| known[ids.as_slice()].clone().expect("every sequence has run")).collect())
    }

    /// One vector of length 1 for each text: the mean of its tokens' states, over as many windows as it takes.
    pub fn sentence_vectors(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Vec<f32>>> {
        let tokens = texts.par_iter().map(|text| Ok(self.tokenize(text)?.ids)).collect::<Result<Vec<_>>>()?;
        let windows: Vec<(usize, Window)> = (tokens.iter().enumerate())
            .flat_map(|(text, ids)| self.sentence_windows(ids).into_iter().map(move |window| (text, window)))
            .collect();
        progress.stage("Sentence vectors", windows.len() as u64);
        let mut vectors = vec![vec![0.0; self.width()]; texts.len()];
        // A group at a time, so that memory does not grow with the input.
        for group in windows.chunks(128) {
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            let framed: Vec<_> = group.iter().map(|(text, w)| self.frame(&tokens[*text][w.tokens.clone()])).collect();
            for ((text, window), states) in group.iter().zip(self.states(&framed, self.depth, &Silent)?) {
                // The framing tokens count once each, at the ends of the text.
                let row = |token: usize| token - window.tokens.start + 1;
                let first = if window.owned.start == 0 { 0 } else { row(window.owned.start) };
                let end = row(window.owned.end) + usize::from(window.owned.end == tokens[*text].len());
                for row in first..end {
                    vectors[*text].iter_mut().zip(states.values(row..row + 1)).for_each(|(sum, value)| *sum += value);
                }
            }
            progress.advance(group.len() as u64);
        }
        vectors.iter_mut().for_each(|vector| kernels::normalise(vector));
        Ok(vectors)
    }

    fn run(&self, batch: &[&[u32]], layers: &[&FrozenLayer]) -> Result<Vec<States>> {
        let Shared { checkpoint: Checkpoint { config, .. }, positions, embedding_norm, .. } = &*self.shared;
        let (width, epsilon) = (self.width(), config.epsilon());
        let lengths: Vec<usize> = batch.iter().map(|ids| ids.len()).collect();
        let extents = kernels::extents(&lengths);
        let mut rows = self.word_embeddings(&batch.concat())?;
        for extent in &extents {
            kernels::add_scaled(&mut rows[extent.start * width..extent.end * width], positions, 1.0);
        }
        kernels::layer_norm(&mut rows, &embedding_norm.weight, &embedding_norm.bias, epsilon);
        let mut ops = Int8 { attention: Attention::new(&lengths, config.num_attention_heads, width), epsilon };
        for layer in layers {
            rows = layer.forward(&mut ops, &rows)?;
        }
        Ok(extents.iter().map(|extent| States::new(&rows[extent.start * width..extent.end * width], width)).collect())
    }
}
