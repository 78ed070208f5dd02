use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_inference::causes::graph::{Graph, GraphAttention};
use tailboard_inference::causes::losses::{self, Contrast};
use tailboard_inference::causes::{
    Classifier, Example, LabelPath, Losses, Material, Outline, Passages, Prediction, Scores, Sentence, Settings,
};
use tailboard_inference::nn::{Params, Pass};
use tailboard_inference::testing::{assert_gradients, random};
use tailboard_inference::training::{Preset, Schedule};
use tailboard_inference::{Encoder, ModelFolder, masked};
use tailboard_text::{Entity, Silent, Span, sentences};

use crate::{assert_close, tiny, values};

const CAUSES: [(&str, &str); 4] =
    [("行为/验电/未做", "未验电"), ("行为/防护", "安全带没有系"), ("监督/监护", "现场无人监护"), ("设备", "开关损坏")];
const FILLER: &str = "班组到达变电站。";

fn path(names: &str) -> LabelPath {
    names.split('/').map(str::to_owned).collect()
}

/// Every sentence of a text's first line.
fn outline() -> Outline {
    let whole = |span| Sentence { span, statements: vec![span] };
    std::sync::Arc::new(move |text| sentences(text.lines().next().unwrap_or_default()).into_iter().map(whole).collect())
}

/// Reports of two causes and a filler, with nothing to say which sentence has which.
fn reports(count: usize, seed: u64) -> Vec<Example> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let report = |_| {
        let causes: Vec<_> = CAUSES.choose_multiple(&mut rng, 2).collect();
        let mut sentences: Vec<_> =
            causes.iter().map(|(_, words)| format!("{}日{words}。", rng.random_range(1..9))).collect();
        sentences.insert(rng.random_range(0..3), FILLER.into());
        let text = sentences.concat();
        let start = text[..text.find("变电站").unwrap()].chars().count();
        let entities = Some(vec![Entity { span: Span::new(start, start + 3), kind: "FACILITY".into(), score: None }]);
        Example { entities, ..Example::new(text, causes.iter().map(|(names, _)| path(names)).collect()) }
    };
    (0..count).map(report).collect()
}

fn train(preset: Preset, adjust: impl FnOnce(Settings) -> Settings) -> (Classifier, tempfile::TempDir) {
    let (rows, dev, folder) = (reports(48, 1), reports(12, 2), tempfile::tempdir().unwrap());
    let settings = adjust(Settings::new(preset, &rows, tiny(), &outline()).unwrap());
    let material = Material { rows: &rows, dev: &dev, ..Material::default() };
    (Classifier::train(material, tiny(), &outline(), &settings, folder.path(), &Silent).unwrap(), folder)
}

fn faster(settings: Settings, epochs: usize) -> Settings {
    Settings { schedule: Schedule { epochs, patience: epochs, rate: 2e-2, ..settings.schedule }, ..settings }
}

#[test]
fn both_parts_learn_which_sentence_states_which_label() {
    let (model, folder) = train(Preset::Quick, |settings| Settings { share: Some(0.5), ..faster(settings, 8) });
    assert!(model.settings().exclusive && model.settings().passages == Passages::Sentences);
    let dev = model.dev_scores().unwrap();
    assert!(dev.kernel.micro.f1 == 100.0 && dev.network.as_ref().unwrap().micro.f1 > 90.0, "{dev:?}");

    let long = FILLER.repeat(2500) + "3日开关损坏。";
    let texts = ["1日未验电。班组到达变电站。\n防范措施：2日现场无人监护。", &long, "", "。"];
    let predictions = model.predict(&texts, &Silent).unwrap();
    assert_eq!(predictions[0].labels, [path("行为/验电/未做")]);
    assert_eq!(predictions[0].evidence[0].span.slice(texts[0]), "1日未验电。");
    assert_eq!(predictions[0].entities.iter().map(|found| found.span.slice(texts[0])).collect::<Vec<_>>(), ["变电站"]);
    assert_eq!((&predictions[1].labels, predictions[1].evidence[0].span.start), (&vec![path("设备")], 20_000));
    assert!(predictions[2].labels.is_empty() && predictions[3].labels.is_empty());

    // Alone, and after loading, a text has the same answer.
    let loaded = Classifier::open(&ModelFolder::open(folder.path()).unwrap(), tiny(), &outline()).unwrap();
    assert_close(&loaded.predict(&texts[..1], &Silent).unwrap()[0].scores, &predictions[0].scores, 1e-4);

    let deleted = model.faithfulness(&texts[..1], &Silent).unwrap();
    assert!(
        deleted.without_evidence < deleted.whole / 3.0 && deleted.without_another > 0.9 * deleted.whole,
        "{deleted:?}"
    );
}

#[test]
fn the_papers_recipe_learns_through_overlapping_windows() {
    let (model, _folder) = train(Preset::Paper, |settings| Settings { window: 16, ..faster(settings, 25) });
    let network = model.dev_scores().unwrap().network.clone().unwrap();
    assert!(network.micro.f1 > 85.0, "{network:?}");
}

