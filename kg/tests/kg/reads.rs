//! Recorded reads: whatever a snapshot confirms, it would answer the same.

use oxrdf::{GraphName, Quad};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use tailboard_kg::{Access, Column, Error, Rows, Snapshot, Store};

use crate::support::{Scratch, flip, iri, random_quad, rows, update};

const WAYS_TO_READ: usize = 26;

/// One of the ways to read a snapshot, around one quad.
fn read(snapshot: &Snapshot, way: usize, around: &Quad) -> String {
    let view = snapshot.view(|_| Access::Merged);
    let key = around.subject.to_string().into_bytes();
    match way {
        0..16 => {
            let ids =
                [view.id(&around.subject), view.id(&around.predicate), view.id(&around.object), view.id(&iri("g1"))];
            let [s, p, o, graph] = [0, 1, 2, 3].map(|at| ids[at].filter(|_| way >> at & 1 == 1));
            format!("{:?}", (view.quads(s, p, o, graph).collect::<Vec<_>>(), view.triples(s, p, o).collect::<Vec<_>>()))
        }
        16 => format!("{:?}", view.properties().collect::<Vec<_>>()),
        17 => format!("{:?}", view.graphs().collect::<Vec<_>>()),
        18 => format!("{:?}", view.id(&iri("g2")).map(|graph| view.has_graph(graph))),
        19 => view.len().to_string(),
        20 => {
            let mut rows = Rows::with(&view, around.predicate.as_ref(), &around.object);
            let column = rows.join_optional(Column::SUBJECT, iri("p0").as_ref());
            format!("{:?}", rows.count_by(&[column]))
        }
        21 => rows(&view, "SELECT (COUNT(*) AS ?n) { ?s :p1 ?o }").concat(),
        22 => format!("{:?}", snapshot.get("table", &key).unwrap()),
        23 => format!("{:?}", snapshot.scan("table", &key[..key.len() - 2]).unwrap()),
        24 => format!("{:?}", snapshot.last("table", &key, 1).unwrap()),
        _ => format!("{:?}", snapshot.log(None, 1).unwrap()),
    }
}

#[test]
fn what_a_snapshot_confirms_it_answers_the_same() {
    let (scratch, mut random) = (Scratch::new(), ChaCha8Rng::seed_from_u64(3));
    let other = Store::open(&scratch.path).unwrap();
    let mut kept: Vec<_> =
        (0..3 * WAYS_TO_READ).map(|at| (at % WAYS_TO_READ, random_quad(&mut random), None)).collect();
    let (mut confirmed, mut changed) = (0, 0);
    for step in 0..120 {
        let writer = if random.random() { &scratch.store } else { &other };
        // Near to what some read asked for, and so likely to change it.
        let near = kept.choose(&mut random).unwrap().1.clone();
        match step % 4 {
            _ if step % 50 == 49 => writer.rewrite("test", "rewrite", |_, _, _| Ok::<_, Error>(())).unwrap(),
            0 => {
                let put = writer.commit("test", "put", |_, changes| {
                    changes.put("table", near.subject.to_string().as_bytes(), &[step]);
                    Ok::<_, Error>(())
                });
                put.unwrap();
            }
            1 => flip(writer, &[Quad { graph_name: iri("g1").into(), ..near }]),
            2 => flip(writer, &[Quad { graph_name: GraphName::DefaultGraph, predicate: iri("p0"), ..near }]),
            _ => flip(writer, &[random_quad(&mut random), random_quad(&mut random)]),
        }
        let snapshot = scratch.store.snapshot().unwrap();
        for (way, around, held) in kept.iter_mut().filter(|_| random.random_ratio(2, 3)) {
            let fresh = snapshot.recording(|recorded| read(&recorded, *way, around));
            if let Some((answer, reads)) = held {
                changed += usize::from(*answer != fresh.0);
                if snapshot.confirms(reads).unwrap() {
                    assert_eq!(*answer, fresh.0, "step {step}, way {way}");
                    confirmed += 1;
                    continue;
                }
            }
            *held = Some(fresh);
        }
    }
    assert!(confirmed > 1000 && changed > 500, "{confirmed} {changed}");
}

#[test]
fn reads_on_other_threads_count_and_so_does_a_view_that_is_kept() {
    let scratch = Scratch::with(":a :p 1 . :b :p 2");
    let old = scratch.store.snapshot().unwrap();
    let count_of = |snapshot: Snapshot, name: &str| {
        let view = snapshot.view(Access::plain);
        let count = || view.triples(view.id(&iri(name)), view.id(&iri("p")), None).count();
        std::thread::scope(|scope| scope.spawn(count).join().unwrap())
    };
    let [(_, mut of_a), (_, mut of_b)] = ["a", "b"].map(|name| old.recording(|recorded| count_of(recorded, name)));
    let (_view, mut pinned) = old.recording(|recorded| recorded.view(Access::plain));
    let ((), mut adopted) = old.recording(|recorded| recorded.adopt(&of_a));

    update(&scratch.store, "INSERT DATA { :a :p 3 }").unwrap();
    let new = scratch.store.snapshot().unwrap();
    let confirmed = [&mut of_a, &mut of_b, &mut pinned, &mut adopted].map(|reads| new.confirms(reads).unwrap());
    assert_eq!(confirmed, [false, true, false, false]);
    let (_, mut later) = new.recording(|recorded| count_of(recorded, "a"));
    assert!(old.confirms(&mut of_b).unwrap() && !old.confirms(&mut later).unwrap());
}
