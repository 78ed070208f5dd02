use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term};
use tailboard_reader::{read_links, read_tasks};

use crate::{ONTOLOGY, examples};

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
    examples().floor_of(text).map_or(usize::MAX, |level| level.rank)
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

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
        for (rule, level) in examples().rules() {
            let matches = rule.voltage.contains(tailboard_text::Voltage::from_kilovolts(work.kilovolts.into()))
                && meets(&rule.equipment, Some(work.terms[0]))
                && meets(&rule.acts, Some(work.terms[1]))
                && meets(&rule.modes, vocabulary.named(work.mode))
                && rule.positions.is_empty();
            prop_assert!(!matches || floor <= level.rank, "{} is milder than {}", work.text(), rule.code);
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

    #[test]
    fn any_text_is_read_within_its_bounds(text in "(10kV|220千伏|母差保护|主变|线|更换|停电|不|除|外|不含|及|站|变|号杆|跳开|闭锁|开关|误动|①|1\\.|Ⅱ|㎸|[、，；：（）。 \n的x5米]){0,14}") {
        let tasks = read_tasks(&ONTOLOGY.vocabulary, &text);
        prop_assert!(read_links(&ONTOLOGY.vocabulary, &text).iter().all(|link| text.contains(&link.from)));
        prop_assert!(!tasks.is_empty() && tasks.iter().all(|task| task.span.end <= text.chars().count()));
    }
}
