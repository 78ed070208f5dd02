//! Extractors trained on made-up sentences: a person, a verb and a thing, among other words.

use std::sync::LazyLock;

use itertools::Itertools;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_inference::entities::{Decoder, Extractor, Material, Scores, Settings, Term, hold_out};
use tailboard_inference::training::Preset;
use tailboard_inference::{Error, ModelFolder, Result};
use tailboard_text::{Annotated, Annotation, Entity, Relation, Silent, Span};

use crate::{seeded, tiny};

const FILLERS: [&str; 12] =
    ["今天", "在现场", "，", "随后", "😀", "𠮷", "\r\n", "１２：３０ ", " ", "e\u{301} ", "。", "\u{200b}"];
const PEOPLE: [&str; 3] = ["司机", "工作负责人", "监护人"];
const THINGS: [&str; 4] = ["安全帽", "接地线", "ＣＴ端子", "绝缘手套"];

fn push(row: &mut Annotated, words: &str, kind: Option<&str>) {
    let span = Span::of(words).shifted(Span::of(&row.text).end);
    row.text += words;
    row.annotation.entities.extend(kind.map(|kind| Entity { span, kind: kind.into(), score: None }));
}

/// Adds a sentence in which a person uses a thing. If `nested`, the thing's last character is a part of it.
fn add_sentence(row: &mut Annotated, nested: bool, rng: &mut impl Rng) {
    let head = row.annotation.entities.len();
    for (words, kind) in
        [(&PEOPLE[..], Some("Person")), (&["未用", "用了"], None), (&THINGS, Some("Object")), (&["。"], None)]
    {
        if kind.is_none() {
            (0..rng.random_range(0..3)).for_each(|_| push(row, FILLERS[..10].choose(rng).unwrap(), None));
        }
        push(row, words.choose(rng).unwrap(), kind);
    }
    row.annotation.relations.push(Relation { head, tail: head + 1, kind: "uses".into(), score: None });
    if nested {
        let end = row.annotation.entities[head + 1].span.end;
        row.annotation.entities.push(Entity { span: Span::new(end - 1, end), kind: "Part".into(), score: None });
    }
}

fn rows(count: usize, nested: bool, seed: u64) -> Vec<Annotated> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let row = |index: usize| {
        let mut row = Annotated::default();
        for _ in 0..=index % 3 {
            (0..rng.random_range(0..4)).for_each(|_| push(&mut row, FILLERS.choose(&mut rng).unwrap(), None));
            add_sentence(&mut row, nested, &mut rng);
        }
        row
    };
    (0..count).map(row).collect()
}

fn train(rows: &[Annotated], adjust: impl Fn(&mut Settings)) -> Result<(Extractor, tempfile::TempDir)> {
    let (folder, (rows, dev)) = (tempfile::tempdir().unwrap(), hold_out(rows.to_vec()));
    let mut settings = Settings::new(Preset::Quick, &rows, tiny())?;
    (settings.trainable, settings.members, settings.schedule.epochs, settings.schedule.rate) = (0, 1, 8, 0.01);
    adjust(&mut settings);
    let terms = [Term { text: "安全帽".into(), class: "gear".into() }];
    let material = Material { rows: &rows, dev: &dev, terms: &terms, corpus: &[] };
    Ok((Extractor::train(material, tiny(), &settings, folder.path(), &Silent)?, folder))
}

static FLAT: LazyLock<(Extractor, tempfile::TempDir)> = LazyLock::new(|| train(&rows(150, false, 1), |_| ()).unwrap());

fn extract(text: &str) -> Annotation {
    FLAT.0.extract(&[text], &Silent).unwrap().remove(0)
}

fn spans(annotation: &Annotation) -> Vec<(Span, &str)> {
    annotation.entities.iter().map(|entity| (entity.span, entity.kind.as_str())).collect()
}

#[test]
fn entities_and_relations_are_learnt_and_survive_saving() {
    let (test, (model, folder)) = (rows(30, false, 2), &*FLAT);
    let scores = model.evaluate(&test, &Silent).unwrap();
    assert!(scores.model.entities.f1 > 99.0 && scores.model.relations.unwrap().f1 > 95.0, "{scores:?}");
    let loaded = Extractor::load(folder.path(), &Silent).unwrap();
    assert_eq!((loaded.version(), loaded.evaluate(&test, &Silent).unwrap()), (model.version(), scores));
    assert!(!ModelFolder::open(folder.path()).unwrap().manifest.history.interrupted);
}

#[test]
fn nested_labels_choose_the_pointer() {
    let (model, _folder) = train(&rows(150, true, 1), |_| ()).unwrap();
    assert_eq!(model.settings().decoder, Decoder::Pointer);
    let scores = model.evaluate(&rows(30, true, 2), &Silent).unwrap().model;
    assert!(scores.by_type["Part"].f1 > 95.0 && scores.by_type["Object"].f1 > 95.0, "{scores:?}");
}

