use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, xlm_roberta};
use proptest::prelude::*;
use tailboard_inference::encoder::{States, TunedLayers, sentence_windows, windows};
use tailboard_inference::kernels::extents;
use tailboard_inference::kernels::{dot, normalise};
use tailboard_inference::nn::{Params, Pass, modify};
use tailboard_inference::{Encoder, Error, hub, testing};
use tailboard_text::{Progress, Silent};

use crate::{seeded, tiny, values};

/// The last layer's states according to candle-transformers.
fn stock_states(encoder: &Encoder, ids: &[u32]) -> Vec<f32> {
    let folder = hub::locate(encoder.name(), &Silent).unwrap();
    let config = fs::read_to_string(folder.join("config.json")).unwrap();
    let weights = fs::read(folder.join("model.safetensors")).unwrap();
    let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu).unwrap();
    let ids = Tensor::new(ids, &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let types = ids.zeros_like().unwrap();
    let states = if config.contains("roberta") {
        let mut config: serde_json::Value = serde_json::from_str(&config).unwrap();
        config["position_embedding_type"] = "absolute".into();
        let model = xlm_roberta::XLMRobertaModel::new(&serde_json::from_value(config).unwrap(), weights.pp("roberta"));
        model.unwrap().forward(&ids, &ids.ones_like().unwrap(), &types, None, None, None)
    } else {
        bert::BertModel::load(weights, &serde_json::from_str(&config).unwrap()).unwrap().forward(&ids, &types, None)
    };
    values(&states.unwrap())
}

/// The states with the top `trainable` layers in f32 and the others in int8.
fn our_states(encoder: &Encoder, ids: &[u32], trainable: usize) -> Vec<f32> {
    let tuned = TunedLayers::new(encoder, trainable, 0, &Params::new(0)).unwrap();
    let (input, lengths) = States::stack(&encoder.states(&[ids.to_vec()], tuned.frozen(), &Silent).unwrap()).unwrap();
    values(&tuned.forward(&input, &lengths, &mut Pass::inference()).unwrap())
}

fn cosine(mut a: Vec<f32>, mut b: Vec<f32>) -> f32 {
    normalise(&mut a);
    normalise(&mut b);
    dot(&a, &b)
}

fn assert_agrees_with_stock(encoder: &Encoder, text: &str, int8_floor: f32) {
    let ids = encoder.frame(&encoder.tokenize(text).unwrap().ids);
    let stock = stock_states(encoder, &ids);
    let [float, int8] =
        [encoder.depth(), 0].map(|trainable| cosine(our_states(encoder, &ids, trainable), stock.clone()));
    println!("{}: cosine {float:.5} in f32, {int8:.4} in int8", encoder.name());
    assert!(float > 0.9999 && int8 > int8_floor);
}

#[test]
fn both_paths_agree_with_candle_transformers() {
    assert_agrees_with_stock(tiny(), "220kV母差保护更换，工作班人员没有戴安全帽。", 0.999);
}

#[test]
#[ignore = "downloads the default encoders"]
fn the_default_encoders_agree_with_candle_transformers() {
    let load = |name| Encoder::load(name, 12, &Silent).unwrap();
    let chinese = load("google-bert/bert-base-chinese");
    assert_agrees_with_stock(&chinese, "220kV母差保护更换，工作班人员没有戴安全帽。", 0.97);
    assert!(!chinese.tokenize("“２２０ｋＶ”SF6—Ⅱ段…5Ω").unwrap().ids.contains(&100), "no token is unknown");
    let english = load("sentence-transformers/all-MiniLM-L6-v2");
    assert_agrees_with_stock(&english, "The lineman fell from the pole without a harness.", 0.97);
}

#[test]
#[ignore = "downloads 1.6 GB"]
fn roberta_checkpoints_agree_with_candle_transformers() {
    for name in ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"] {
        let encoder = Encoder::load(name, 12, &Silent).unwrap();
        assert_agrees_with_stock(&encoder, "The lineman fell from the pole without a harness.", 0.9);
    }
}

