//! A store with a checkpoint against one that only replays, and all that can befall the checkpoint's file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use oxrdf::{GraphName, Literal, Quad};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use tailboard_kg::{Access, Error, Store};

use crate::support::{Scratch, flip, insert, iri, quads, random_quad, rows};

fn checkpoints(scratch: &Scratch) -> Vec<PathBuf> {
    let files = scratch.folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.to_string_lossy().contains(".checkpoint-")).collect()
}

/// A few pages of each kind.
fn saved() -> (Scratch, PathBuf) {
    let (scratch, mut random) = (Scratch::new(), ChaCha8Rng::seed_from_u64(1));
    for round in 0..3 {
        flip(&scratch.store, &(0..250).map(|_| random_quad(&mut random)).collect::<Vec<_>>());
        // The last is then made from a checkpoint and an overlay, and must be remade from the commits alone.
        if round > 0 {
            scratch.store.checkpoint().unwrap();
        }
    }
    let [file] = checkpoints(&scratch).try_into().unwrap();
    (scratch, file)
}

/// What each shape of pattern finds around one quad, in the order found.
fn lookups(store: &Store, around: &Quad) -> Vec<Vec<String>> {
    let view = store.snapshot().unwrap().view(|_| Access::Merged);
    let ids = [view.id(&around.subject), view.id(&around.predicate), view.id(&around.object), view.id(&iri("g1"))];
    let mut found = vec![view.properties().map(|id| view.term(id).to_string()).collect(), vec![format!("{ids:?}")]];
    for shape in 0..16 {
        let [s, p, o, graph] = [0, 1, 2, 3].map(|at| ids[at].filter(|_| shape >> at & 1 == 1));
        found.push(view.quads(s, p, o, graph).map(|quad| format!("{quad:?}")).collect());
        found.extend(graph.is_none().then(|| view.triples(s, p, o).map(|triple| format!("{triple:?}")).collect()));
    }
    found.push(rows(&view, "SELECT ?p (COUNT(?x) AS ?n) { ?s ?p ?o OPTIONAL { ?s :p0 ?x } } GROUP BY ?p ORDER BY ?p"));
    found
}

#[test]
fn a_store_with_checkpoints_answers_as_one_that_replays() {
    let (saving, plain, mut random) = (Scratch::new(), Scratch::new(), ChaCha8Rng::seed_from_u64(2));
    let follower = Store::open(&saving.path).unwrap();
    for step in 0..30 {
        let flipped: Vec<_> = (0..[400, 1, 30][step % 3]).map(|_| random_quad(&mut random)).collect();
        flip(if step % 4 == 3 { &follower } else { &saving.store }, &flipped);
        flip(&plain.store, &flipped);
        if step % 13 == 12 {
            for store in [&saving.store, &plain.store] {
                store.rewrite("test", "rewrite", |_, _, _| Ok::<_, Error>(())).unwrap();
            }
        }
        if step % 4 == 0 {
            saving.store.checkpoint().unwrap();
            assert_eq!(checkpoints(&saving).len(), 1);
        }
        let (wanted, all) = (lookups(&plain.store, &flipped[0]), quads(&plain.store));
        for store in [&saving.store, &follower, &Store::open(&saving.path).unwrap()] {
            assert!(lookups(store, &flipped[0]) == wanted && quads(store) == all, "step {step}");
        }
    }
    assert!(checkpoints(&plain).is_empty());
}

#[test]
fn a_store_without_quads_has_a_checkpoint_too() {
    let scratch = Scratch::new();
    scratch.store.checkpoint().unwrap();
    let put = scratch.store.commit("test", "put", |_, changes| {
        changes.put("table", b"key", b"value");
        Ok::<_, Error>(())
    });
    put.unwrap();
    scratch.store.checkpoint().unwrap();
    let quad = random_quad(&mut ChaCha8Rng::seed_from_u64(1));
    insert(&scratch.store, std::slice::from_ref(&quad));
    assert_eq!((checkpoints(&scratch).len(), quads(&Store::open(&scratch.path).unwrap())), (1, vec![quad]));
}

