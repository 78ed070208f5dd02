use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Triple};
use tailboard_text::{fold, message, numeral};

use crate::ns::{code, skos, tb};
use crate::resource::Resource;
use crate::{Error, Label};

/// An ordered set of risk levels. The order is stated, never inferred from a numeral.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    pub iri: String,
    pub label: Label,
    pub example: bool,
    /// Most severe first.
    pub levels: Vec<Level>,
}

/// One level of a scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub iri: String,
    /// What answers call it, such as `III`.
    pub name: String,
    pub label: Label,
    pub synonyms: Vec<String>,
    /// Its place on the scale; 0 is the most severe.
    pub rank: usize,
}

impl Scale {
    /// A user's scale from its levels' names, most severe first. The same names always give the same IRIs.
    pub fn stated(names: &[impl AsRef<str>]) -> Result<Self, String> {
        let names: Vec<&str> = names.iter().map(|name| name.as_ref().trim()).collect();
        let keys: Vec<String> = names.iter().map(|name| key(name)).collect();
        if names.len() < 2 || keys.iter().any(String::is_empty) {
            return Err(message!(
                "至少要有两个等级，从最重到最轻排列，例如 I,II,III,IV,V",
                "a scale needs at least two levels, most severe first, such as I,II,III,IV,V"
            ));
        }
        if let Some(at) = (1..keys.len()).find(|&at| keys[..at].contains(&keys[at])) {
            return Err(message!("等级 {} 写了两次", "the scale names level {} twice", names[at]));
        }
        let iri = format!("{}scale-{}", code::BASE, &blake3::hash(keys.join("\n").as_bytes()).to_hex()[..12]);
        let level = |(rank, name): (usize, &&str)| Level {
            iri: format!("{iri}-{}", rank + 1),
            name: (*name).to_owned(),
            label: Label::same(name),
            synonyms: Vec::new(),
            rank,
        };
        let levels = names.iter().enumerate().map(level).collect();
        Ok(Self { iri, label: Label::same(&names.join(" > ")), example: false, levels })
    }

    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let mut ranked = Vec::new();
        for level in resource.subjects(tb::SCALE).into_iter().filter(|level| level.is_a(tb::LEVEL_CLASS)) {
            ranked.push((level.number::<u32>(tb::RANK)?.ok_or_else(|| level.invalid("has no tb:rank"))?, level));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        if let Some(pair) = ranked.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(pair[1].1.invalid("shares its tb:rank with another level of its scale"));
        }
        let levels = ranked.into_iter().enumerate().map(|(rank, (_, level))| {
            let synonyms = level.texts(skos::ALT_LABEL);
            Ok(Level { iri: level.iri(), name: level.code()?, label: level.label()?, synonyms, rank })
        });
        let levels = levels.collect::<Result<_, Error>>()?;
        Ok(Self { iri: resource.iri(), label: resource.label()?, example: resource.flag(tb::EXAMPLE), levels })
    }

    /// The level that a cell spells: Ⅲ, III, 3, 三级 and Ⅲ级风险 are one level.
    pub fn read_cell(&self, cell: &str) -> Option<&Level> {
        let wanted = key(cell);
        let spells = |level: &&Level| {
            level
                .label
                .both()
                .into_iter()
                .chain(level.synonyms.iter().map(String::as_str))
                .any(|text| key(text) == wanted)
        };
        self.levels.iter().find(|level| key(&level.name) == wanted).or_else(|| self.levels.iter().find(spells))
    }

    /// Whether both have the same levels in the same order, however they are spelt.
    pub fn has_order_of(&self, other: &Self) -> bool {
        self.levels.iter().map(|level| key(&level.name)).eq(other.levels.iter().map(|level| key(&level.name)))
    }

    /// Whether it came from [`Self::stated`] and not from an ontology file.
    pub fn is_stated(&self) -> bool {
        self.iri.strip_prefix(code::BASE).is_some_and(|name| name.starts_with("scale-"))
    }

    /// The triples that declare a [stated](Self::stated) scale.
    pub fn triples(&self) -> Vec<Triple> {
        let node = |iri: &str| NamedNode::new_unchecked(iri);
        let triple = |iri: &str, property: NamedNodeRef<'_>, value: Term| Triple::new(node(iri), property, value);
        let mut triples = vec![
            triple(&self.iri, rdf::TYPE, tb::SCALE_CLASS.into()),
            triple(&self.iri, skos::PREF_LABEL, Literal::from(self.label.zh.as_str()).into()),
        ];
        for level in &self.levels {
            triples.extend([
                triple(&level.iri, rdf::TYPE, tb::LEVEL_CLASS.into()),
                triple(&level.iri, tb::SCALE, node(&self.iri).into()),
                triple(&level.iri, tb::RANK, Literal::from(level.rank as u64 + 1).into()),
                triple(&level.iri, skos::NOTATION, Literal::from(level.name.as_str()).into()),
                triple(&level.iri, skos::PREF_LABEL, Literal::from(level.label.zh.as_str()).into()),
            ]);
        }
        triples
    }
}

/// What is left of a level's name without the words around it, with any numeral in digits.
fn key(name: &str) -> String {
    let folded = fold(name);
    let mut core = folded.trim_end_matches(['.', '。']).trim_start_matches("level").trim_start_matches('第');
    for suffix in ["风险", "作业", "risk", "级", "类", ".0"] {
        core = core.trim().strip_suffix(suffix).unwrap_or(core);
    }
    numeral(core.trim()).map_or_else(|| core.trim().to_owned(), |number| number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ontology;

    #[test]
    fn a_numeral_is_a_name_and_not_a_rank() {
        let scale = Scale::stated(&["VI", "V", "IV", "III", "II", "I"]).unwrap();
        for cell in ["Ⅲ", "iii", "III.", "3", "三级", " Ⅲ级风险", "Level 3"] {
            assert_eq!(scale.read_cell(cell).map(|level| level.rank), Some(3), "{cell}");
        }
        assert_eq!(scale.read_cell("VII"), None);
        assert_eq!(scale.read_cell(""), None);
    }

    #[test]
    fn a_stated_scale_reads_back() {
        let scale = Scale::stated(&["特高", "高", "低"]).unwrap();
        assert_eq!(scale.read_cell("高风险").unwrap().rank, 1);
        assert_eq!(Ontology::from_graph(&scale.triples().into_iter().collect()).unwrap().scales, [scale]);
    }

    #[test]
    fn refuses_a_repeated_level() {
        assert_eq!(Scale::stated(&["I", "一级"]).unwrap_err(), "the scale names level 一级 twice");
    }
}
