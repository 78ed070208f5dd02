//! The default encoders, each fixed to one commit and its files' digests.

use tailboard_text::Language;

use crate::encoder::checkpoint::{CONFIG, TOKENIZER, WEIGHTS};

/// One revision of an encoder on the hub.
pub(super) struct Pin {
    name: &'static str,
    pub commit: &'static str,
    files: [PinnedFile; 3],
}

pub(super) struct PinnedFile {
    name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

const fn file(name: &'static str, bytes: u64, sha256: &'static str) -> PinnedFile {
    PinnedFile { name, bytes, sha256 }
}

static CHINESE: Pin = Pin {
    name: "google-bert/bert-base-chinese",
    commit: "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    files: [
        file(CONFIG, 624, "88af762cfb15fa9ce183c84dcbfdc9d635196ba635dfe81f265fdd21d67f4c4c"),
        file(TOKENIZER, 268_943, "55c5edcfb8936895e019b2d8f97dcb547734f25b29f95009155f4c8c15649aae"),
        file(WEIGHTS, 411_553_788, "3404a1ffd8da507042e8161013ba2a4fc49858b4e3f8fbf5ce5724f94883aec3"),
    ],
};

static ENGLISH: Pin = Pin {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files: [
        file(CONFIG, 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
        file(TOKENIZER, 466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
        file(WEIGHTS, 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
    ],
};

/// The hub name of the encoder for texts in `language`.
pub fn default_encoder(language: Language) -> &'static str {
    language.pick(CHINESE.name, ENGLISH.name)
}

impl Pin {
    pub fn of(name: &str) -> Option<&'static Self> {
        [&CHINESE, &ENGLISH].into_iter().find(|pin| pin.name == name)
    }

    pub fn file(&self, name: &str) -> Option<&PinnedFile> {
        self.files.iter().find(|file| file.name == name)
    }
}
