//! A request's tasks, with the user's word in place of the reader's.

use tailboard_ontology::{Kind, Term, Vocabulary};
use tailboard_reader::{Task, Word};
use tailboard_text::{Span, Voltage, VoltageMention, VoltageRange, message};

use super::{JobRequest, unknown_words, voltages_of_cell};
use crate::extract::require_text;
use crate::{Error, Reading, Result};

pub(crate) fn tasks<'a>(reading: &'a Reading, request: &JobRequest) -> Result<Vec<Task<'a>>> {
    require_text("job text", &request.text)?;
    let vocabulary = &reading.ontology.vocabulary;
    let mut tasks = unknown_words::read_tasks(reading, &request.text)?;
    if let Some(cell) = given(&request.listed_voltage) {
        fill_row_voltage(&mut tasks, &voltages_of_cell(reading, cell)?.unwrap_or_default());
    }
    fill_row_mode(&mut tasks, given(&request.listed_mode).and_then(|cell| vocabulary.named(cell)));
    tasks.iter_mut().for_each(|task| task.trade = given(&request.trade).map(str::to_owned));
    for correction in &request.corrections {
        correct(vocabulary, &mut tasks, Some(correction.task), correction.facts())?;
    }
    correct(vocabulary, &mut tasks, request.task, [&request.voltage, &request.equipment, &request.act, &request.mode])?;
    Ok(tasks)
}

/// Replaces facts of the task with this number or, without a number, fills them in wherever they are missing.
fn correct<'a>(
    vocabulary: &'a Vocabulary,
    tasks: &mut [Task<'a>],
    number: Option<usize>,
    [voltage, equipment, act, mode]: [&Option<String>; 4],
) -> Result<()> {
    let voltage = given(voltage).map(stated_voltage).transpose()?;
    let equipment = word(vocabulary, equipment, Kind::Equipment, "equipment")?;
    let act = word(vocabulary, act, Kind::Act, "an act")?;
    let mode = word(vocabulary, mode, Kind::Mode, "a working mode")?;
    let replaces = tasks.len() == 1 || number.is_some();
    let corrected = match number {
        None => tasks,
        Some(number) if (1..=tasks.len()).contains(&number) => &mut tasks[number - 1..number],
        Some(number) => {
            return Err(Error::Invalid(message!(
                "没有第 {number} 项工作，作业内容共有 {} 项",
                "there is no task {number}; the job text holds {}",
                tasks.len()
            )));
        }
    };
    for task in corrected {
        if let Some(voltage) = voltage.filter(|_| replaces || task.voltages.is_empty()) {
            (task.voltages, task.station) = (vec![voltage], task.station.filter(|_| !replaces));
        }
        task.ends_unknown &= !(replaces && act.is_some());
        for (words, word) in [(&mut task.equipment, equipment), (&mut task.acts, act), (&mut task.modes, mode)] {
            if let Some(word) = word.filter(|_| replaces || words.is_empty()) {
                *words = vec![word];
            }
        }
    }
    Ok(())
}

/// Gives the working mode of a table's row to a lone task that states none. Beside several tasks the cell may be only
/// the first one's, and a wrong 停电 would lower the others.
fn fill_row_mode<'a>(tasks: &mut [Task<'a>], cell: Option<&'a Term>) {
    if let [task] = tasks
        && task.modes.is_empty()
        && task.names_work()
    {
        task.modes.extend(cell.filter(|term| term.kind == Kind::Mode).map(|term| Word { span: Span::default(), term }));
    }
}

/// Gives the voltage of a table's row to the tasks that state none, unless it repeats another task's own: the 35 kV
/// beside 35kV线路巡视，母差保护更换 says nothing of the protection.
pub(super) fn fill_row_voltage(tasks: &mut [Task<'_>], row: &[VoltageRange]) {
    let is_stated =
        |range: &VoltageRange| tasks.iter().flat_map(|task| &task.voltages).any(|stated| stated.range.overlaps(*range));
    if row.iter().all(is_stated) {
        return;
    }
    for task in tasks.iter_mut().filter(|task| task.voltages.is_empty()) {
        task.voltages.extend(row.iter().map(|&range| VoltageMention { span: Span::default(), range }));
    }
}

/// A form sends its empty fields too.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn stated_voltage(cell: &str) -> Result<VoltageMention> {
    let voltage = Voltage::from_cell(cell);
    let voltage = voltage.ok_or_else(|| {
        Error::Invalid(message!("{cell} 不是电压，请写成 220kV 的形式", "{cell} is not a voltage; write one as 220kV"))
    })?;
    Ok(VoltageMention { span: Span::default(), range: voltage.into() })
}

fn word<'a>(vocabulary: &'a Vocabulary, field: &Option<String>, kind: Kind, what: &str) -> Result<Option<Word<'a>>> {
    let Some(name) = given(field) else { return Ok(None) };
    let term = vocabulary.get(name).or_else(|| vocabulary.named(name)).filter(|term| term.kind == kind);
    let term = term.ok_or_else(|| {
        Error::Invalid(message!("术语表的这一类里没有“{name}”", "the vocabulary does not know {name} as {what}"))
    })?;
    Ok(Some(Word { span: Span::default(), term }))
}
