use rustc_hash::FxHashMap;
use tailboard_ontology::ns::record;
use tailboard_text::fold;

use super::RecordKind;
use crate::commit::{Edit, WORKSPACE_TABLE};
use crate::{Error, Reading, Result};

const KEY: &[u8] = b"identity key";
/// 80 bits: a collision among ten million records is less likely than one in ten billion.
const HEX_DIGITS: usize = 20;

/// A short fingerprint of masked text.
pub fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..HEX_DIGITS].to_owned()
}

/// Names the records of one file.
///
/// Hashes are keyed with a secret of the workspace, so a guessed name or staff number cannot be confirmed from an IRI.
pub struct Identities {
    key: [u8; 32],
    seen: FxHashMap<String, u32>,
}

impl Identities {
    pub fn create_key(edit: &mut Edit<'_>) -> Result<()> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)
            .map_err(|error| Error::Conflict(format!("the system gave no random bytes: {error}")))?;
        edit.put(WORKSPACE_TABLE, KEY, &key);
        Ok(())
    }

    pub fn new(reading: &Reading) -> Result<Self> {
        let key = reading.snapshot.get(WORKSPACE_TABLE, KEY)?.and_then(|bytes| bytes.try_into().ok());
        Ok(Self {
            key: key.ok_or_else(|| Error::Damaged("it has no identity key".into()))?,
            seen: FxHashMap::default(),
        })
    }

    /// The IRI of a record that has an identifier of its own.
    pub fn by_id(&self, kind: RecordKind, id: &str) -> String {
        format!("{}{}-{}", record::BASE, kind.name(), self.hash(["id", &fold(id)]))
    }

    /// The IRI of the next row with these values, which the caller normalises and puts in a fixed order.
    /// Equal rows of one file are told apart by their ordinal.
    pub fn by_cells<'a>(&mut self, kind: RecordKind, cells: impl IntoIterator<Item = &'a str>) -> String {
        let hash = self.hash(["cells"].into_iter().chain(cells));
        let iri = format!("{}{}-{hash}", record::BASE, kind.name());
        match *self.seen.entry(iri.clone()).and_modify(|ordinal| *ordinal += 1).or_insert(1) {
            1 => iri,
            ordinal => format!("{iri}-{ordinal}"),
        }
    }

    /// What stands for a staff identifier outside the restricted graph.
    pub fn pseudonym(&self, staff_id: &str) -> String {
        self.hash(["worker", &fold(staff_id)])
    }

    /// A short mark that tells one masked name from another.
    pub fn mark(&self, name: &str) -> String {
        self.hash(["mark", &fold(name)])[..4].to_owned()
    }

    fn hash<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> String {
        let mut hasher = blake3::Hasher::new_keyed(&self.key);
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        hasher.finalize().to_hex()[..HEX_DIGITS].to_owned()
    }
}
