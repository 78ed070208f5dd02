//! The records of a batch. A row takes some kilobytes in memory, so most of it waits in a spool until it is stored.

use std::mem::take;
use std::path::Path;

use tailboard_kg::{Piece, Spool};
use tailboard_workspace::Result;
use tailboard_workspace::records::Row;

/// Rows with their records' IRIs, reached by position.
#[derive(Debug, Default)]
pub struct BatchRows {
    entries: Vec<Entry>,
    spool: Spool,
}

#[derive(Debug)]
struct Entry {
    record: String,
    text: String,
    /// The row without its text, as JSON, and then the two fields that its JSON leaves out.
    rest: Piece,
}

impl BatchRows {
    /// None yet. If many come, they wait in a nameless file in `folder`.
    pub(crate) fn spooled_in(folder: &Path) -> Self {
        Self { entries: Vec::new(), spool: Spool::in_folder(folder) }
    }

    pub fn push(&mut self, record: String, mut row: Row) {
        let text = take(&mut row.text);
        let rest = self.spool.push(&serde_json::to_vec(&(&row, &row.workers, &row.personal)).expect("plain data"));
        self.entries.push(Entry { record, text, rest });
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The IRI of a row's record.
    pub fn record(&self, at: usize) -> &str {
        &self.entries[at].record
    }

    pub fn text(&self, at: usize) -> &str {
        &self.entries[at].text
    }

    pub fn row(&self, at: usize) -> Result<Row> {
        let Entry { text, rest, .. } = &self.entries[at];
        let (row, workers, personal) = serde_json::from_slice(&self.spool.get(*rest)?).expect("what `push` wrote");
        Ok(Row { text: text.clone(), workers, personal, ..row })
    }
}

impl FromIterator<(String, Row)> for BatchRows {
    fn from_iter<I: IntoIterator<Item = (String, Row)>>(rows: I) -> Self {
        let mut all = Self::default();
        rows.into_iter().for_each(|(record, row)| all.push(record, row));
        all
    }
}

#[cfg(test)]
mod tests {
    use tailboard_text::Voltage;
    use tailboard_workspace::records::RecordKind;

    use super::*;

    #[test]
    fn every_field_of_a_row_comes_back() {
        let (some, pair) = (|text: &str| Some(text.to_owned()), |name: &str| [(name.into(), "\"值\"".into())].into());
        let row = Row {
            kind: RecordKind::Job,
            text: "更换\n绝缘子".into(),
            title: some("标题"),
            work: some(""),
            date: Some(jiff::civil::date(2026, 2, 28)),
            bureau: some("甲局"),
            unit: some("乙队"),
            station: some("丙站"),
            voltage: Voltage::from_cell("0.4kV"),
            level: some("urn:level"),
            violated: Some(false),
            workers: vec!["a1".into()],
            attributes: pair("code"),
            spellings: pair("specialty"),
            cells: pair("备注"),
            sample: true,
            personal: pair("姓名"),
        };
        let rows = BatchRows::from_iter([("urn:0".into(), Row::default()), ("urn:1".into(), row.clone())]);
        assert_eq!((rows.row(0).unwrap(), rows.record(1), rows.row(1).unwrap()), (Row::default(), "urn:1", row));
    }
}
