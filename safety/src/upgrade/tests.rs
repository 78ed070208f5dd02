//! Opening a workspace as the first release left it.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use tailboard_inference::testing::write_narrow_encoder;
use tailboard_kg::Store;
use tailboard_ontology::ns::PREFIXES;
use tailboard_ontology::{OntologyFiles, parse_turtle, starter_files, starter_graph, write_turtle};
use tailboard_text::{Language, Silent};
use tempfile::TempDir;

use crate::imports::ImportEntry;
use crate::testing::admin;
use crate::vectors::model_name;
use crate::{Error, Options, Workspace, graphs, ontology};
use tailboard_workspace::ontology_folder::Texts;
use tailboard_workspace::starter::first_release;

/// Three rows as the first release cut them, with their voltage cells at the head of the wording.
const FRAGMENTS: &str = "
rule:a1 a tb:GradingRule ; skos:notation 'row2.1' ; tb:origin 'old.csv, row 2' ; tb:level code:job-risk-III ;
    skos:prefLabel '高于110kV 避雷器更换，互感器更换' ; tb:minVoltage 110 ; tb:maxVoltage 110 ; tb:act term:replace .
rule:a2 a tb:GradingRule ; skos:notation 'row2.2' ; tb:origin 'old.csv, row 2' ; tb:level code:job-risk-III ;
    skos:prefLabel '高于110kV 避雷器更换，互感器更换' ; tb:minVoltage 110 ; tb:maxVoltage 110 ; tb:act term:replace .
rule:b1 a tb:GradingRule ; skos:notation 'row3.1' ; tb:origin 'old.csv, row 3' ; tb:level code:job-risk-IV ;
    skos:prefLabel '保护装置定检' ; tb:equipment term:protection .
rule:b2 a tb:GradingRule ; skos:notation 'row3.2' ; tb:origin 'old.csv, row 3' ; tb:level code:job-risk-II ;
    skos:prefLabel '保护装置定检' ; tb:equipment term:busbar-protection .
rule:c a tb:GradingRule ; skos:notation 'X7' ; tb:origin 'old.csv, row 4' ; tb:level code:job-risk-V ;
    skos:prefLabel '各电压等级 设备巡视' ; tb:except term:main-transformer ; tb:mode term:de-energised .";

fn with_prefixes(turtle: &str) -> String {
    PREFIXES.iter().map(|(name, base)| format!("@prefix {name}: <{base}> . ")).join("") + turtle
}

