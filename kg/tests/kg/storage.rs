//! Commits, snapshots, views, copies and damage.

use std::fs;
use std::path::Path;
use std::sync::mpsc;

use oxrdf::{GraphName, GraphNameRef, Literal, Quad};
use tailboard_kg::{Access, Error, FORMAT, Store};

use crate::support::{Scratch, insert, iri, quads, rows, update};

fn quad(value: &str) -> Quad {
    Quad::new(iri("s"), iri("p"), Literal::from(value), GraphName::DefaultGraph)
}

fn put(store: &Store, key: &str, value: &str) {
    let committed = store.commit("test", "put", |_, changes| {
        changes.put("table", key.as_bytes(), value.as_bytes());
        Ok::<_, Error>(())
    });
    committed.unwrap();
}

fn file_holds(path: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
}

#[test]
fn a_failed_or_empty_commit_leaves_no_trace() {
    let scratch = Scratch::with(":s :p 1");
    let failed = scratch.store.commit("test", "fail", |_, changes| {
        changes.insert(quad("lost").as_ref());
        changes.put("table", b"key", b"value");
        Err::<(), _>(Error::Damaged("on purpose".into()))
    });
    assert!(failed.is_err());
    update(&scratch.store, "INSERT DATA { :s :p 1, 2 } ; DELETE DATA { :s :p 2, 3 }").unwrap();
    let snapshot = scratch.store.snapshot().unwrap();
    assert_eq!((snapshot.commit_id(), snapshot.get("table", b"key").unwrap()), (1, None));
    assert_eq!(quads(&scratch.store).len(), 1);
}

#[test]
fn a_snapshot_keeps_its_quads_tables_and_log() {
    let scratch = Scratch::with(":s :p 1");
    put(&scratch.store, "a1", "old");
    let old = scratch.store.snapshot().unwrap();
    update(&scratch.store, "DELETE DATA { :s :p 1 } ; INSERT DATA { :s :p 2, 3 }").unwrap();
    ["a1", "a2", "b1"].iter().for_each(|key| put(&scratch.store, key, "new"));
    let new = scratch.store.snapshot().unwrap();
    drop(scratch.store);

    assert_eq!(rows(&old.view(Access::plain), "SELECT ?o { :s :p ?o }"), ["1"]);
    assert_eq!(old.scan("table", b"a").unwrap(), [(b"a1".to_vec(), b"old".to_vec())]);
    assert_eq!(new.scan("table", b"a").unwrap().len(), 2);
    let log = new.log(Some(4), 2).unwrap();
    let entries: Vec<_> =
        log.iter().map(|it| (it.id, it.author.as_str(), it.summary.as_str(), it.added, it.removed)).collect();
    assert_eq!(entries, [(3, "test", "update", 2, 1), (2, "test", "put", 0, 0)]);
}

