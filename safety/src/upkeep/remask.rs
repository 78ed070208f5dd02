//! Masking again what an earlier release stored, whose masking found fewer names.

use itertools::Itertools;
use oxrdf::{LiteralRef, QuadRef};
use tailboard_kg::lexical_form;
use tailboard_ontology::ns::{mint, part, skos, tb};
use tailboard_reader::personal::{MASK, Masker, mask};

use super::erase::{Erased, mask_documents};
use super::redact::Redactor;
use crate::commit::Edit;
use crate::imports::ImportEntry;
use crate::records::{History, Identities, Row};
use crate::{Actor, Result, Workspace, graphs};
use tailboard_import::gate::unit_name;

/// Hides what today's masking finds in stored records, units, documents and the list of imports, and moves workers'
/// pseudonyms out of readers' reach. No star is taken back, and every original stays in the restricted graph.
pub(crate) fn mask_again(workspace: &Workspace, actor: &Actor) -> Result<()> {
    workspace.commit(actor, "mask the records again", mask_everything)
}

fn mask_everything(edit: &mut Edit<'_>) -> Result<()> {
    let before = edit.before;
    let (imports, identities) = (before.imports()?, Identities::new(before)?);
    let versions = imports.iter().flat_map(|entry| before.graph(graphs::rows(entry.id).as_ref()).collect_vec());
    let records = versions.map(|version| lexical_form(version.subject.into())).unique().collect_vec();
    let mut rows = Vec::new();
    for record in &records {
        rows.extend(History::load(before, record)?.rows.into_values());
    }
    let mut masker = Masker::knowing(rows.iter().flat_map(personal_cells));
    masker.spare(rows.iter().flat_map(|row| [&row.station, &row.bureau]).flatten().map(String::as_str));
    masker.read(rows.iter().flat_map(prose));

    let mut everyone = Vec::new();
    for record in records {
        let mut history = History::load(before, record)?;
        let stored = history.clone();
        let phrases =
            history.rows.values_mut().flat_map(|row| hide_in(row, &masker, &identities)).unique().collect_vec();
        if history == stored && history.rows.values().all(|row| row.workers.is_empty()) {
            continue;
        }
        let redactor = Redactor { phrases, ..Redactor::default() };
        let changed = edit.update_record(record, |stored| {
            *stored = history;
            redactor.history(stored)
        })?;
        changed.iter().try_for_each(|(old, new)| edit.move_vectors(old, new))?;
        everyone.extend(redactor.phrases);
    }

    for entry in imports {
        mask_units(edit, entry.id, &masker, &identities);
        let files = entry.source.split(", ").map(|path| path.rsplit(['/', '\\']).next().unwrap_or(path)).join(", ");
        let source = mask(&files).into_owned();
        if source != entry.source {
            edit.put_import(&ImportEntry { source, ..entry });
        }
    }
    let redactor = Redactor { phrases: everyone.into_iter().unique().collect(), ..Redactor::default() };
    let may_hold = |text: &str| redactor.phrases.iter().any(|phrase| text.contains(phrase));
    mask_documents(edit, &redactor, may_hold, &mut Erased::default())
}

/// The originals of the cells that were hidden whole.
fn personal_cells(row: &Row) -> impl Iterator<Item = &str> {
    let hidden = row.cells.iter().filter(|(_, cell)| cell.chars().all(|c| c == MASK));
    hidden.filter_map(|(header, _)| row.personal.get(header)).map(String::as_str)
}

/// A row's running texts and its headers.
fn prose(row: &Row) -> impl Iterator<Item = &str> {
    let kept = row.cells.iter().flat_map(|(header, cell)| [header, cell]);
    [&row.text].into_iter().chain(&row.title).chain(&row.work).chain(kept).map(String::as_str)
}

/// Masks a row's units, keeps the original of each of its texts that is to be masked, and returns what is to be hidden.
fn hide_in(row: &mut Row, masker: &Masker, identities: &Identities) -> Vec<String> {
    for (field, unit) in [("bureau", &mut row.bureau), ("unit", &mut row.unit)] {
        let Some(unit) = unit else { continue };
        let original = row.personal.get(field).unwrap_or(unit).clone();
        let masked = unit_name(masker, identities, &original);
        if masked != original {
            *unit = masked;
            row.personal.insert(field.into(), original);
        }
    }
    let mut phrases = Vec::new();
    let fields = [("text", Some(&row.text)), ("title", row.title.as_ref()), ("work", row.work.as_ref())];
    let fields = fields.into_iter().filter_map(|(field, text)| Some((field, text?)));
    for (name, text) in fields.chain(row.cells.iter().map(|(header, cell)| (header.as_str(), cell))) {
        // The original shows a name whole where the release hid only a part of it.
        let original = row.personal.get(name).filter(|original| original.chars().count() == text.chars().count());
        let found = newly_hidden(text, &masker.mask(original.unwrap_or(text)));
        if !found.is_empty() {
            row.personal.entry(name.into()).or_insert_with(|| text.clone());
        }
        phrases.extend(found.into_iter().chain(newly_hidden(name, &masker.mask(name))));
    }
    phrases
}

