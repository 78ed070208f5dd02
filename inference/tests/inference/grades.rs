use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_inference::grades::gcn::{self, Gcn, NodeVectors};
use tailboard_inference::grades::{
    Clusters, Index, Job, Material, Method, Model, Node, NodeKind, OperationGraph, Relation, Settings, canonical,
    proposal,
};
use tailboard_inference::kernels::{dot, normalise};
use tailboard_inference::nn::Params;
use tailboard_inference::training::Preset;
use tailboard_inference::{ModelFolder, Result};
use tailboard_text::Silent;

use crate::{assert_close, seeded, tiny, values};

fn node(at: usize) -> Node {
    Node::new(NodeKind::Equipment, at.to_string())
}

fn graph(nodes: usize, edges: &[(usize, usize)]) -> OperationGraph {
    let mut graph = OperationGraph::default();
    (0..nodes).for_each(|at| assert!(graph.add(&node(at))));
    edges.iter().for_each(|&(from, to)| graph.connect(&node(from % nodes), Relation::Link, &node(to % nodes)));
    graph
}

/// The network in full matrices and plain loops.
fn dense_forward(graph: &OperationGraph, gcn: &Gcn) -> Vec<f32> {
    let count = graph.nodes().len();
    let mut adjacency = vec![vec![0.0_f32; count]; count];
    for (from, to) in graph.edges().chain((0..count).map(|at| (at, at))) {
        (adjacency[from][to], adjacency[to][from]) = (1.0, 1.0);
    }
    let degrees: Vec<f32> = adjacency.iter().map(|row| row.iter().sum()).collect();
    let mut rows: Vec<Vec<f32>> = graph.features().chunks(OperationGraph::FEATURES).map(<[f32]>::to_vec).collect();
    for (depth, layer) in gcn.layers.iter().enumerate() {
        let (weights, bias) = (values(&layer.dense.weight), values(&layer.dense.bias));
        let input = |at: usize, column: usize| if depth == 0 { rows[at][column] } else { rows[at][column].max(0.0) };
        let share = |i: usize, j: usize| {
            adjacency[i][j] / if layer.pools { degrees[i] } else { (degrees[i] * degrees[j]).sqrt() }
        };
        let row = |i: usize| {
            let mixed: Vec<f32> =
                (0..rows[0].len()).map(|column| (0..count).map(|j| share(i, j) * input(j, column)).sum()).collect();
            let output =
                |(weights, bias): (&[f32], &f32)| weights.iter().zip(&mixed).map(|(w, x)| w * x).sum::<f32>() + bias;
            weights.chunks(mixed.len()).zip(&bias).map(output).collect()
        };
        rows = (0..count).map(row).collect();
    }
    rows.concat()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_gcn_agrees_with_a_dense_one(nodes in 1..9_usize, edges in prop::collection::vec((0..9_usize, 0..9_usize), 0..12), pooled: bool) {
        let graph = graph(nodes, &edges);
        let settings = gcn::Settings { blocks: 1 + usize::from(pooled), convolutions: 2, pooled, width: 8, passes: 0 };
        let gcn = Gcn::new(&graph, &settings, &Params::new(1)).unwrap();
        assert_close(&values(&gcn.forward().unwrap()), &dense_forward(&graph, &gcn), 1e-5);
    }
}

#[test]
fn link_prediction_parts_two_communities_and_bears_isolated_nodes() -> Result<()> {
    let ring = |first: usize| (0..6).flat_map(move |at| [1, 2].map(|step| (first + at, first + (at + step) % 6)));
    let edges: Vec<_> = ring(0).chain(ring(6)).chain([(0, 6)]).collect();
    for preset in [Preset::Quick, Preset::Paper] {
        let vectors = NodeVectors::train(&graph(13, &edges), &gcn::Settings::new(preset), 1, &Silent)?;
        let cosine = |a, b| dot(vectors.get(&node(a)).unwrap(), vectors.get(&node(b)).unwrap());
        assert!(cosine(2, 3) > cosine(2, 9) + 0.5, "{preset:?}: {} and {}", cosine(2, 3), cosine(2, 9));
        assert!((cosine(12, 12) - 1.0).abs() < 1e-4);
    }
    let empty = NodeVectors::train(&OperationGraph::default(), &gcn::Settings::new(Preset::Quick), 1, &Silent)?;
    assert!(empty.pool(&[node(0)]).is_empty());
    Ok(())
}

