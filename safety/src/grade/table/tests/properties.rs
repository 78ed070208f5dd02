use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term};

use super::{ONTOLOGY, examples, table};

/// One task: a voltage, equipment, an act and a mode, in one of the orders that tickets use.
#[derive(Clone)]
struct Work {
    kilovolts: u32,
    terms: [&'static Term; 2],
    mode: &'static str,
    order: usize,
}

impl std::fmt::Debug for Work {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}

impl Work {
    fn at(&self, voltage: &str) -> String {
        let ([equipment, act], mode) = (self.terms.map(|term| &term.label.zh), self.mode);
        match self.order {
            0 => format!("{voltage}{equipment}{mode}{act}"),
            1 => format!("{mode}{act}{voltage}{equipment}"),
            _ => format!("{voltage}{equipment}{act}（{mode}）"),
        }
    }

    /// Whether its equipment belongs to the other's, so that on one ticket the two are the same plant.
    fn is_part_of(&self, other: &Self) -> bool {
        let (vocabulary, [part, whole]) = (&ONTOLOGY.vocabulary, [self, other].map(|work| &work.terms[0].iri));
        vocabulary.is_part_of(part, whole)
            || vocabulary.is_a(part, term::OVERHEAD_LINE.as_str()) && vocabulary.is_a(whole, term::LINE.as_str())
    }

