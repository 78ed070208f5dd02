//! From the verdicts on a ticket's tasks to an answer that can be defended.

use itertools::Itertools;
use tailboard_reader::{Task, Word};
use tailboard_text::{Language, Span, Voltage, VoltageMention, say};

use super::compare::{contrast, voltage};
use super::decide::{Verdict, Weighed};
use super::table::RowMatch;
use super::{
    Abstention, AbstentionKind, Basis, Candidate, Fact, Grade, Judge, NoteOutcome, Precedent, RuleCitation, TaskGrade,
    Understood,
};

/// The precedents listed for their similarity alone.
const LISTED: usize = 5;
/// The rows listed for a job, unless it has more tasks.
const CANDIDATES: usize = 6;
/// The place among each task's rows from which those of a mere remark are listed.
const REMARKS_FROM: usize = 3;

fn rounded(similarity: f32) -> f32 {
    (similarity * 1000.0).round() / 1000.0
}

/// Each note of the table once, as applied if it raised any task.
fn notes(verdicts: &[Verdict<'_>]) -> Vec<NoteOutcome> {
    let notes = verdicts.iter().flat_map(|verdict| &verdict.notes).sorted_by_key(|note| !note.applied);
    notes.unique_by(|note| &note.text).cloned().collect()
}

impl Fact {
    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Voltage => language.pick("电压等级", "voltage"),
            Self::Equipment => language.pick("具体设备", "equipment"),
            Self::Act => language.pick("作业行为", "act"),
            Self::Mode => language.pick("是否停电", "working mode"),
            Self::Position => language.pick("作业位置", "position"),
            Self::Detail => language.pick("附加条件", "further conditions"),
        }
    }
}

impl<'a> Judge<'a> {
    pub(super) fn level_name(&self, rank: usize) -> String {
        self.scale.map_or_else(String::new, |scale| scale.levels[rank].name.clone())
    }

    pub(super) fn cite(&self, found: &RowMatch<'_>) -> RuleCitation {
        let scale = self.scale.expect("rules are on a scale");
        super::cite(&found.row.rule, &scale.levels[found.row.rank], self.reading.language)
    }