#[test]
fn clustered_search_finds_what_comparing_everything_does() -> Result<()> {
    const WIDTH: usize = 48;
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let centres: Vec<f32> = (0..60 * WIDTH).map(|_| rng.random_range(-1.0..1.0)).collect();
    let mut draw = |at: usize| {
        let mut vector: Vec<f32> =
            centres[at % 60 * WIDTH..][..WIDTH].iter().map(|x| x + rng.random_range(-0.6..0.6)).collect();
        normalise(&mut vector);
        vector
    };
    let mut vectors: Vec<f32> = (0..5_200).flat_map(&mut draw).collect();
    let clusters = Clusters::fit(&vectors, WIDTH)?;
    // These come after the clusters were fitted.
    vectors.extend((0..300).flat_map(&mut draw));
    let index = Index::new(&clusters, &vectors);
    let recalled = |query: Vec<f32>| {
        let mut exact: Vec<_> = vectors.chunks(WIDTH).map(|vector| dot(vector, &query)).zip(0..).collect();
        exact.sort_by(|a, b| b.0.total_cmp(&a.0));
        index.search(&query, 10).iter().filter(|hit| exact[..10].iter().any(|best| best.1 == hit.0)).count()
    };
    assert!((0..50).map(draw).map(recalled).sum::<usize>() >= 490);
    assert!(index.reach < 1.0);
    assert_eq!(index.search(&vectors[5_400 * WIDTH..][..WIDTH], 1)[0].0, 5_400);
    Ok(())
}

#[test]
fn one_severe_precedent_in_five_is_not_averaged_away() {
    assert_eq!(proposal(&[(0.8, 3), (0.8, 3), (0.8, 0), (0.8, 3), (0.8, 3)]), Some(0));
    assert_eq!(proposal(&[(1.0, 3), (0.6, 0)]), Some(3));
    assert_eq!(proposal(&[]), None);
}

#[test]
fn spellings_have_one_form() {
    for spelling in ["２２０ＫＶ母差保护", "220 kv 母差 保护", "220千伏母差保护"] {
        assert_eq!(canonical(spelling), canonical("220kV母差保护"));
    }
}

fn job(text: &str) -> Job {
    Job { text: text.into(), nodes: Vec::new(), meaning: tiny().sentence_vectors(&[text], &Silent).unwrap().remove(0) }
}

fn fit(rows: &[(String, usize)]) -> Result<Model> {
    let (jobs, ranks): (Vec<_>, Vec<_>) = rows.iter().map(|(text, rank)| (job(text), *rank)).unzip();
    let material =
        Material { jobs: &jobs, ranks: &ranks, dev: jobs.len() / 4, levels: 3, graph: &OperationGraph::default() };
    Model::fit(material, &["高", "中", "低"].map(String::from), &Settings::new(Preset::Quick), &Silent)
}

#[test]
fn degree_negation_and_bounds_tell_near_twins_apart() -> Result<()> {
    let faults = [("严重锈蚀", 0), ("轻微锈蚀", 2), ("不停电处理", 0), ("停电处理", 2), ("倾斜≥3%", 0), ("倾斜<3%", 2)];
    let parts = ["杆塔", "导线", "横担", "拉线", "套管", "金具", "基础", "线夹"];
    let rows: Vec<_> =
        parts.iter().flat_map(|part| faults.map(|(fault, rank)| (format!("{part}{fault}"), rank))).collect();
    let folder = tempfile::tempdir().unwrap();
    fit(&rows)?.save(folder.path(), Some(tiny()))?;
    let model = Model::open(&ModelFolder::open(folder.path())?)?;
    for (fault, rank) in faults {
        assert_eq!(model.predict(&job(&format!("构架{fault}"))).rank, Some(rank), "{fault}");
    }
    assert_eq!(model.predict(&job("今天天气很好")).rank, None);
    assert!(model.predict_plainly(&job("杆塔严重锈蚀"))[Method::Structure as usize].is_none());
    Ok(())
}

#[test]
fn one_job_or_one_level_is_enough_to_fit() -> Result<()> {
    for rows in [vec![("更换母差保护".to_owned(), 1)], vec![("更换母差保护".to_owned(), 1); 6]] {
        assert_eq!(fit(&rows)?.predict(&job("更换母差保护")).rank, Some(1));
    }
    assert!(fit(&[]).is_err());
    Ok(())
}