/// The stretches of a stored text that are stars in `masked`, each with the stars that the stored text has in it.
fn newly_hidden(stored: &str, masked: &str) -> Vec<String> {
    let runs = stored.chars().zip(masked.chars()).chunk_by(|(_, masked)| *masked == MASK);
    let runs =
        runs.into_iter().filter(|(is_hidden, _)| *is_hidden).map(|(_, run)| run.map(|(c, _)| c).collect::<String>());
    // One character would be hidden in every word that has it.
    runs.filter(|run| run.chars().count() > 1 && run.contains(|c| c != MASK)).collect()
}

/// Masks the names in one import's list of units or totals.
fn mask_units(edit: &mut Edit<'_>, import: u64, masker: &Masker, identities: &Identities) {
    let (before, graph) = (edit.before, graphs::facts(import));
    let crew = mint(part::BASE, "unit");
    let names = [tb::UNIT_NAME, tb::PARENT_UNIT, skos::ALT_LABEL, tb::INSPECTED, crew.as_ref()];
    for triple in before.graph(graph.as_ref()).filter(|triple| names.contains(&triple.predicate)) {
        let masked = unit_name(masker, identities, lexical_form(triple.object));
        if masked != lexical_form(triple.object) {
            edit.remove(triple.in_graph(&graph));
            edit.insert(QuadRef::new(
                triple.subject,
                triple.predicate,
                LiteralRef::new_simple_literal(&masked),
                &graph,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use oxrdf::NamedNodeRef;

    use super::*;
    use crate::records::RecordKind;
    use crate::testing::{TestWorkspace, admin, row};

    #[test]
    fn what_the_first_release_left_readable_is_hidden_and_its_originals_are_kept() {
        let test = TestWorkspace::empty();
        let cells = [("违章人".to_owned(), "**".to_owned())].into();
        let personal = [("违章人".to_owned(), "亓翀".to_owned())].into();
        let text = "监护人扎西顿珠未制止亓翀";
        let stored =
            Row { unit: Some("赵长贵施工队".into()), cells, personal, ..row(RecordKind::Violation, text) };
        test.import([stored]);
        let reading = test.read();
        let record = reading.text(reading.records(RecordKind::Violation)[0]);
        let as_released = test.workspace.commit(&admin(), "as released", |edit| {
            let graph = graphs::rows(1);
            let version = edit.before.graph(graph.as_ref()).next().unwrap();
            let json = lexical_form(version.object).replacen('{', r#"{"workers":["0a1b2c"],"#, 1);
            edit.remove(version.in_graph(&graph));
            let subject = NamedNodeRef::new_unchecked(record);
            edit.insert(QuadRef::new(subject, version.predicate, LiteralRef::new_simple_literal(&json), &graph));
            let entry = edit.before.imports()?.remove(0);
            edit.put_import(&ImportEntry { source: "D:\\冯国栋\\台账.csv".into(), ..entry });
            Ok(())
        });
        as_released.unwrap();

        let mask_and_load = || {
            mask_again(&test.workspace, &admin()).unwrap();
            History::load(&test.workspace.read(&admin()).unwrap(), record).unwrap()
        };
        let history = mask_and_load();
        let row = history.row().unwrap();
        assert_eq!((row.text.as_str(), row.personal["text"].as_str()), ("监护人****未制止**", text));
        assert_eq!((row.workers.as_slice(), history.findings.len()), (&["0a1b2c".to_owned()][..], 1));
        let reading = test.read();
        let visible =
            reading.view.quads(None, None, None, None).map(|[_, _, object, _]| reading.text(object)).join(" ");
        assert!(["扎西", "亓翀", "赵长贵", "0a1b2c", "冯国栋"].iter().all(|detail| !visible.contains(detail)));
        assert_eq!(mask_and_load(), history);
    }
}