#[test]
fn a_text_has_the_same_vector_alone_and_in_a_batch() {
    let folder = tempfile::tempdir().unwrap();
    testing::write_tiny_encoder(folder.path());
    let long = "检修人员在变电站内更换避雷器。".repeat(60);
    let texts = ["未戴安全帽", "", &long, "未戴安全帽", "😀"];
    let together = tiny().sentence_vectors(&texts, &Silent).unwrap();
    for (text, vector) in texts.iter().zip(&together) {
        // A fresh load, so that nothing is remembered.
        let encoder = Encoder::load(folder.path().to_str().unwrap(), 9, &Silent).unwrap();
        assert_eq!((encoder.identity(), encoder.depth()), (tiny().identity(), 2));
        assert_eq!(&encoder.sentence_vectors(&[text], &Silent).unwrap()[0], vector);
        assert!((dot(vector, vector) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn the_end_of_a_long_text_counts() {
    let [a, b] = ["合闸", "分闸"].map(|end| "巡视".repeat(600) + end);
    let vectors = tiny().sentence_vectors(&[&a, &b], &Silent).unwrap();
    assert_ne!(vectors[0], vectors[1]);
}

#[test]
fn each_distinct_sequence_is_encoded_once() {
    struct Count(AtomicU64);
    impl Progress for Count {
        fn stage(&self, _: &str, _: u64) {}
        fn advance(&self, tokens: u64) {
            self.0.fetch_add(tokens, Ordering::Relaxed);
        }
    }
    let (count, ids) = (Count(AtomicU64::new(0)), tiny().frame(&[900, 901, 902]));
    tiny().states(&[ids.clone(), ids.clone()], 2, &count).unwrap();
    tiny().with_depth(1).states(&[ids], 2, &count).unwrap();
    assert_eq!(count.0.into_inner(), 5);
}

#[test]
fn capitals_and_full_width_forms_share_tokens_and_keep_offsets() {
    let tokens = tiny().tokenize("𠮷 ＣＴ\r\n柜").unwrap();
    assert_eq!(tokens.ids, tiny().tokenize("𠮷 ct 柜").unwrap().ids);
    assert_eq!(tokens.spans.iter().map(|s| (s.start, s.end)).collect::<Vec<_>>(), [(0, 1), (2, 3), (3, 4), (6, 7)]);
}

#[test]
fn an_exported_encoder_holds_the_tuned_weights() {
    let (params, folder) = (Params::new(0), tempfile::tempdir().unwrap());
    let tuned = TunedLayers::new(tiny(), 1, 0, &params).unwrap();
    let bias =
        params.get("encoder.layer.1.attention.self.query.bias", &[96], tailboard_inference::nn::Init::Constant(0.0));
    modify(&bias.unwrap(), |values| values[64..].fill(0.5)).unwrap();
    tuned.export(folder.path()).unwrap();
    let exported = Encoder::load(folder.path().to_str().unwrap(), 2, &Silent).unwrap();
    assert_ne!(exported.identity(), tiny().identity());
    assert_eq!(values(&exported.pretrained("encoder.layer.1.attention.self.value.bias").unwrap().unwrap()), [0.5; 32]);
}

#[test]
fn a_cut_off_checkpoint_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    testing::write_tiny_encoder(folder.path());
    fs::File::options().write(true).open(folder.path().join("model.safetensors")).unwrap().set_len(90_000).unwrap();
    let error = Encoder::load(folder.path().to_str().unwrap(), 2, &Silent).unwrap_err();
    assert!(matches!(&error, Error::BadEncoder { reason, .. } if reason.contains("incomplete")), "{error}");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn windows_overlap_and_own_each_token_once(length in 0..3000_usize, size in 16..300_usize, overlap in 0..8_usize) {
        let windows = windows(length, size, overlap);
        prop_assert!(windows.iter().flat_map(|w| w.owned.clone()).eq(0..length));
        for w in &windows {
            prop_assert!(w.tokens.len() <= size && w.tokens.start <= w.owned.start && w.owned.end <= w.tokens.end);
        }
        prop_assert!(windows.windows(2).all(|pair| pair[0].tokens.end >= pair[1].tokens.start + overlap));
    }

    #[test]
    fn a_sentence_that_fits_a_window_is_read_once_and_whole(lengths in prop::collection::vec(1..90_usize, 0..30)) {
        const SIZE: usize = 60;
        // Each sentence counts down to its full stop, which is 0.
        let ids = lengths.iter().flat_map(|&length| (0..length as u32).rev()).collect::<Vec<_>>();
        let windows = sentence_windows(&ids, Some(0), SIZE, 8);
        prop_assert!(windows.iter().flat_map(|w| w.owned.clone()).eq(0..ids.len()));
        prop_assert!(windows.iter().all(|w| w.tokens.len() <= SIZE));
        for sentence in extents(&lengths).into_iter().filter(|sentence| sentence.len() <= SIZE) {
            let readers = windows.iter().filter(|w| w.tokens.start < sentence.end && sentence.start < w.tokens.end);
            prop_assert_eq!(readers.count(), 1);
        }
    }
}
