//! Little-endian fields and property lists of [MS-DOC]. Whatever lies past the end of its bytes is `None`.

pub(super) fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> Option<usize> {
    u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}

pub(super) fn slice(bytes: &[u8], at: usize, length: usize) -> Option<&[u8]> {
    bytes.get(at..)?.get(..length)
}

/// A `Plc`: positions that bound a run of entries of one size.
pub(super) struct Plc<'a> {
    bounds: Vec<usize>,
    entries: &'a [u8],
    size: usize,
}

impl<'a> Plc<'a> {
    pub fn new(bytes: &'a [u8], size: usize) -> Option<Self> {
        Self::counted(bytes, size, bytes.len().checked_sub(4)? / (4 + size))
    }

    pub fn counted(bytes: &'a [u8], size: usize, count: usize) -> Option<Self> {
        let bounds = (0..=count).map(|at| u32_at(bytes, 4 * at)).collect::<Option<_>>()?;
        Some(Self { bounds, entries: slice(bytes, 4 * (count + 1), size * count)?, size })
    }

    /// Each entry with its start and its end.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, &'a [u8])> {
        self.bounds.windows(2).zip(self.entries.chunks(self.size)).map(|(ends, entry)| (ends[0], ends[1], entry))
    }

    /// The entry whose bounds hold a position.
    pub fn at(&self, position: usize) -> Option<&'a [u8]> {
        let at = self.bounds.partition_point(|&bound| bound <= position).checked_sub(1)?;
        slice(self.entries, at * self.size, self.size)
    }
}

/// The operand of the last property with this code in a `grpprl`.
pub(super) fn property(mut properties: &[u8], code: usize) -> Option<&[u8]> {
    /// `sprmTDefTable`, the one whose length takes two bytes.
    const TABLE_DEFINITION: usize = 0xD608;
    let mut found = None;
    while let Some(own) = u16_at(properties, 0) {
        let length = match own >> 13 {
            0 | 1 => Some(1),
            2 | 4 | 5 => Some(2),
            3 => Some(4),
            7 => Some(3),
            _ if own == TABLE_DEFINITION => u16_at(properties, 2).map(|length| length + 1),
            _ => properties.get(2).map(|&length| usize::from(length) + 1),
        };
        let Some(operand) = length.and_then(|length| slice(properties, 2, length)) else { break };
        found = if own == code { Some(operand) } else { found };
        properties = &properties[2 + operand.len()..];
    }
    found
}
