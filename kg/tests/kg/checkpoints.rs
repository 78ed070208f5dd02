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

/// A closed store, and a way to make its note of verification some minutes old.
struct Verified {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Verified {
    fn new() -> Self {
        let (Scratch { store, path, folder }, _) = saved();
        drop(store);
        let file = fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(5)).unwrap();
        drop(Store::open(&path).unwrap());
        Self { path, _folder: folder }
    }

    /// The seconds at which it was verified, and the fingerprint of the file.
    fn note(&self) -> (u64, String) {
        let note = fs::read_to_string(self.path.with_added_extension("verified")).unwrap();
        note.split_once('\n').map(|(seconds, rest)| (seconds.parse().unwrap(), rest.to_owned())).unwrap()
    }

    fn age(&self, minutes: u64) -> u64 {
        let (seconds, fingerprint) = self.note();
        let earlier = seconds - 60 * minutes;
        fs::write(self.path.with_added_extension("verified"), format!("{earlier}\n{fingerprint}")).unwrap();
        earlier
    }

    fn damage(&self) {
        let mut bytes = fs::read(&self.path).unwrap();
        let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"example.org/g1")).collect();
        places.into_iter().for_each(|at| bytes[at] ^= 1);
        fs::write(&self.path, bytes).unwrap();
    }
}

fn add_one(store: &Store, number: u32) {
    insert(store, &[Quad::new(iri("new"), iri("p"), Literal::from(number), GraphName::DefaultGraph)]);
}

#[test]
fn a_store_is_verified_again_after_an_hour() {
    let verified = Verified::new();
    for (minutes, is_kept) in [(30, true), (31, false)] {
        let noted = verified.age(minutes);
        drop(Store::open(&verified.path).unwrap());
        assert_eq!(verified.note().0 == noted, is_kept);
    }
}

#[test]
fn commits_keep_the_note_of_verification_and_do_not_make_it_younger() {
    let verified = Verified::new();
    let noted = verified.age(30);
    let server = Store::open(&verified.path).unwrap();
    for number in 0..3 {
        add_one(&server, number);
        add_one(&Store::open(&verified.path).unwrap(), 10 + number);
    }
    drop(server);
    // Only a note that held at each step can be about the file as it is now.
    let (seconds, fingerprint) = verified.note();
    assert!(fingerprint.contains(&format!("{:?}", fs::metadata(&verified.path).unwrap().modified().unwrap())));
    assert_eq!(seconds, noted);
}

#[test]
fn another_programs_write_voids_the_note_before_between_and_right_after_commits() {
    for commits_before in 0..3 {
        let verified = Verified::new();
        let store = Store::open(&verified.path).unwrap();
        (0..commits_before).for_each(|number| add_one(&store, number));
        verified.damage();
        assert!(matches!(Store::open(&verified.path), Err(Error::Damaged(_))));
        let put = store.commit("test", "put", |_, changes| {
            changes.put("table", b"key", b"value");
            Ok::<_, Error>(())
        });
        put.unwrap();
        drop(store);
        assert!(matches!(Store::open(&verified.path), Err(Error::Damaged(_))));
    }
}

#[test]
fn a_commit_too_large_for_memory_reads_the_same_at_once_from_a_checkpoint_and_replayed() {
    let scratch = Scratch::with(":s :p 1");
    let long = |number: usize| format!("{number}{}", "值".repeat(100_000));
    let quad = |subject: usize| Quad::new(iri(subject), iri("p"), Literal::from(long(subject % 70)), iri("g"));
    let written = scratch.store.commit("test", "large", |_, changes| {
        for number in 0..80 {
            changes.insert(quad(number).as_ref());
            changes.put("table", &[number as u8], &long(number).as_bytes()[..70_000]);
        }
        changes.remove(quad(3).as_ref());
        Ok::<_, Error>(())
    });
    written.unwrap();
    add_one(&scratch.store, 0);
    let check = |store: &Store| {
        let (snapshot, held) = (store.snapshot().unwrap(), quads(store));
        assert!(held.len() == 81 && (0..80).all(|number| held.contains(&quad(number)) == (number != 3)));
        assert!(snapshot.view(Access::plain).id(&Literal::from(long(5))).is_some());
        let value = |number: usize| snapshot.get("table", &[number as u8]).unwrap().unwrap();
        assert!((0..80).all(|number| value(number) == long(number).as_bytes()[..70_000]));
    };
    check(&scratch.store);
    check(&Store::open(&scratch.path).unwrap());
    scratch.store.checkpoint().unwrap();
    check(&Store::open(&scratch.path).unwrap());
}
