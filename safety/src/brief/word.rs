//! The briefing as a Word file: what is read aloud, and the lines that the crew signs.

use itertools::Itertools;
use jiff::tz::TimeZone;
use tailboard_ingest::WordFile;
use tailboard_text::Language;

use super::{Briefing, IssuedBriefing, level_in_words};
use crate::Result;
use crate::calendar::local_time;

/// The size of type for a sheet of up to so many characters, found by setting sheets in LibreOffice.
const POINTS_BY_LENGTH: [(usize, f32); 3] = [(1000, 10.5), (1500, 9.0), (usize::MAX, 8.0)];

/// The sheet as DOCX. If it was `issued`, it says by whom and when.
pub fn to_docx(
    briefing: &Briefing,
    issued: Option<&IssuedBriefing>,
    language: Language,
    zone: &TimeZone,
) -> Result<Vec<u8>> {
    let say = |zh, en| language.pick(zh, en);
    let header = [say("序号", "No."), say("危险点", "Hazard"), say("怎么做", "What to do")].map(String::from).to_vec();
    let watch = briefing.watch.iter().zip(1..).map(|(watch, number): (_, usize)| {
        vec![number.to_string(), watch.title.clone(), watch.control.clone().unwrap_or_default()]
    });
    let watch = [header].into_iter().chain(watch).collect_vec();
    let sections = briefing.instructions(language);
    let lines = watch.iter().flatten().chain(sections.iter().flat_map(|(_, lines)| lines)).chain([&briefing.text]);
    // A Chinese character is three bytes and twice as wide as a letter.
    let length = lines.map(|line| (line.len() + line.chars().count()) / 4 + 20 * line.lines().count()).sum::<usize>();
    let points = POINTS_BY_LENGTH.iter().find(|(most, _)| length <= *most).map_or(8.0, |&(_, points)| points);

    let mut file = WordFile::new(points);
    file.title(say("作业前安全交底", "Pre-job safety briefing"));
    let stamp = issued.map(|issued| {
        format!("{} {} · {} · {}", say("签发编号", "Issued as"), issued.id, issued.author, local_time(&issued.at, zone))
    });
    file.note(stamp.as_deref().unwrap_or(say("未签发", "Not issued")));
    if let Some(voided) = issued.and_then(|issued| issued.voided.as_ref()) {
        file.heading(&format!("{}{}", say("已作废，不得使用：", "Void. Do not use: "), voided.reason));
    }
    if briefing.sample {
        file.note(say("含示例数据，不可用于实际作业", "Uses sample data: not for real work"));
    }
    file.paragraph(&format!("{}{}", say("作业内容：", "Job: "), briefing.text));
    file.heading(&format!("{}{}", say("风险等级：", "Risk level: "), level_in_words(&briefing.grade, language)));
    file.paragraph(&briefing.grade.reason);
    file.heading(say("重点交代", "Watch for"));
    if !briefing.watch.is_empty() {
        file.table(&[1, 5, 12], &watch);
    }
    briefing.watch_note(language).into_iter().for_each(|note| file.note(note));
    for (at, (title, lines)) in sections.iter().enumerate() {
        file.heading(title);
        // The last section stays on the page of the signatures, so that nobody signs an empty one.
        let add = if at + 1 == sections.len() { WordFile::lead_in } else { WordFile::paragraph };
        lines.iter().for_each(|line| add(&mut file, line));
    }
    file.heading(say("签字确认", "Signatures"));
    file.note(say(
        "本交底仅供参考；定级和工作许可由具备资格的人员负责。",
        "This briefing advises. A qualified person grades the job and issues the permit.",
    ));
    let signers = [
        say("交底人", "Briefed by"),
        say("工作负责人", "Person in charge"),
        say("作业人员", "Crew"),
        say("日期", "Date"),
    ];
    file.table(&[1, 1, 3, 1], &[signers.map(String::from).to_vec(), vec![" \n ".to_owned()]]);
    Ok(file.to_docx()?)
}
