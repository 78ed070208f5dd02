//! Seeded random writes and queries, against oxigraph's memory store.

use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use oxrdf::{Quad, TermRef};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use tailboard_kg::{Answer, Error, Limits, Store};

use crate::support::{Scratch, answer, parser, quads, update};

struct Generator(ChaCha8Rng);

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices.choose(&mut self.0).unwrap()
    }

    fn node(&mut self) -> String {
        format!(":n{}", self.0.random_range(0..14))
    }

    /// Each property has one type of value, since the two stores may order mixed ones differently.
    fn predicate_and_object(&mut self) -> String {
        match self.0.random_range(0..5) {
            0 => format!(":size {}", self.0.random_range(0..6)),
            1 => format!(":name '{}'", self.pick(&["安全帽", "安全带", "接地线", "CT"])),
            2 => format!(":day '2026-0{}-15'^^xsd:date", self.0.random_range(1..5)),
            _ => format!("{} {}", self.pick(&[":next", ":part"]), self.node()),
        }
    }

    fn data(&mut self, most: usize) -> String {
        let quad = |this: &mut Self| {
            let triple = format!("{} {}", this.node(), this.predicate_and_object());
            match this.pick(&["", "", "", ":g1", ":g2"]) {
                "" => format!("{triple} . "),
                graph => format!("GRAPH {graph} {{ {triple} }} "),
            }
        };
        (0..self.0.random_range(1..=most)).map(|_| quad(self)).collect()
    }

    fn update(&mut self) -> String {
        match self.0.random_range(0..20) {
            0..7 => format!("INSERT DATA {{ {} }}", self.data(8)),
            7..9 => format!("INSERT DATA {{ {} }}", self.data(150)),
            9..14 => format!("DELETE DATA {{ {} }}", self.data(60)),
            14 => format!("DELETE WHERE {{ ?a {} ; :size ?b }}", self.predicate_and_object()),
            15 => format!(
                "DELETE {{ ?a :next ?b }} INSERT {{ GRAPH :g1 {{ ?b :part ?a }} }} WHERE {{ ?a :next ?b ; {} }}",
                self.predicate_and_object()
            ),
            16 => format!("CLEAR SILENT GRAPH {}", self.pick(&[":g1", ":g2"])),
            17 => format!("{} SILENT :g1 TO :g2", self.pick(&["ADD", "COPY", "MOVE"])),
            _ => format!("{} ; {}", self.update(), self.update()),
        }
    }

    fn triple(&mut self) -> String {
        let subject = if self.0.random_ratio(1, 8) { self.node() } else { self.pick(&["?a", "?a", "?a", "?b"]).into() };
        let rest =
            [":size ?n", ":name ?t", ":day ?d", ":next ?b", ":part ?b", ":part ?c", ":next ?a", ":next []", "?p ?c"];
        let rest = if self.0.random_ratio(1, 5) { self.predicate_and_object() } else { self.pick(&rest).into() };
        format!("{subject} {rest} . ")
    }

    fn pattern(&mut self, exotic: bool) -> String {
        let mut pattern = self.triple();
        for _ in 0..self.0.random_range(0..3) {
            pattern += &match self.0.random_range(0..if exotic { 14 } else { 8 }) {
                0..4 => self.triple(),
                4..6 => format!("OPTIONAL {{ {} }} ", self.triple()),
                6..8 => {
                    let tests = [
                        "?n > 2",
                        "?n + 1 = 3 || ?t = 'CT'",
                        "CONTAINS(?t, '安全') && ?a != :n1",
                        "!(CONTAINS(LCASE(STR(?t)), '安全') || CONTAINS(LCASE(STR(?t)), 'a'))",
                        "!BOUND(?b)",
                        "?a != ?b",
                        "MONTH(?d) IN (1, 3)",
                    ];
                    format!("FILTER({}) ", self.pick(&tests))
                }
                8 => format!("{{ {} }} UNION {{ {} }} ", self.triple(), self.triple()),
                9 => {
                    format!("{} {{ {} }} ", self.pick(&["MINUS", "FILTER EXISTS", "FILTER NOT EXISTS"]), self.triple())
                }
                10 => format!("GRAPH {} {{ {} }} ", self.pick(&["?g", ":g1"]), self.triple()),
                11 => format!("?a {} ?b . ", self.pick(&[":next+", ":next/:part", "^:part|:size", "(:next|:part)+"])),
                12 => format!(
                    "VALUES ?a {{ {} }} ",
                    (0..self.0.random_range(0..30)).map(|_| self.node() + " ").collect::<String>()
                ),
                _ => format!("{{ SELECT ?a (COUNT(*) AS ?k) {{ {} }} GROUP BY ?a }} ", self.triple()),
            };
        }
        pattern
    }

    /// A query, and whether its order is fully decided.
    fn query(&mut self) -> (String, bool) {
        let (key, other) = (self.pick(&["?a", "?b", "?n", "?t", "?d"]), self.pick(&["?a", "?b", "?n"]));
        let aggregate =
            self.pick(&["COUNT(*)", "COUNT(*)", "COUNT(?b)", "COUNT(DISTINCT ?a)", "COUNT(DISTINCT ?n)", "SUM(?n)"]);
        let exotic = self.0.random_ratio(1, 3);
        let pattern = self.pattern(exotic);
        match self.0.random_range(0..7) {
            0 => (format!("SELECT ?a ?b ?c ?n ?t {{ {} }}", self.pattern(true)), false),
            1 => (format!("SELECT ({aggregate} AS ?x) {{ {pattern} }}"), true),
            2 => (format!("SELECT {key} ?c ({aggregate} AS ?x) {{ {pattern} }} GROUP BY {key} ?c {other}"), false),
            3 => (
                format!(
                    "SELECT ?m ({aggregate} * 2 AS ?x) {{ {pattern} }} GROUP BY (MONTH(?d) AS ?m) HAVING (COUNT(*) > 1)"
                ),
                false,
            ),
            4 => (
                format!(
                    "SELECT {key} ({aggregate} AS ?x) {{ {pattern} }} GROUP BY {key} ORDER BY DESC(?x) {key} LIMIT 4"
                ),
                true,
            ),
            5 => (format!("SELECT DISTINCT {key} {{ {pattern} }} ORDER BY DESC({key}) OFFSET 1 LIMIT 5"), true),
            _ => (format!("SELECT ?a ?n {{ {pattern} }} ORDER BY (-?n) DESC(STR(?a))"), true),
        }
    }
}