#[test]
fn a_cut_or_corrupt_checkpoint_changes_no_answer_and_is_written_again() {
    let (scratch, file) = saved();
    let around = quads(&scratch.store).swap_remove(0);
    let (whole, wanted) = (fs::read(&file).unwrap(), (lookups(&scratch.store, &around), quads(&scratch.store)));
    let places = (0..whole.len()).step_by(whole.len() / 25).chain([whole.len() - 20, whole.len() - 1]);
    let flipped = places.map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        bytes
    });
    let cut = [0, 3, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec());
    for bytes in flipped.chain(cut).chain([vec![0; whole.len()]]) {
        fs::write(&file, &bytes).unwrap();
        let store = Store::open(&scratch.path).unwrap();
        assert!((lookups(&store, &around), quads(&store)) == wanted);
        // A page that nothing has read stays until a copy reads them all.
        if !file.exists() {
            Store::open(&scratch.path).unwrap().checkpoint().unwrap();
            assert!(fs::read(&file).unwrap() == whole);
        }
    }
    assert!(fs::read(&file).unwrap() == whole);

    let store = Store::open(&scratch.path).unwrap();
    fs::write(&file, "overwritten while it is open").unwrap();
    assert!(quads(&store) == wanted.1 && !file.exists());
}

#[test]
fn the_checkpoint_of_another_history_is_removed_unread() {
    let (scratch, file) = saved();
    let (other, backup) = (Scratch::new(), scratch.folder.path().join("backup"));
    (0..3).for_each(|number| insert(&other.store, &[random_quad(&mut ChaCha8Rng::seed_from_u64(number))]));
    // The backup has the very same entry in its log, but other ids.
    scratch.store.snapshot().unwrap().backup(&backup, "test", |_| Ok::<_, Error>(())).unwrap();
    for (path, wanted) in [(&other.path, quads(&other.store)), (&backup, quads(&scratch.store))] {
        let planted = ["checkpoint-3", "checkpoint-99"].map(|name| path.with_added_extension(name));
        for planted in &planted {
            fs::copy(&file, planted).unwrap();
        }
        assert!(quads(&Store::open(path).unwrap()) == wanted);
        assert!(planted.iter().all(|planted| !planted.exists()));
    }
}

fn folder_holds(folder: &Path, text: &str) -> bool {
    let mut files = folder.read_dir().unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

#[test]
fn no_erased_byte_stays_in_a_checkpoint_even_one_that_is_being_written() {
    let (scratch, _) = saved();
    let secret = Quad::new(iri("s"), iri("p"), Literal::from("张三的电话"), GraphName::DefaultGraph);
    for _ in 0..8 {
        insert(&scratch.store, std::slice::from_ref(&secret));
        let other = Store::open(&scratch.path).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| other.checkpoint().unwrap());
            let erased = scratch.store.rewrite("test", "erase", |_, changes, _| {
                changes.remove(secret.as_ref());
                Ok::<_, Error>(())
            });
            erased.unwrap();
        });
        assert!(!folder_holds(scratch.folder.path(), "张三"));
    }
    scratch.store.checkpoint().unwrap();
    assert!(checkpoints(&scratch).len() == 1 && !folder_holds(scratch.folder.path(), "张三"));
}

#[cfg(unix)]
#[test]
fn a_checkpoint_and_a_rewritten_store_have_the_permissions_of_the_store() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (scratch, file) = saved();
    for narrower in [0o640, 0o600] {
        fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
        fs::set_permissions(&scratch.path, fs::Permissions::from_mode(narrower)).unwrap();
        Store::open(&scratch.path).unwrap().checkpoint().unwrap();
        assert_eq!(mode(&file), narrower);
    }
    scratch.store.rewrite("test", "rewrite", |_, _, _| Ok::<_, Error>(())).unwrap();
    assert_eq!(mode(&scratch.path), 0o600);
}

#[test]
fn a_store_that_was_verified_is_verified_again_after_any_write_and_after_an_hour() {
    let (Scratch { store, path, folder: _folder }, _) = saved();
    drop(store);
    let note = path.with_added_extension("verified");
    let age = |path: &Path, minutes: u64| {
        let time = SystemTime::now() - Duration::from_secs(60 * minutes);
        fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    };
    let minutes_since_verified = || {
        drop(Store::open(&path).unwrap());
        fs::metadata(&note).unwrap().modified().unwrap().elapsed().unwrap_or_default().as_secs() / 60
    };
    age(&path, 5);
    assert_eq!(minutes_since_verified(), 0);
    age(&note, 30);
    assert!(minutes_since_verified() >= 29);
    age(&note, 61);
    assert_eq!(minutes_since_verified(), 0);

    let mut bytes = fs::read(&path).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"example.org/g1")).collect();
    places.into_iter().for_each(|at| bytes[at] ^= 1);
    fs::write(&path, bytes).unwrap();
    assert!(matches!(Store::open(&path), Err(Error::Damaged(_))));
}