#[test]
fn without_the_sources_it_is_bert_bilstm_crf() {
    let plain = |settings: &mut Settings| (settings.sources, settings.decoder) = (Vec::new(), Decoder::Crf);
    let (model, _folder) = train(&rows(150, false, 1), plain).unwrap();
    assert!(model.evaluate(&rows(30, false, 2), &Silent).unwrap().model.entities.f1 > 95.0);
}

/// Without weight decay, a parameter moves only if its gradient is not zero.
#[test]
fn every_parameter_is_trained_and_a_seed_gives_the_same_model() {
    let weights = |rate: f32| {
        let (_, folder) = train(&rows(12, false, 1), |settings| {
            (settings.trainable, settings.members, settings.schedule.epochs) = (1, 2, 1);
            (settings.schedule.rate, settings.schedule.group_rates, settings.schedule.weight_decay) =
                (rate, Vec::new(), 0.0);
        })
        .unwrap();
        ModelFolder::open(folder.path()).unwrap().params().unwrap().to_bytes().unwrap()
    };
    let [before, after, again] = [0.0, 0.01, 0.01].map(weights);
    assert!(after == again);
    let [before, after] =
        [before, after].map(|bytes| candle_core::safetensors::load_buffer(&bytes, &candle_core::Device::Cpu).unwrap());
    assert!(
        ["encoder.", "table.domain", "crf.1", "pointer.1", "relations.1"]
            .iter()
            .all(|part| before.keys().any(|name| name.starts_with(part)))
    );
    for (name, start) in &before {
        let moved = crate::values(start).iter().zip(crate::values(&after[name])).any(|(a, b)| (a - b).abs() > 1e-4);
        assert!(moved, "{name} got no gradient");
    }
}

#[test]
fn labels_that_cannot_be_learnt_are_refused() {
    let mut bad = rows(3, false, 1);
    bad[1].annotation.entities[0].span.end = 900;
    assert!(matches!(train(&bad, |_| ()), Err(Error::Input(message)) if message.contains("row 2")));
    bad.iter_mut().for_each(|row| row.annotation = Annotation::default());
    assert!(matches!(train(&bad, |_| ()), Err(Error::Input(message)) if message.contains("no entities")));
}

#[test]
fn one_short_row_is_enough_to_run() {
    let mut row = Annotated::default();
    push(&mut row, "帽", Some("Object"));
    assert_eq!(train(&[row, Annotated::default()], |_| ()).unwrap().0.kinds(), ["Object"]);
}

#[test]
fn a_text_reads_the_same_alone_and_in_a_batch() {
    let rows = rows(40, false, 3);
    let long = rows.iter().map(|row| row.text.as_str()).join("");
    let texts = rows.iter().map(|row| row.text.as_str()).chain(["", " \r\n", "帽", &long]).collect_vec();
    assert_eq!(FLAT.0.extract(&texts, &Silent).unwrap(), texts.iter().map(|text| extract(text)).collect_vec());
}

#[test]
fn an_entity_across_a_windows_edge_is_found_whole_and_once() {
    // 400 tokens make windows that end at 232, begin at 168 and meet at 200.
    assert_eq!(
        tiny().windows(400).iter().map(|w| (w.tokens.clone(), w.owned.end)).collect_vec(),
        [(0..232, 200), (168..400, 400)]
    );
    let filler = |length: usize| "今天在现场随后，".chars().cycle().take(length).collect::<String>();
    for start in [168, 200, 232].into_iter().flat_map(|edge| edge - 5..=edge) {
        let text = filler(start) + "工作负责人" + &filler(395 - start);
        assert_eq!(spans(&extract(&text)), [(Span::new(start, start + 5), "Person")]);
    }
}

#[test]
fn offsets_hold_to_the_end_of_20_000_characters() {
    let (mut row, mut rng) = (Annotated::default(), ChaCha8Rng::seed_from_u64(4));
    while row.text.chars().count() < 20_000 {
        add_sentence(&mut row, false, &mut rng);
    }
    assert_eq!(spans(&extract(&row.text)), spans(&row.annotation));
}

#[test]
fn a_relation_is_right_only_with_both_its_entities() {
    let labelled = rows(2, false, 1).remove(1).annotation;
    let mut predicted = labelled.clone();
    predicted.entities[0].span.end += 1;
    let scores = Scores::new([(&labelled, &predicted)]);
    assert_eq!((scores.entities.f1, scores.by_type["Person"].recall, scores.relations.unwrap().f1), (75.0, 50.0, 50.0));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn offsets_are_exact_among_emoji_full_width_forms_and_line_ends(seed: u64) {
        let row = rows(3, false, seed).remove(2);
        let found = extract(&row.text);
        prop_assert_eq!(spans(&found), spans(&row.annotation));
    }

    #[test]
    fn any_text_gives_spans_of_that_text(text in "(\\PC|\\s|İ|ß|ﬁ|司机|安全帽){0,60}") {
        let annotation = extract(&text);
        prop_assert_eq!(Annotated { text, annotation }.check(), Ok(()));
    }
}
