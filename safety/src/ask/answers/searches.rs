//! Questions about regulations, hazards and cases. Their words are searched for, so not every one need be understood.

use itertools::Itertools;
use serde_json::json;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_reader::personal::mask;
use tailboard_text::{fold, say, sentences};

use super::{Answer, DATE, QUOTE, RECORD};
use crate::brief::hazards_of;
use crate::grade::{JobRequest, MAX_TASKS, tasks_of};
use crate::matcher::{Matcher, Phrase};
use crate::records::RecordKind;
use crate::{Reading, Result, regulations};

const LISTED: usize = 5;
/// A report says what happened within this many characters.
const OPENING: usize = 600;
/// A report is a case if it holds this share of what is searched for.
const LEAST_OF_CASE: f32 = 0.5;

impl Answer<'_> {
    /// The parameter `text` without the words that only make a question of it.
    fn searched_words(&self, cue_role: &str) -> Result<String> {
        let template = format!("<<{cue_role}>>|<<ask-search-filler>>|<<regulation-question>>");
        Ok(self.reading.ontology.phrasebook.regex(&template)?.replace_all(&fold(&self.need("text")?), ",").into_owned())
    }
}

pub(super) fn regulations(answer: &mut Answer<'_>) -> Result<()> {
    let words = answer.searched_words("ask-regulation-name")?;
    let words = Some(words.trim_matches(',')).filter(|words| words.contains(char::is_alphanumeric));
    let found = words.map(|words| regulations::search(answer.reading, words, LISTED)).transpose()?.unwrap_or_default();
    let Some((citation, quote)) = found.first().map(|clause| (&clause.citation, &clause.quote)) else {
        answer.tell(say!(
            answer.reading.language,
            "已导入的规程中没有找到相关条款。",
            "No clause of the imported regulations was found."
        ));
        return Ok(());
    };
    answer.tell(say!(
        answer.reading.language,
        "最相关的条款是{citation}：“{quote}”",
        "The nearest clause is {citation}: “{quote}”"
    ));
    answer.tell(say!(
        answer.reading.language,
        "条款按用词的相近程度排列，是否适用须由人判断。",
        "Clauses are ranked by their words. A person must judge whether one applies."
    ));
    let rows = found.iter().map(|clause| json!([clause.citation, clause.headings, clause.text]));
    answer.table(&[("clause", "条款", "clause"), ("headings", "章节", "headings"), QUOTE], rows);
    Ok(())
}

pub(super) fn hazards(answer: &mut Answer<'_>) -> Result<()> {
    let (reading, language) = (answer.reading, answer.reading.language);
    let job = JobRequest::new(mask(&answer.need("text")?));
    let tasks = tasks_of(reading, &job)?;
    let found = hazards_of(reading, &job.text, &tasks[..tasks.len().min(MAX_TASKS)])?;
    if found.is_empty() {
        answer.tell(say!(
            answer.reading.language,
            "也看不出问的是哪种作业的危险点。",
            "Nor is it clear whose hazards are asked for."
        ));
        return Ok(());
    }
    let names = found.iter().take(LISTED).map(|it| it.hazard.label.get(language)).join(language.pick("、", ", "));
    answer.tell(say!(answer.reading.language, "这项作业的危险点：{names}。", "The hazards of this work: {names}."));
    answer.tell(say!(
        answer.reading.language,
        "只按“因何而起”一列中的作业列出，不代表没有其他危险。",
        "They are those of the work under “brought by”. There may be others."
    ));
    answer.mark_sample(found.iter().any(|found| found.hazard.example));
    let rows = found.iter().map(|it| {
        let controls = it.controls.iter().map(|control| control.label.get(language)).join(" ");
        let work = it.work.map(|work| work.label.get(language));
        json!([it.hazard.label.get(language), it.hazard.outcome.label.get(language), work, controls])
    });
    let columns = [
        ("hazard", "危险点", "hazard"),
        ("outcome", "后果", "outcome"),
        ("work", "因何而起", "brought by"),
        ("controls", "控制措施", "controls"),
    ];
    answer.table(&columns, rows);
    Ok(())
}

/// The accidents, by their titles and the openings of their reports.
struct Cases {
    accidents: Vec<TermId>,
    matcher: Matcher,
}

impl Cases {
    fn read(reading: &Reading) -> Self {
        let (accidents, vocabulary) = (reading.records(RecordKind::Accident), &reading.ontology.vocabulary);
        let phrase = |&accident: &TermId| {
            let parts = [tb::TITLE, tb::TEXT].into_iter().filter_map(|part| reading.value(accident, part));
            Phrase::of(vocabulary, &String::from_iter(parts.flat_map(str::chars).take(OPENING)))
        };
        Self { matcher: Matcher::new(&accidents.iter().map(phrase).collect_vec()), accidents }
    }
}

pub(super) fn cases(answer: &mut Answer<'_>) -> Result<()> {
    let (reading, vocabulary) = (answer.reading, &answer.reading.ontology.vocabulary);
    let cases = reading.index(|reading| Ok(Cases::read(reading)))?;
    let wanted = Phrase::of(vocabulary, &answer.searched_words("ask-case")?);
    let fits = cases.matcher.fits(&wanted).into_iter().filter(|fit| fit.of_text >= LEAST_OF_CASE);
    let fits = fits.sorted_by(|a, b| b.of_text.total_cmp(&a.of_text)).take(LISTED);
    let found = fits.map(|fit| cases.accidents[fit.wording]).collect_vec();
    let rows = found.iter().map(|&accident| {
        let [date, title, text] = [tb::DATE, tb::TITLE, tb::TEXT].map(|part| reading.value(accident, part));
        json!([date, title, nearest_sentence(reading, text.unwrap_or_default(), &wanted), reading.text(accident)])
    });
    let (rows, count) = (rows.collect_vec(), found.len());
    let Some(quote) = rows.first().map(|row| row[2].as_str().unwrap_or_default()) else {
        answer.tell(say!(
            answer.reading.language,
            "已导入的事故报告中没有找到相近的。",
            "No imported accident report comes near it."
        ));
        return Ok(());
    };
    answer.tell(say!(
        answer.reading.language,
        "用词最相近的事故有 {count} 起，如：“{quote}”",
        "These {count} accidents come nearest by their words, as in: “{quote}”"
    ));
    answer.mark_sample(found.iter().any(|&accident| reading.value(accident, tb::SAMPLE).is_some()));
    answer.table(&[DATE, ("accident", "事故", "accident"), QUOTE, RECORD], rows);
    Ok(())
}

fn nearest_sentence<'t>(reading: &Reading, text: &'t str, wanted: &Phrase) -> Option<&'t str> {
    let all = sentences(text).into_iter().map(|sentence| sentence.slice(text)).collect_vec();
    let phrases = all.iter().map(|sentence| Phrase::of(&reading.ontology.vocabulary, sentence)).collect_vec();
    let fits = Matcher::new(&phrases).fits(wanted);
    fits.into_iter().min_by(|a, b| b.of_text.total_cmp(&a.of_text)).map(|fit| all[fit.wording])
}