    /// Each task's best row, the deciding task's first, then each task's second, and so on.
    fn candidates(&self, verdicts: &[Verdict<'_>], deciding: Option<usize>) -> Vec<Candidate> {
        let listed = verdicts.iter().enumerate().flat_map(|(task, verdict)| {
            let order =
                move |place| (place + if verdict.ruling.is_aside { REMARKS_FROM } else { 0 }, Some(task) != deciding);
            verdict.ruling.candidates.iter().enumerate().map(move |(place, found)| (order(place), task, found))
        });
        let candidate = |(_, task, found): (_, usize, &RowMatch<'_>)| {
            let RuleCitation { id, code, text, level, .. } = self.cite(found);
            Candidate { id, row: found.row.rule.row, code, text, level, score: rounded(found.score.min(1.0)), task }
        };
        let listed = listed.sorted_by_key(|(order, ..)| *order).unique_by(|(.., found)| &found.row.rule.iri);
        listed.take(CANDIDATES.max(verdicts.len())).map(candidate).collect()
    }

    pub(super) fn explain(&self, text: &str, tasks: &[Task<'a>], verdicts: &[Verdict<'_>]) -> Grade {
        let graded =
            tasks.iter().zip(verdicts).map(|(task, verdict)| self.explain_task(text, task, verdict)).collect_vec();
        let ranked = verdicts
            .iter()
            .enumerate()
            .filter_map(|(at, verdict)| Some((verdict.at_least?, graded[at].missing.len(), at)));
        let deciding_task = ranked.min().map(|(.., at)| at);
        let deciding = deciding_task.map(|at| &graded[at]);
        let floors = verdicts.iter().filter_map(|verdict| verdict.ruling.floor());
        let rule = floors.min_by_key(|found| (found.row.rank, found.open.len())).map(|found| self.cite(found));
        let ungraded = verdicts.iter().positions(|verdict| verdict.abstention.is_some()).collect_vec();
        let about = |at: usize| match tasks.len() {
            1 => graded[at].reason.clone(),
            _ => {
                let (number, TaskGrade { text, reason, .. }) = (at + 1, &graded[at]);
                say!(self.reading.language, "第{number}项“{text}”：{reason}", "Task {number}, “{text}”: {reason}")
            }
        };
        let gap = self.reading.language.pick("", " ");
        let abstention = ungraded.first().and_then(|&at| verdicts[at].abstention).map(|kind| Abstention {
            kind: if kind == AbstentionKind::NoKnownWork && tasks.iter().any(Task::names_work) {
                AbstentionKind::NotUnderstood
            } else {
                kind
            },
            message: ungraded.iter().take(3).map(|&at| about(at)).join(gap),
            tasks: ungraded.clone(),
        });
        let at_least = deciding.and_then(|task| task.at_least.clone());
        let heading = self.heading(at_least.as_deref(), abstention.is_some(), tasks.len());
        let grounds = deciding_task.filter(|at| !ungraded.contains(at)).map(about);
        let reason =
            [heading].into_iter().chain(abstention.iter().map(|why| why.message.clone())).chain(grounds).join(gap);
        let precedents = self.list_precedents(tasks, verdicts, deciding_task);
        let unsettled = ungraded.iter().chain(&deciding_task).flat_map(|&at| &graded[at].missing);
        Grade {
            text: text.to_owned(),
            level: at_least.clone().filter(|_| abstention.is_none()),
            at_least,
            floor: verdicts.iter().filter_map(|verdict| verdict.floor).min().map(|rank| self.level_name(rank)),
            scale: self.scale.iter().flat_map(|scale| &scale.levels).map(|level| level.name.clone()).collect(),
            reason,
            basis: deciding.and_then(|task| task.basis),
            provisional: abstention.is_none()
                && (graded.iter().any(|task| task.basis == Some(Basis::Precedents))
                    || deciding_task.is_some_and(|at| !verdicts[at].ruling.is_firm)
                    || tasks.iter().zip(verdicts).any(|(task, verdict)| self.leaves_doubt(task, verdict))),
            abstention,
            sample: rule.as_ref().is_some_and(|rule| rule.example)
                || precedents.iter().any(|precedent| precedent.sample),
            rule,
            deciding_task,
            missing: unsettled.copied().sorted().dedup().collect(),
            by_mode: self.by_mode(tasks),
            precedents,
            candidates: self.candidates(verdicts, deciding_task),
            notes: notes(verdicts),
            tasks: graded,
        }
    }

    /// Whether a task that does not decide the level could yet be graver than it seems.
    fn leaves_doubt(&self, task: &Task<'_>, verdict: &Verdict<'_>) -> bool {
        let has_unknown_words = task.unknown_words(&self.reading.ontology.vocabulary).next().is_some();
        verdict.ruling.is_aside && (!task.acts.is_empty() || has_unknown_words)
            || !verdict.ruling.could_raise.is_empty()
    }

    fn heading(&self, at_least: Option<&str>, abstains: bool, tasks: usize) -> String {
        let Some(level) = at_least else { return say!(self.reading.language, "无法定级。", "Cannot be graded.") };
        let severest = self.level_name(0);
        match (abstains, tasks) {
            (true, _) => say!(
                self.reading.language,
                "无法定级，但不低于 {level}（{severest} 最严重）。",
                "Cannot be graded, but is at least {level} ({severest} is the most severe)."
            ),
            (false, 1) => say!(
                self.reading.language,
                "定为 {level}（{severest} 最严重）。",
                "Level {level} ({severest} is the most severe)."
            ),
            (false, _) => say!(
                self.reading.language,
                "{tasks}项工作按最严重的一项定为 {level}（{severest} 最严重）。",
                "Level {level}, that of the most severe of {tasks} tasks ({severest} is the most severe)."
            ),
        }
    }

    fn explain_task(&self, text: &str, task: &Task<'_>, verdict: &Verdict<'_>) -> TaskGrade {
        let (floor, certain) = (verdict.ruling.floor(), verdict.ruling.certain());
        let mut missing: Vec<Fact> =
            floor.iter().flat_map(|found| &found.open).chain(&verdict.ruling.could_raise).copied().collect();
        if !verdict.ruling.covered && !verdict.ruling.is_aside && !self.history.is_narrative {
            let has_equipment = !task.worked_on(&self.reading.ontology.vocabulary).is_empty();
            let absent = [
                (Fact::Voltage, voltage(task).is_none()),
                (Fact::Equipment, !has_equipment),
                (Fact::Act, task.acts.is_empty() || task.ends_unknown),
            ];
            missing.extend(absent.iter().filter(|(_, is_absent)| *is_absent).map(|(fact, _)| fact));
        }
        let at_least = verdict.at_least.map(|rank| self.level_name(rank));
        let mut graded = TaskGrade {
            text: task.span.slice(text).to_owned(),
            start: task.span.start,
            end: task.span.end,
            understood: self.understood(text, task),
            kilovolts: voltage(task).map(Voltage::kilovolts),
            unread: task.unread.clone(),
            missing: missing.into_iter().sorted().dedup().collect(),
            level: at_least.clone().filter(|_| verdict.abstention.is_none()),
            at_least,
            basis: verdict.basis,
            rule: floor.map(|found| self.cite(found)),
            certain_rule: certain
                .filter(|_| floor.is_some_and(|floor| !floor.open.is_empty()))
                .map(|found| self.cite(found)),
            reason: String::new(),
        };
        let grounds = [
            self.why_not(&graded, verdict),
            self.by_rule(&graded, verdict),
            self.doubt(&graded, verdict),
            self.by_notes(verdict),
            self.by_precedents(&graded, verdict),
        ];
        graded.reason = grounds.into_iter().flatten().join(self.reading.language.pick("", " "));
        graded
    }

    fn list(&self, facts: impl IntoIterator<Item = Fact>) -> String {
        let language = self.reading.language;
        facts.into_iter().map(|fact| fact.label(language)).join(language.pick("、", ", "))
    }

    fn why_not(&self, task: &TaskGrade, verdict: &Verdict<'_>) -> Option<String> {
        let (missing, unread) =
            (self.list(task.missing.iter().copied()), task.unread.join(self.reading.language.pick("、", ", ")));
        let unknown = match unread.as_str() {
            "" => String::new(),
            _ => say!(
                self.reading.language,
                "词表中没有“{unread}”。",
                " The vocabulary has no equipment or act “{unread}”."
            ),
        };
        Some(match verdict.abstention? {
            AbstentionKind::NothingToGradeBy => say!(
                self.reading.language,
                "工作区里既没有定级规则，也没有已定级的作业；请先导入定级规则或已定级作业。",
                "The workspace has neither grading rules nor graded jobs; load them with import rules or import jobs."
            ),
            AbstentionKind::NoKnownWork => say!(
                self.reading.language,
                "没有读出已知的设备或作业行为，也没有相近的已定级作业。",
                "It names no known equipment or act, and no graded job is close to it."
            ),
            AbstentionKind::NotUnderstood => {
                say!(self.reading.language, "缺少{missing}。{unknown}", "Missing: {missing}.{unknown}")
            }
            AbstentionKind::NotCovered => say!(
                self.reading.language,
                "没有规则完整涵盖这项工作，也没有可比的已定级作业。",
                "No rule covers all of this work, and no comparable job was graded."
            ),
        })
    }

    fn by_rule(&self, task: &TaskGrade, verdict: &Verdict<'_>) -> Option<String> {
        let RuleCitation { code, text, level, version, example, .. } = task.rule.as_ref()?;
        let language = self.reading.language;
        let name =
            if *example { language.pick("示例规则", "example rule") } else { language.pick("规则", "rule") };
        let rule = say!(
            self.reading.language,
            "{name} {code}“{text}”（版本 {version}）",
            "{name} {code}, “{text}” (version {version})"
        );
        let open = self.list(verdict.ruling.floor()?.open.iter().copied());
        if open.is_empty() {
            let words = task.understood.iter().map(|fact| fact.text.as_ref().unwrap_or(&fact.label));
            let words = match verdict.ruling.floor()?.row.lists_terms() {
                true => words.unique().join(language.pick("、", ", ")),
                false => task.text.clone(),
            };
            return Some(say!(
                self.reading.language,
                "“{words}”符合{rule}，下限为 {level}。",
                "“{words}” meets {rule}, so the floor is {level}."
            ));
        }
        let otherwise = task.certain_rule.as_ref().map_or_else(String::new, |RuleCitation { code, level, .. }| {
            say!(
                self.reading.language,
                "补全后可能降低，最低到 {level}（{code}）。",
                " Stating it may lower that as far as {level} ({code})."
            )
        });
        Some(say!(
            self.reading.language,
            "未写明{open}，按可能适用的最严{rule}，下限为 {level}。{otherwise}",
            "With the {open} not stated, the most severe that could apply is {rule}, so the floor is {level}.{otherwise}"
        ))
    }

    /// Why a level that no missing fact leaves open is provisional all the same.
    fn doubt(&self, task: &TaskGrade, verdict: &Verdict<'_>) -> Option<String> {
        let ruling = &verdict.ruling;
        if ruling.is_aside {
            return Some(say!(
                self.reading.language,
                "按对其他工作的说明理解，没有单独定级。",
                "Read as saying more about the other work, and not graded by itself."
            ));
        }
        let floor = ruling.floor().filter(|floor| ruling.covered && !ruling.is_firm && floor.open.is_empty())?;
        let rival = ruling.close.iter().find(|found| found.row.rank != floor.row.rank && !found.row.lists_terms());
        let unread = task.unread.join(self.reading.language.pick("、", ", "));
        let guessed = task.understood.iter().filter(|fact| fact.score.is_some());
        let guessed =
            guessed.map(|fact| format!("{} → {}", fact.text.as_deref().unwrap_or_default(), fact.label)).join(", ");
        Some(match rival.map(|rival| self.cite(rival)) {
            Some(RuleCitation { code, text, level, .. }) => say!(
                self.reading.language,
                "规则 {code}“{text}”（{level}）同样接近，暂按较严的一条；请在候选条目中选定。",
                "Rule {code}, “{text}” ({level}), is as close, so the more severe stands until one is chosen."
            ),
            None if !ruling.could_raise.is_empty() => say!(
                self.reading.language,
                "未写明是否停电，暂按停电作业定级；带电或邻近带电时等级更严。",
                "It is taken to be dead work, which it does not say; live or near live parts it is more severe."
            ),
            None if !guessed.is_empty() => say!(
                self.reading.language,
                "词表中没有这些写法，是猜读的：{guessed}。",
                "These words are not in the vocabulary, and were guessed at: {guessed}."
            ),
            None if floor.row.lists_terms() => say!(
                self.reading.language,
                "“{unread}”没有读懂，因此只是暂定。",
                "“{unread}” was not understood, so the level is provisional."
            ),
            None => say!(
                self.reading.language,
                "措辞与这一条不完全一致，请核对候选条目。",
                "The words differ from this row's; check the candidate rows."
            ),
        })
    }

    fn by_notes(&self, verdict: &Verdict<'_>) -> Option<String> {
        let (note, level) = (&verdict.notes.iter().find(|note| note.applied)?.text, self.level_name(verdict.floor?));
        Some(say!(
            self.reading.language,
            "按表注“{note}”提高到 {level}。",
            "The table's note “{note}” raises it to {level}."
        ))
    }

    fn by_precedents(&self, task: &TaskGrade, verdict: &Verdict<'_>) -> Option<String> {
        let level = task.at_least.as_ref()?;
        Some(match task.basis? {
            Basis::Rule => return None,
            Basis::Raised => {
                let closest = verdict.precedents.iter().find(|precedent| precedent.raised)?;
                let (text, given) = (&self.history.jobs[closest.neighbour.job].text, self.level_name(closest.rank));
                say!(
                    self.reading.language,
                    "相近的作业曾定得更严，如“{text}”为 {given}，因此提高到 {level}。",
                    "Similar jobs were graded more severely, such as “{text}” at {given}, which raises it to {level}."
                )
            }
            Basis::Precedents if verdict.abstention.is_some() => say!(
                self.reading.language,
                "电压更低、停电进行或规模更小的同类作业已定为 {level}。",
                "Such work at a lower voltage, on dead plant or on a smaller scale was already graded {level}."
            ),
            Basis::Precedents => say!(
                self.reading.language,
                "没有规则涵盖这项工作，按相近的已定级作业暂定为 {level}。",
                "No rule covers this work; similar graded jobs make it {level}, provisionally."
            ),
        })
    }

    fn understood(&self, text: &str, task: &Task<'_>) -> Vec<Understood> {
        let fact = |fact, label: String, term: Option<&String>, span: Span, context| {
            let span = Some(span).filter(|span| !span.is_empty());
            let (start, end) = span.map(|span| (span.start, span.end)).unzip();
            Understood {
                fact,
                label,
                term: term.cloned(),
                text: span.map(|span| span.slice(text).to_owned()),
                start,
                end,
                context,
                score: task
                    .guesses
                    .iter()
                    .find(|guess| Some(guess.word.span) == span)
                    .map(|guess| rounded(guess.score)),
            }
        };
        let voltage = |stated: &VoltageMention, context| {
            let bounds = [stated.range.min, stated.range.max]
                .map(|bound| bound.map_or_else(String::new, |bound| bound.to_string()));
            fact(Fact::Voltage, bounds.iter().dedup().join("~"), None, stated.span, context)
        };
        let mut facts = task.voltages.iter().map(|stated| voltage(stated, false)).collect_vec();
        facts.extend(task.station.iter().map(|stated| voltage(stated, true)));
        let lists: [(_, &[Word<'_>], _); 6] = [
            (Fact::Equipment, &task.context, true),
            (Fact::Equipment, &task.equipment, false),
            (Fact::Act, &task.acts, false),
            (Fact::Act, &task.incidental, true),
            (Fact::Mode, &task.modes, false),
            (Fact::Position, &task.places, false),
        ];
        for (kind, words, context) in lists {
            let label = |word: &Word<'_>| word.term.label.get(self.reading.language).to_owned();
            let words = words.iter().unique_by(|word| (word.span, &word.term.iri));
            facts.extend(words.map(|word| fact(kind, label(word), Some(&word.term.iri), word.span, context)));
        }
        facts
    }

    /// The closest precedents of each task in turn, then any that raised a level, and the most severe of all.
    fn list_precedents(&self, tasks: &[Task<'_>], verdicts: &[Verdict<'_>], deciding: Option<usize>) -> Vec<Precedent> {
        let mut all: Vec<(usize, usize, &Weighed<'_>)> = Vec::new();
        for (task, verdict) in verdicts.iter().enumerate() {
            all.extend(verdict.precedents.iter().enumerate().map(|(place, precedent)| (place, task, precedent)));
        }
        all.sort_by_key(|&(place, task, precedent)| (!precedent.raised, place, Some(task) != deciding));
        let mut all = all.into_iter().unique_by(|(.., precedent)| precedent.neighbour.job).collect_vec();
        all.sort_by_key(|&(place, task, _)| (place, Some(task) != deciding));
        let severest = all.iter().position_min_by_key(|(.., precedent)| precedent.rank);
        let raising = all.iter().positions(|(.., precedent)| precedent.raised).take(2);
        let listed = (0..all.len().min(LISTED)).chain(raising).chain(severest).unique();
        let describe = |at: usize| self.precedent(all[at].1, &tasks[all[at].1], all[at].2, Some(at) == severest);
        listed.map(describe).sorted_by(|a, b| b.similarity.total_cmp(&a.similarity)).collect()
    }

    /// A precedent as it stands to the task at position `at`.
    pub(super) fn precedent(
        &self,
        at: usize,
        task: &Task<'_>,
        precedent: &Weighed<'_>,
        most_severe: bool,
    ) -> Precedent {
        let Weighed { neighbour, rank, task: theirs, raised, .. } = precedent;
        let quote = self.reading.quote(self.history.jobs[neighbour.job].record, None);
        let (matches, differences) = contrast(task, theirs, self.reading.language);
        Precedent {
            record: quote.record.clone(),
            sample: quote.sample,
            quote,
            level: self.level_name(*rank),
            similarity: rounded(neighbour.similarity),
            text_similarity: rounded(neighbour.text),
            structure_similarity: neighbour.structure.map(rounded),
            task: at,
            matches,
            differences,
            raised: *raised,
            most_severe,
        }
    }
}
