//! A BERT or RoBERTa checkpoint on disk. Tensors are read when they are first needed, so unused layers cost nothing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use candle_core::{DType, Device, Tensor};
use serde::Deserialize;

use crate::{Error, Result};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

pub(super) const WORDS: &str = "embeddings.word_embeddings.weight";
pub(super) const POSITIONS: &str = "embeddings.position_embeddings.weight";

/// How much of each tensor the identity covers. Tuning changes every value, so a sample tells checkpoints apart.
const IDENTITY_SAMPLE: u64 = 2048;

#[derive(Debug, Deserialize)]
pub(crate) struct Config {
    #[serde(default)]
    model_type: Option<String>,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    hidden_act: String,
    layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

impl Config {
    pub fn epsilon(&self) -> f32 {
        self.layer_norm_eps.unwrap_or(1e-12)
    }

    /// RoBERTa counts positions from after its padding token.
    pub fn first_position(&self) -> usize {
        if self.family() == "bert" { 0 } else { self.pad_token_id.unwrap_or(1) + 1 }
    }

    fn family(&self) -> &str {
        self.model_type.as_deref().unwrap_or("bert")
    }

    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let unsupported = "only the BERT and RoBERTa families are supported";
        let config: Self = serde_json::from_slice(json).map_err(|error| format!("{CONFIG}: {error}; {unsupported}"))?;
        if !["bert", "roberta", "xlm-roberta"].contains(&config.family()) || config.hidden_act != "gelu" {
            return Err(format!("it is a {} model with {}; {unsupported}", config.family(), config.hidden_act));
        }
        if let Some(kind) = config.position_embedding_type.as_deref().filter(|kind| *kind != "absolute") {
            return Err(format!("its position embeddings are {kind}; only absolute ones are supported"));
        }
        let heads = config.num_attention_heads;
        let roomy = config.max_position_embeddings >= config.first_position() + 16;
        if heads == 0 || config.hidden_size == 0 || !config.hidden_size.is_multiple_of(heads) || !roomy {
            return Err(format!("the sizes in {CONFIG} do not fit together"));
        }
        Ok(config)
    }
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

pub(crate) struct Checkpoint {
    pub(super) folder: PathBuf,
    pub(super) config: Config,
    pub(super) identity: String,
    entries: BTreeMap<String, Entry>,
    data_start: u64,
    file: Mutex<File>,
}

impl Checkpoint {
    /// Reads the configuration and the list of tensors, and checks that the weights file is whole.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let bad = |reason: String| Error::BadEncoder { folder: folder.to_owned(), reason };
        let read = |name: &str| fs::read(folder.join(name)).map_err(|error| bad(format!("{name}: {error}")));
        let (config, tokenizer) = (read(CONFIG)?, read(TOKENIZER)?);
        let mut file = File::open(folder.join(WEIGHTS)).map_err(|error| bad(format!("{WEIGHTS}: {error}")))?;
        let (entries, data_start) =
            read_header(&mut file).ok_or_else(|| bad(format!("{WEIGHTS} is damaged or incomplete; fetch it again")))?;
        let mut checkpoint = Self {
            folder: folder.to_owned(),
            config: Config::parse(&config).map_err(bad)?,
            identity: String::new(),
            entries,
            data_start,
            file: Mutex::new(file),
        };
        let mut hasher = blake3::Hasher::new();
        hasher.update(&config).update(&tokenizer);
        for (name, Entry { data_offsets: (start, end), .. }) in &checkpoint.entries {
            let sample = (end - start).min(IDENTITY_SAMPLE);
            hasher.update(name.as_bytes()).update(&checkpoint.bytes(end - sample, sample as usize)?);
        }
        checkpoint.identity = hasher.finalize().to_hex()[..16].to_owned();
        checkpoint.entry(WORDS)?;
        Ok(checkpoint)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(super) fn shape(&self, name: &str) -> Result<&[usize]> {
        Ok(&self.entry(name)?.shape)
    }

    /// A whole tensor, which must have this shape.
    pub(super) fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let entry = self.entry(name)?;
        if entry.shape != shape {
            return Err(self.bad(format!("{name} has the shape {:?}, not {shape:?}", entry.shape)));
        }
        self.read(entry, 0, shape.iter().product())
    }

    /// Some rows of an embedding table.
    pub(super) fn rows(&self, name: &str, first: usize, count: usize) -> Result<Vec<f32>> {
        let (entry, width) = (self.entry(name)?, self.config.hidden_size);
        if !matches!(entry.shape[..], [rows, columns] if first + count <= rows && columns == width) {
            return Err(self.bad(format!("{name} does not fit {CONFIG} and {TOKENIZER}")));
        }
        self.read(entry, first * width, count * width)
    }

    pub(super) fn bad(&self, reason: String) -> Error {
        Error::BadEncoder { folder: self.folder.clone(), reason }
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        self.entries.get(name).ok_or_else(|| self.bad(format!("{WEIGHTS} has no tensor {name}")))
    }

    fn read(&self, entry: &Entry, first: usize, count: usize) -> Result<Vec<f32>> {
        let dtype = match entry.dtype.as_str() {
            "F32" => DType::F32,
            "F16" => DType::F16,
            "BF16" => DType::BF16,
            other => return Err(self.bad(format!("weights of type {other} are not supported"))),
        };
        let size = dtype.size_in_bytes();
        let bytes = self.bytes(entry.data_offsets.0 + (first * size) as u64, count * size)?;
        if dtype == DType::F32 {
            return Ok(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect());
        }
        Ok(Tensor::from_raw_buffer(&bytes, dtype, &[count], &Device::Cpu)?.to_dtype(DType::F32)?.to_vec1()?)
    }

    fn bytes(&self, offset: u64, count: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data_start + offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|error| self.bad(format!("{WEIGHTS}: {error}")))?;
        Ok(bytes)
    }
}

/// The floating-point tensors of a safetensors file under their plain names, and where the data begins.
fn read_header(file: &mut File) -> Option<(BTreeMap<String, Entry>, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length).ok()?;
    let length = u64::from_le_bytes(length);
    let data_size = file.metadata().ok()?.len().checked_sub(length.checked_add(8)?)?;
    let mut header = Vec::new();
    file.take(length).read_to_end(&mut header).ok()?;
    let mut listed: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&header).ok()?;
    listed.remove("__metadata__");
    let mut entries = BTreeMap::new();
    for (name, entry) in listed {
        let entry: Entry = serde_json::from_value(entry).ok()?;
        let (start, end) = entry.data_offsets;
        if start > end || end > data_size {
            return None;
        }
        if entry.dtype.contains('F') {
            entries.insert(plain_name(&name), entry);
        }
    }
    Some((entries, length + 8))
}

/// Drops the family's prefix, and renames the `gamma` and `beta` of older checkpoints.
fn plain_name(name: &str) -> String {
    let name = ["bert.", "roberta."].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}