#[test]
fn terms_come_back_exactly_as_written() {
    let scratch = Scratch::with(r#":s :p "01"^^xsd:int, 1, "1", "1"@zh, "", "a\u0000b"@en, "𠮷\n", :1, []"#);
    let before = quads(&scratch.store);
    assert_eq!(before.len(), 9);
    assert!(before.iter().any(|quad| quad.object.to_string().starts_with("\"01\"")));
    assert_eq!(quads(&Store::open(&scratch.path).unwrap()), before);
}

#[test]
fn a_second_handle_sees_commits_at_once_and_opens_while_one_is_under_way() {
    let scratch = Scratch::with(":s :p 1");
    let (other, (entered, inside), (leave, told)) =
        (Store::open(&scratch.path).unwrap(), mpsc::channel(), mpsc::channel());
    std::thread::scope(|scope| {
        let store = &scratch.store;
        scope.spawn(move || {
            store.commit("test", "slow", |_, changes| {
                changes.insert(quad("slow").as_ref());
                entered.send(()).unwrap();
                told.recv().unwrap_or(());
                Ok::<_, Error>(())
            })
        });
        inside.recv().unwrap();
        for reader in [&scratch.store, &other, &Store::open(&scratch.path).unwrap()] {
            assert_eq!(quads(reader).len(), 1);
        }
        leave.send(()).unwrap();
    });
    assert_eq!(quads(&other).len(), 2);
    insert(&other, &[quad("back")]);
    assert_eq!(quads(&scratch.store), quads(&other));
}

#[test]
fn writers_take_turns_even_across_rewrites() {
    let scratch = Scratch::with(":s :count 0");
    std::thread::scope(|scope| {
        for writer in 0..3 {
            let store = Store::open(&scratch.path).unwrap();
            scope.spawn(move || {
                for round in 0..10 {
                    update(
                        &store,
                        "DELETE { :s :count ?n } INSERT { :s :count ?m } WHERE { :s :count ?n BIND(?n + 1 AS ?m) }",
                    )
                    .unwrap();
                    if round % 4 == writer {
                        store.rewrite("test", "rewrite", |_, _, _| Ok::<_, Error>(())).unwrap();
                    }
                }
            });
        }
    });
    assert_eq!(rows(&scratch.view(), "SELECT ?n { :s :count ?n }"), ["30"]);
}

#[test]
fn a_triple_counts_once_beside_a_default_graph_of_any_size() {
    for size in [3, 200] {
        let numbers = (0..size).map(|number| number.to_string()).collect::<Vec<_>>().join(", ");
        let scratch =
            Scratch::with(&format!(":s :p {numbers} GRAPH :a {{ :s :p 1, -1, -2 }} GRAPH :b {{ :s :p 1, -2, -3 }}"));
        assert_eq!(scratch.store.snapshot().unwrap().view(|_| Access::Merged).len(), size + 3);
    }
}

#[test]
fn a_view_merges_once_and_hides_from_every_clause() {
    let scratch =
        Scratch::with(":s :p 1 GRAPH :merged { :s :p 1, 2 } GRAPH :named { :s :p 2, 3 } GRAPH :hidden { :s :p 4 }");
    let view = scratch.store.snapshot().unwrap().view(|graph| match graph {
        GraphNameRef::NamedNode(name) if name == iri("hidden") => Access::Hidden,
        GraphNameRef::NamedNode(name) if name == iri("named") => Access::Named,
        _ => Access::Merged,
    });
    assert_eq!(view.len(), 2);
    for (query, expected) in [
        ("SELECT ?o { :s :p ?o } ORDER BY ?o", &["1", "2"][..]),
        ("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", &["2"]),
        ("SELECT (SUM(?o) AS ?n) FROM :merged FROM :named FROM :hidden { ?s ?p ?o }", &["6"]),
        ("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } } ORDER BY ?g", &["merged", "named"]),
        ("SELECT ?g FROM NAMED :hidden FROM NAMED :named { GRAPH ?g {} }", &["named"]),
        ("SELECT * FROM :named { GRAPH :named { ?s ?p ?o } }", &[]),
        ("SELECT * { GRAPH :hidden { :s :p+ ?o } }", &[]),
        ("SELECT * { GRAPH ?g { ?s ?p 4 } }", &[]),
    ] {
        assert_eq!(rows(&view, query), expected, "{query}");
    }
}

#[test]
fn a_rewrite_leaves_no_removed_byte_and_other_handles_follow() {
    let scratch = Scratch::new();
    insert(&scratch.store, &[quad("张三的电话"), quad("早已删除"), quad("kept")]);
    put(&scratch.store, "briefing", "张三的交底");
    update(&scratch.store, r#"DELETE DATA { :s :p "早已删除" }"#).unwrap();
    put(&scratch.store, "other", "stays");
    let (other, old) = (Store::open(&scratch.path).unwrap(), scratch.store.snapshot().unwrap());
    fs::write(scratch.path.with_added_extension("next-2"), "张三, from an interrupted rewrite").unwrap();
    assert!(file_holds(&scratch.path, "早已删除"));

    let rewritten = scratch.store.rewrite("test", "erase", |_, changes, log| {
        changes.remove(quad("张三的电话").as_ref());
        changes.put("table", b"briefing", "**的交底".as_bytes());
        log.iter_mut().for_each(|commit| commit.summary = "masked".into());
        Ok::<_, Error>(())
    });
    rewritten.unwrap();
    assert_eq!(fs::read_dir(scratch.folder.path()).unwrap().count(), 1);
    assert!(
        !file_holds(&scratch.path, "张三")
            && !file_holds(&scratch.path, "早已删除")
            && !file_holds(&scratch.path, "update")
    );
    assert_eq!(quads(&other), [quad("kept")]);
    assert_eq!(other.snapshot().unwrap().get("table", b"other").unwrap().unwrap(), b"stays");
    assert_eq!(other.snapshot().unwrap().log(None, 9).unwrap().len(), 5);
    assert_eq!(old.get("table", b"briefing").unwrap().unwrap(), "张三的交底".as_bytes());
}

#[test]
fn a_backup_restores_over_a_live_a_damaged_or_no_store() {
    let scratch = Scratch::with(":s :p 1 GRAPH :g { :s :p [] }");
    put(&scratch.store, "key", "value");
    let (file, wanted, nothing) =
        (scratch.folder.path().join("backup"), quads(&scratch.store), |_: &mut _| Ok::<_, Error>(()));
    scratch.store.snapshot().unwrap().backup(&file, "test", nothing).unwrap();
    assert!(matches!(scratch.store.snapshot().unwrap().backup(&file, "test", nothing), Err(Error::Exists(_))));
    (0..5).for_each(|number| insert(&scratch.store, &[quad(&number.to_string())]));

    let [damaged, missing] = ["damaged", "missing"].map(|name| scratch.folder.path().join(name));
    fs::write(&damaged, "not a store").unwrap();
    for path in [&scratch.path, &damaged, &missing] {
        Store::open(&file).unwrap().snapshot().unwrap().restore_to(path, "test", nothing).unwrap();
        let restored = Store::open(path).unwrap();
        assert_eq!(quads(&restored), wanted);
        assert_eq!(restored.snapshot().unwrap().get("table", b"key").unwrap().unwrap(), b"value");
    }
    assert_eq!((quads(&scratch.store), scratch.store.snapshot().unwrap().commit_id()), (wanted, 8));
    assert_eq!(fs::read(damaged.with_added_extension("damaged")).unwrap(), b"not a store");
}

#[test]
fn damage_is_named_or_harmless_and_the_file_is_left_alone() {
    let scratch = Scratch::new();
    insert(&scratch.store, &(0..300).map(|number| quad(&format!("值{number}"))).collect::<Vec<_>>());
    let wanted = quads(&scratch.store);
    drop(scratch.store);
    let whole = fs::read(&scratch.path).unwrap();
    let used = (0..whole.len()).filter(|&at| whole[at] != 0 && whole[at] != 0xff).collect::<Vec<_>>();
    let flipped = used.iter().step_by(used.len() / 60).chain(used.iter().take(100).step_by(3)).map(|&at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        bytes
    });
    let cut = [0, 100, 4096, whole.len() / 2].map(|length| whole[..length].to_vec());
    let mut refused = 0;
    for bytes in flipped.chain(cut).chain([b"a,b\n1,2\n".repeat(2000)]) {
        fs::write(&scratch.path, &bytes).unwrap();
        match Store::open(&scratch.path) {
            Ok(store) => assert_eq!(quads(&store), wanted),
            Err(error) => {
                assert!(matches!(error, Error::Damaged(_)), "{error:?}");
                assert!(fs::read(&scratch.path).unwrap() == bytes, "{error}: the file was changed");
                refused += 1;
            }
        }
    }
    assert!(refused > 30, "{refused}");
}

#[test]
fn a_newer_format_and_a_missing_file_are_named() {
    let Scratch { store, path, folder } = Scratch::new();
    drop(store);
    let database = redb::Builder::new().set_concurrency_mode(redb::ConcurrencyMode::MultiWriter).open(&path).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction
        .open_table(redb::TableDefinition::<&str, u64>::new("meta"))
        .unwrap()
        .insert("format", FORMAT + 1)
        .unwrap();
    transaction.commit().unwrap();
    assert!(matches!(Store::open(&path), Err(Error::NewerFormat { found, .. }) if found == FORMAT + 1));
    assert!(matches!(Store::open(&folder.path().join("none")), Err(Error::Missing(_))));
    assert!(matches!(Store::create(&path), Err(Error::Exists(_))));
}

/// A format without a sample gets one written here, and the test fails until that file is committed.
#[test]
fn the_sample_of_every_format_opens() {
    for format in 1..=FORMAT {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}.redb"));
        if format == FORMAT && !sample.exists() {
            let scratch = Scratch::with(r#":s :p "违章"@zh, 1, "gone" GRAPH :g { :s :p [] }"#);
            update(&scratch.store, r#"DELETE DATA { :s :p "gone" }"#).unwrap();
            put(&scratch.store, "key", "值");
            drop(scratch.store);
            fs::copy(&scratch.path, &sample).unwrap();
            panic!("commit {}", sample.display());
        }
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("copy");
        fs::copy(&sample, &path).unwrap();
        let store = Store::open(&path).unwrap();
        let snapshot = store.snapshot().unwrap();
        assert_eq!(rows(&snapshot.view(Access::plain), "SELECT ?o { :s :p ?o } ORDER BY ?o"), ["1", "违章"]);
        assert_eq!(snapshot.get("table", b"key").unwrap().unwrap(), "值".as_bytes());
        assert_eq!(snapshot.log(None, 9).unwrap()[1].removed, 1);
        insert(&store, &[quad("new")]);
        assert_eq!(quads(&store).len(), 4);
    }
}