/// A workspace of the first release, with `edit` made to its files and applied.
fn released(edit: impl FnOnce(&mut Texts)) -> TempDir {
    let (folder, mut texts) = (tempfile::tempdir().unwrap(), first_release());
    edit(&mut texts);
    for (path, text) in &texts {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    fs::write(folder.path().join("tailboard.toml"), "").unwrap();
    texts.retain(|path, _| path.ends_with(".ttl"));
    let applied = OntologyFiles::parse(&texts).unwrap().graph();
    let fragments = parse_turtle("fragments", &with_prefixes(FRAGMENTS)).unwrap();
    let entry = ImportEntry::now(1, &admin(), "rules", "old.csv".into(), String::new());
    let entry = serde_json::to_string(&entry).unwrap().replace(r#""replaced":[],"#, "");
    let entry = format!("{} <https://tailboard.example/history#import> '{entry}' .", graphs::rows(1));
    let graphs = [
        (applied.iter().map(|triple| triple.into_owned()).collect(), graphs::ontology()),
        (fragments, graphs::knowledge(1)),
        (parse_turtle("entry", &entry).unwrap(), graphs::imports()),
    ];
    let store = Store::create(&Workspace::store_path(folder.path())).unwrap();
    let written = store.commit("init", "create the workspace", |_, changes| {
        changes.put(crate::commit::WORKSPACE_TABLE, b"identity key", &[7; 32]);
        for (triples, name) in &graphs {
            for triple in triples {
                changes.insert(triple.as_ref().in_graph(name));
            }
        }
        Ok::<_, Error>(())
    });
    written.unwrap();
    folder
}

fn open(folder: &Path, queries: &[(&str, &'static str)]) -> Workspace {
    let assets = queries.iter().map(|(name, text)| (format!("queries/{name}"), *text)).collect();
    crate::open(folder, Options { assets, ..Options::default() }).unwrap()
}

fn replace(texts: &mut Texts, path: &str, old: &str, new: &str) {
    assert!(texts[path].contains(old), "{old}");
    texts.insert(path.into(), texts[path].replacen(old, new, 1));
}

#[test]
fn an_unedited_workspace_becomes_as_a_new_one_and_its_rows_whole() {
    let folder = released(|_| {});
    let workspace = open(folder.path(), &[]);
    let reading = workspace.read(&admin()).unwrap();
    for (name, text) in starter_files() {
        assert!(fs::read_to_string(folder.path().join("ontology").join(name)).unwrap() == text, "{name}");
    }
    assert!(write_turtle(&reading.graph(graphs::ontology().as_ref()).collect()) == write_turtle(&starter_graph()));
    let rules = crate::grade::rules(&reading).unwrap();
    assert_eq!(
        rules.iter().map(|entry| format!("{} {} → {}", entry.rule.code, entry.read_as, entry.rule.level)).collect_vec(),
        [
            "row2 避雷器更换，互感器更换 | 220kV及以上 → III",
            "row3 保护装置定检 → IV",
            "row3.2 母线保护定检 → II",
            "X7 设备巡视 | 停电 | 不含主变压器 → V"
        ]
    );
    assert_eq!(open(folder.path(), &[]).read(&admin()).unwrap().commit_id(), reading.commit_id());
    crate::undo::undo(&workspace, &admin(), 1).unwrap();
    assert_eq!(crate::grade::rules(&workspace.read(&admin()).unwrap()).unwrap(), []);
}

#[test]
fn the_owner_s_edits_and_deletions_outlive_the_upgrade() {
    let folder = released(|texts| {
        replace(texts, "ontology/vocabulary.ttl", "\"电流互感器\"@zh", "\"彩虹互感器\"@zh");
        texts.remove("ontology/rules.ttl");
        let own = "term:own a tb:Term ; tb:kind tb:Equipment ; skos:prefLabel '油位计'@zh .";
        texts.insert("ontology/own.ttl".into(), with_prefixes(own));
        texts.insert("queries/briefing.toml".into(), "# The owner's.\n".into());
        texts.remove("queries/precedents.toml");
    });
    // An edit that is neither applied nor even Turtle yet.
    let unfinished = folder.path().join("ontology/unfinished.ttl");
    fs::write(&unfinished, with_prefixes("term:live skos:altLabel '带着电'")).unwrap();
    let queries = [("briefing.toml", "# A.\n"), ("precedents.toml", "# B.\n"), ("risk-level.toml", "# C.\n")];
    let ontology = open(folder.path(), &queries).read(&admin()).unwrap().ontology;
    assert!(ontology.phrasebook.cues("table-column").next().is_some());
    assert!(ontology.vocabulary.named("彩虹互感器").is_some() && ontology.rules.iter().all(|rule| !rule.example));
    assert!(ontology.vocabulary.named("油位计").unwrap().iri.ends_with("/own"));
    let query = |name: &str| fs::read_to_string(folder.path().join("queries").join(name)).ok();
    assert_eq!(
        ["briefing.toml", "briefing.toml.new", "precedents.toml", "risk-level.toml", "bureau-rates.toml"].map(query),
        [Some("# The owner's.\n"), Some("# A.\n"), None, Some("# C.\n"), None].map(|text| text.map(String::from))
    );

    fs::write(&unfinished, with_prefixes("term:live skos:altLabel '带着电' .")).unwrap();
    let reading = open(folder.path(), &queries).read(&admin()).unwrap();
    let changes = ontology::diff(&reading).unwrap().changes;
    assert_eq!(changes.iter().map(|change| change.resource.as_str()).collect_vec(), ["term:live"]);
    assert!(!folder.path().join("ontology/rules.ttl").exists());
}

#[test]
fn a_released_workspace_goes_on_with_the_vectors_that_it_has() {
    let (encoder, new, old) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), released(|_| ()));
    write_narrow_encoder(encoder.path(), 7);
    let options = Options { encoder: encoder.path().to_str().map(Into::into), ..Options::default() };
    let vectors_of = |workspace: Workspace, language| {
        let encoder = workspace.read(&admin()).unwrap().record_encoder(language, &Silent).unwrap();
        (encoder.depth(), model_name(&encoder).replace(encoder.identity(), ""))
    };
    assert_eq!(vectors_of(crate::open(old.path(), options.clone()).unwrap(), Language::Chinese), (6, "/6".into()));
    let new = crate::init(new.path(), options).unwrap();
    assert_eq!(vectors_of(new.clone(), Language::Chinese), (4, "/4".into()));
    assert_eq!(vectors_of(new, Language::English), (6, "/6".into()));
}
