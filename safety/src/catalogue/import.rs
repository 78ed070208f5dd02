//! Importing a catalogue. It is one whole list, so it always takes the place of the one before.

use tailboard_import::{Failure, Headers, Import, Importer, Place, RowChange, RowReading, TableFile};
use tailboard_ingest::Field;
use tailboard_ontology::TypicalViolation;
use tailboard_text::message;

use super::{Entry, WHAT, in_words, links, match_ledger, triples};
use crate::{Error, Reading, Result};

/// More rows than this are a ledger, and no catalogue.
const MAX_ENTRIES: usize = 3_000;

/// Tables with a violation in each row, and any of its code, its class and its points.
#[derive(Default)]
pub(crate) struct Catalogue {
    entries: Vec<Entry>,
    places: Vec<Place>,
}

impl Importer for Catalogue {
    fn what(&self) -> &'static str {
        WHAT
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, WHAT);
        [headers.field("text").required()].into_iter().chain(headers.fields(["code", "class", "points"])).collect()
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        if self.entries.len() + file.rows() > MAX_ENTRIES {
            let message = message!("违章目录最多 {MAX_ENTRIES} 条", "a catalogue has at most {MAX_ENTRIES} entries");
            return Err(Error::Invalid(message).into());
        }
        Ok(import.read_rows(file, |import, table, row| {
            let cells = ["code", "text", "class", "points"].map(|field| table.get(row, field));
            let heading = row.section.as_deref().or(table.sheet.as_deref()).unwrap_or_default();
            let entry = Entry::read(&import.reading.ontology, cells, heading)?;
            if let Some(at) = self.entries.iter().position(|earlier| earlier.iri == entry.iri) {
                let earlier = self.places[at].worded();
                return Err(message!("与{earlier}重复", "it repeats {earlier}"));
            }
            self.entries.push(entry);
            self.places.push(Place::of(table, row.number));
            Ok(())
        })?)
    }

    fn validate(&mut self, import: &mut Import<'_>) -> Result<()> {
        let reading = import.reading;
        import.batch.replace = true;
        for (at, links) in links::of(reading, &self.entries)?.iter().enumerate() {
            let (entry, Place { file, row }) = (&self.entries[at], self.places[at].clone());
            import.batch.knowledge.extend(triples(entry, links, at + 1));
            let held = reading.ontology.typical_violation(entry.iri.as_str());
            let revised = held.filter(|held| !says_the_same(entry, held));
            let change = match held {
                None => RowChange::New,
                Some(_) if revised.is_some() => RowChange::Changed,
                Some(_) => RowChange::Unchanged,
            };
            let (text, read_as) = (entry.text.clone(), in_words(reading, entry, links));
            let was = revised.map(|held| held.label.zh.clone());
            import.report.count(RowReading { file, row, text, read_as, change, was });
        }
        Ok(())
    }

    fn store(&mut self, import: &mut Import<'_>) -> Result<u64> {
        let Reading { workspace, actor, .. } = import.reading;
        let stored = import.batch.store(workspace, actor)?;
        if !stored.repeated {
            match_ledger(&workspace.read(actor)?)?;
        }
        Ok(stored.id)
    }
}

fn says_the_same(entry: &Entry, held: &TypicalViolation) -> bool {
    let class = entry.class.as_ref().map(|class| &class.iri);
    (&entry.text, class, entry.points) == (&held.label.zh, held.severity.as_ref(), held.points)
}