    fn text(&self) -> String {
        self.at(&format!("{}kV", self.kilovolts))
    }
}

/// Work that some example rule names, or that is narrower than what it names.
fn work() -> impl Strategy<Value = Work> {
    let voltages = select(&[10, 35, 66, 110, 220, 500, 1000][..]);
    let modes = select(&["", "停电", "不停电", "带电"][..]);
    (any::<[Index; 5]>(), voltages, modes, 0..3_usize).prop_map(|(picks, kilovolts, mode, order)| {
        let rules: Vec<_> = ONTOLOGY.rules.iter().filter(|rule| !rule.equipment.is_empty()).collect();
        let rule = picks[0].get(&rules);
        let narrower = |iris: &[String], [first, second]: [Index; 2], kind| {
            let family = ONTOLOGY.vocabulary.family(first.get::<String>(iris)).filter(|term| term.kind == kind);
            *second.get(&family.collect::<Vec<_>>())
        };
        let terms = [
            narrower(&rule.equipment, [picks[1], picks[2]], Kind::Equipment),
            narrower(&rule.acts, [picks[3], picks[4]], Kind::Act),
        ];
        Work { kilovolts, terms, mode, order }
    })
}

/// Without a floor a text is milder than any.
fn rank(text: &str) -> usize {
    examples().floor_of(text).unwrap_or(usize::MAX)
}

/// Words that are in neither the vocabulary nor any row.
fn strange_word() -> impl Strategy<Value = String> {
    "[魑魅魍魉饕餮貔貅鸾鹭]{2,4}"
}

/// A table of distinct kinds of work, each in two voltage bands or in none, at random levels.
fn worded_rows() -> impl Strategy<Value = Vec<(String, usize)>> {
    const THINGS: [&str; 8] = ["断路器", "避雷器", "母线保护", "电缆终端", "蓄电池", "绝缘子", "脚手架", "电能表"];
    let works: Vec<_> =
        THINGS.iter().flat_map(|thing| ["更换", "试验", "清扫"].map(|act| format!("{thing}{act}"))).collect();
    let settings = proptest::collection::vec((any::<bool>(), 0..5_usize, 0..5_usize), 12);
    (proptest::sample::subsequence(works, 6..=12), settings).prop_map(|(works, settings)| {
        let rows = works.into_iter().zip(settings).flat_map(|(work, (has_bands, low, high))| match has_bands {
            true => vec![(format!("110kV及以下{work}"), low), (format!("220kV及以上{work}"), high)],
            false => vec![(work, low)],
        });
        rows.collect()
    })
}

/// A plan line for a row, which does not simply quote it.
fn line_for(row: &str) -> String {
    let line = row.replace("110kV及以下", "35kV").replace("220kV及以上", "500kV");
    format!("松风变{}", if line == row { format!("110kV{line}") } else { line })
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_row_of_a_table_grades_at_its_own_level(rows in worded_rows()) {
        let rules = table(&rows);
        for (row, level) in &rows {
            prop_assert_eq!(rules.floor_of(row), Some(*level), "{}", row);
            prop_assert_eq!(rules.floor_of(&line_for(row)), Some(*level), "{}", line_for(row));
        }
    }

    #[test]
    fn nothing_added_makes_a_job_milder_under_a_table(rows in worded_rows(), picks: [Index; 2], word in strange_word()) {
        let (rules, [first, second]) = (table(&rows), picks.map(|pick| line_for(&pick.get(&rows).0)));
        let floor = |text: &str| rules.floor_of(text).unwrap_or(usize::MAX);
        for text in with_additions(&first, &second, &word) {
            prop_assert!(floor(&text) <= floor(&first), "{}", text);
        }
        for joint in ["；", "，", "、"] {
            prop_assert!(floor(&format!("{first}{joint}{second}")) <= floor(&second), "{}{}{}", first, joint, second);
        }
    }

    #[test]
    fn no_spelling_of_a_voltage_changes_a_rows_level(rows in worded_rows(), pick: Index) {
        let (rules, line) = (table(&rows), line_for(&pick.get(&rows).0));
        for spellings in [["35千伏", "110千伏", "五百千伏"], ["３５ＫＶ", "11万伏", "500 kv"], ["40.5kV", "126kV", "550kV"]] {
            let respelt = ["35kV", "110kV", "500kV"].iter().zip(spellings).fold(line.clone(), |line, (from, to)| line.replace(from, to));
            prop_assert_eq!(rules.floor_of(&respelt), rules.floor_of(&line), "{}", respelt);
        }
    }
}

/// A job with another task, with a remark, and with a strange word in each place.
fn with_additions(job: &str, task: &str, word: &str) -> Vec<String> {
    let endings = [
        format!("；{task}"),
        format!("，{task}"),
        word.into(),
        format!("，{word}"),
        format!("（{word}）"),
        format!("，注意{word}"),
    ];
    let endings = endings.into_iter().chain(["，存在停电风险", "，厂家到场", "，正值迎峰度夏"].map(String::from));
    endings.map(|ending| format!("{job}{ending}")).chain([format!("{word}{job}"), format!("{word}：{job}")]).collect()
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_floor_is_milder_than_a_rule_that_matches(work in work()) {
        let vocabulary = &ONTOLOGY.vocabulary;
        let meets = |wanted: &[String], held: Option<&Term>| {
            wanted.is_empty() || held.is_some_and(|held| wanted.iter().any(|iri| vocabulary.is_a(&held.iri, iri)))
        };
        // 环网柜定值修改 is work on a setting, and the plant only says where.
        let is_secondary = |iri: &String| vocabulary.is_a(iri, term::SECONDARY_EQUIPMENT.as_str());
        prop_assume!(is_secondary(&work.terms[0].iri) || !work.terms[1].implies.iter().any(is_secondary));
        let floor = rank(&work.text());
        for super::Row { rule, rank: level, .. } in &examples().rows {
            let matches = rule.voltages.iter().all(|band| band.contains(tailboard_text::Voltage::from_kilovolts(work.kilovolts.into())))
                && meets(&rule.equipment, Some(work.terms[0]))
                && meets(&rule.acts, Some(work.terms[1]))
                && meets(&rule.modes, vocabulary.named(work.mode))
                && rule.positions.is_empty();
            prop_assert!(!matches || floor <= *level, "{} is milder than {}", work.text(), rule.code);
        }
    }

    #[test]
    fn adding_a_task_never_makes_a_ticket_milder(
        first in work(),
        second in work(),
        joint in select(&["；", "。", "\n", "，", "、", " 2、"][..]),
    ) {
        let ticket = format!("{}{joint}{}", first.text(), second.text());
        prop_assert!(rank(&ticket) <= rank(&first.text()).min(rank(&second.text())), "{ticket}");
    }

    #[test]
    fn a_task_borrows_nothing_that_makes_it_milder_from_other_plant(
        first in work(),
        second in work(),
        joint in select(&["，", "、", "及", "并", "，同时", "；"][..]),
    ) {
        prop_assume!(joint == "；" || !second.is_part_of(&first));
        let alone = rank(&first.text()).min(rank(&second.at("")));
        let ticket = format!("{}{joint}{}", first.text(), second.at(""));
        prop_assert!(rank(&ticket) <= alone, "{ticket}");
        let ticket = format!("{}{joint}{}", second.at(""), first.text());
        prop_assert!(rank(&ticket) <= alone, "{ticket}");
    }

    #[test]
    fn nothing_added_makes_a_job_milder_under_the_examples(first in work(), second in work(), word in strange_word()) {
        for text in with_additions(&first.text(), &second.text(), &word) {
            prop_assert!(rank(&text) <= rank(&first.text()), "{}", text);
        }
    }

    #[test]
    fn leaving_out_the_voltage_never_makes_a_floor_milder(work in work()) {
        let ceiling = ONTOLOGY.vocabulary.ancestors(&work.terms[0].iri).find_map(|term| term.max_voltage);
        prop_assume!(ceiling.is_none_or(|ceiling| f64::from(work.kilovolts) <= ceiling.kilovolts()));
        prop_assert!(rank(&work.at("")) <= rank(&work.text()), "{}", work.text());
    }

    #[test]
    fn spellings_grade_alike(work in work()) {
        let widen = |c: char| if c.is_ascii_graphic() { char::from_u32(c as u32 + 0xfee0).unwrap() } else { c };
        let spaced = work.text().chars().flat_map(|c| [Some(c), (!c.is_ascii()).then_some(' ')]).flatten().collect();
        let mut spellings = vec![work.text().chars().map(widen).collect(), work.text().to_lowercase(), spaced];
        spellings.extend(["KV", " kV ", "千伏"].map(|unit| work.at(&format!("{}{unit}", work.kilovolts))));
        for spelling in spellings {
            prop_assert_eq!(rank(&spelling), rank(&work.text()), "{}", spelling);
        }
    }

}