fn line<'a>(terms: impl Iterator<Item = Option<TermRef<'a>>>) -> Vec<Option<String>> {
    terms.map(|term| term.map(|term| term.to_string())).collect()
}

fn compare(scratch: &Scratch, oracle: &oxigraph::store::Store, text: &str, ordered: bool) -> usize {
    let Answer::Solutions(solutions) = answer(&scratch.view(), text, &Limits::default()).unwrap() else { panic!() };
    let mut ours: Vec<_> = solutions.rows().map(line).collect();
    let query = SparqlEvaluator::new().for_query(parser().parse_query(text).unwrap());
    let QueryResults::Solutions(found) = query.on_store(oracle).execute().unwrap() else { panic!() };
    let row = |solution: oxigraph::sparql::QuerySolution| {
        line(solutions.variables().iter().map(|name| solution.get(name).map(Into::into)))
    };
    let mut theirs: Vec<_> = found.map(|solution| row(solution.unwrap())).collect();
    if !ordered {
        ours.sort();
        theirs.sort();
    }
    assert_eq!(ours, theirs, "{text}");
    ours.len()
}

#[test]
fn random_writes_and_queries_agree_with_oxigraph() {
    let mut rows = 0;
    for seed in 0..4 {
        let (mut generator, scratch) = (Generator(ChaCha8Rng::seed_from_u64(seed)), Scratch::new());
        let (oracle, follower) = (oxigraph::store::Store::new().unwrap(), Store::open(&scratch.path).unwrap());
        for step in 0..60 {
            let text = generator.update();
            update(&scratch.store, &text).unwrap();
            SparqlEvaluator::new()
                .for_update(parser().parse_update(&text).unwrap())
                .on_store(&oracle)
                .execute()
                .unwrap();
            let mut wanted: Vec<Quad> = oracle.iter().map(Result::unwrap).collect();
            wanted.sort_by_cached_key(Quad::to_string);
            assert_eq!(quads(&scratch.store), wanted, "{text}");
            match step % 20 {
                3 | 4 | 12 => assert_eq!(quads(&follower), wanted),
                15 => assert_eq!(quads(&Store::open(&scratch.path).unwrap()), wanted),
                18 if seed == 0 => scratch.store.rewrite("test", "rewrite", |_, _, _| Ok::<_, Error>(())).unwrap(),
                _ => {}
            }
            for _ in 0..6 {
                let (text, ordered) = generator.query();
                rows += compare(&scratch, &oracle, &text, ordered);
            }
        }
    }
    assert!(rows > 5000, "the queries found too little to show anything: {rows}");
}