#[test]
fn each_loss_and_part_changes_the_model_and_a_seed_fixes_it() {
    let scores = |change: fn(&mut Settings)| {
        let (model, _folder) = train(Preset::Paper, |mut settings| {
            settings.losses.likelihood = 1.0;
            settings.threshold = Some(0.0);
            change(&mut settings);
            faster(settings, 1)
        });
        model.predict(&["1日未验电。班组到达变电站。"], &Silent).unwrap().remove(0).scores
    };
    let whole = scores(|_| {});
    assert_eq!(scores(|_| {}), whole);
    let changes: [fn(&mut Settings); 10] = [
        |settings| settings.losses.zmlce = 0.0,
        |settings| settings.losses.likelihood = 0.0,
        |settings| settings.losses.mlm = 0.0,
        |settings| settings.losses.ner = 0.0,
        |settings| settings.losses.alignment = 0.0,
        |settings| settings.losses.separation = 0.0,
        |settings| settings.graph_layers = 0,
        |settings| settings.evidence = false,
        |settings| settings.prompts = false,
        |settings| settings.trainable = 0,
    ];
    for (at, change) in changes.into_iter().enumerate() {
        assert_ne!(scores(change), whole, "change {at}");
    }
}

#[test]
fn rows_and_settings_that_cannot_be_learnt_from_are_refused() {
    let message = |rows: &[Example], settings: &Settings| {
        let folder = tempfile::tempdir().unwrap();
        Classifier::train(
            Material { rows, ..Material::default() },
            tiny(),
            &outline(),
            settings,
            folder.path(),
            &Silent,
        )
        .err()
        .unwrap()
        .to_string()
    };
    let (settings, good) = (Settings::cold_start(tiny()), reports(1, 1));
    assert!(message(&[], &settings).contains("no label"));
    assert!(message(&[good[0].clone(), Example::default()], &settings).contains("row 2 has no `labels`"));
    assert!(message(&[Example { text: "短".into(), ..good[0].clone() }], &settings).contains("not a span"));
    let losses = Losses { zmlce: 0.0, alignment: 0.0, ..settings.losses };
    assert!(message(&good, &Settings { losses, ..settings }).contains("must teach the labels"));
}

#[test]
fn losses_and_graph_attention_have_the_gradients_of_their_values() {
    let targets = [1.0, 0.0, 0.6, 0.0, 0.0, 0.3, 0.0, 0.0];
    assert_gradients(&[&[2, 4]], |x| losses::zmlce(&x[0], &targets, &[0, 1, 1, 0]));
    assert_gradients(&[&[2, 4]], |x| losses::choice(&x[0], &targets, &[false, true, true, true]));
    let contrasts = [Contrast { label: 1, evidence: vec![(0, 0.7), (2, 0.3)], negatives: vec![1, 3] }];
    assert_gradients(&[&[4, 2]], |x| losses::alignment(&x[0], &contrasts));
    assert_gradients(&[&[5, 3]], |x| losses::attend(&x[0], &[0..1, 1..5]));
    let layer = GraphAttention::new(&Params::new(1), "layer", 8).unwrap();
    assert_gradients(&[&[4, 8]], |x| {
        layer.forward(&x[0], &Graph::new(4, [(0, 1), (1, 2)]), 0.0, &mut Pass::inference())
    });
}

#[test]
fn zmlce_is_the_published_formula() {
    let logits = random(&[1, 3], 1);
    let (s, loss) = (values(&logits), losses::zmlce(&logits, &[1.0, 0.0, 0.0], &[0, 0, 0]).unwrap());
    assert_close(&values(&loss), &[(1.0 + s[1].exp() + s[2].exp()).ln() + (1.0 + (-s[0]).exp()).ln()], 1e-5);
}

#[test]
fn scores_match_a_case_worked_by_hand() {
    let rows = [Example::new("", vec![path("a/x"), path("b/z")]), Example::new("", vec![path("a/y")])];
    let predictions = [
        Prediction { labels: vec![path("a/x")], completed: vec![path("a")], ..Prediction::default() },
        Prediction { labels: vec![path("a/x"), path("a/y")], ..Prediction::default() },
    ];
    let scores = Scores::new(&rows, &predictions, |label| usize::from(label == path("a/y")));
    // Four of five predicted nodes are among the six labelled; before completion, two of four count.
    assert_eq!((scores.micro.f1, scores.macro_f1, scores.constrained_f1), (72.73, 53.33, 40.0));
    assert_eq!((scores.levels[0].micro.f1, scores.leaves.f1, scores.kappa), (80.0, 66.67, 0.333));
    assert_eq!(scores.head_middle_tail[0], 100.0);
}

#[test]
fn an_adapted_encoder_predicts_its_text_better_and_loads() {
    let (text, folder) = ("工作人员未验电，现场无人监护。".repeat(200), tempfile::tempdir().unwrap());
    let preset = masked::Settings::new(Preset::Quick, tiny());
    let settings =
        masked::Settings { window: 30, schedule: Schedule { epochs: 3, rate: 2e-2, ..Schedule::default() }, ..preset };
    let adapted = masked::adapt(&[&text], tiny(), &settings, folder.path(), &Silent).unwrap();
    assert!(adapted.loss_after < adapted.loss_before - 0.5, "{adapted:?}");
    assert_ne!(Encoder::load(folder.path().to_str().unwrap(), 2, &Silent).unwrap().identity(), tiny().identity());
    assert!(masked::adapt(&["太短"], tiny(), &settings, folder.path(), &Silent).is_err());
}
