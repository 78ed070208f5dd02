//! The columns of the terms sheet and the taxonomy sheet, each tied to one property.

use itertools::Itertools;
use oxrdf::{Graph, LiteralRef, NamedNodeRef, TermRef};
use tailboard_ingest::Field;
use tailboard_ontology::abbreviated;
use tailboard_ontology::ns::{owl, skos, tb};
use tailboard_text::Language;

use super::ConceptKind;

/// A taxonomy may also give each row's whole path, one column for each level.
pub(super) const LEVELS: [&str; 5] = ["level1", "level2", "level3", "level4", "level5"];

/// What a column's cells hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    /// The wording in Chinese, or in the only language given.
    Wording,
    /// The wording in English beside a Chinese one.
    English,
    /// Several phrases in either language.
    Phrases,
    Plain,
    Flag,
    /// Other rows or existing concepts, by code, label or id.
    Concepts,
    /// A kind of term, by label.
    Kind,
}

pub(super) struct Column {
    pub field: &'static str,
    /// The Chinese and the English header of an export, then others that are recognised.
    headers: &'static str,
    pub property: NamedNodeRef<'static>,
    pub holds: Holds,
}

const fn column(field: &'static str, headers: &'static str, property: NamedNodeRef<'static>, holds: Holds) -> Column {
    Column { field, headers, property, holds }
}

pub(super) fn of(kind: ConceptKind) -> Vec<Column> {
    let mut columns = match kind {
        ConceptKind::Terms => vec![
            column("name", "术语|term|术语名称|标准名称|标准术语|词条", skos::PREF_LABEL, Holds::Wording),
            column(
                "english",
                "英文名称|English|英文|英文名|English name|label_en|en",
                skos::PREF_LABEL,
                Holds::English,
            ),
            column("kind", "类别|kind|术语类别|类型|分类|type|category", tb::KIND, Holds::Kind),
            column(
                "synonyms",
                "同义词|synonyms|synonym|别名|别称|俗称|简称|近义词|aliases|altLabel",
                skos::ALT_LABEL,
                Holds::Phrases,
            ),
            column(
                "parent",
                "上位词|broader|上级|上级术语|上位概念|父级|parent|broader term",
                skos::BROADER,
                Holds::Concepts,
            ),
            column("implies", "隐含|implies", tb::IMPLIES, Holds::Concepts),
            column("general", "泛称|general", tb::GENERAL, Holds::Flag),
        ],
        ConceptKind::Taxonomy => vec![
            column("code", "代码|code|编码|编号|致因代码|原因代码|notation", skos::NOTATION, Holds::Plain),
            column("name", "致因|cause|致因名称|原因|原因名称|因素|分类名称", skos::PREF_LABEL, Holds::Wording),
            column(
                "english",
                "英文名称|English|英文|英文名|English name|label_en|en",
                skos::PREF_LABEL,
                Holds::English,
            ),
            column(
                "parent",
                "上级代码|parent|上级|上级编码|上级编号|父级|父级代码|父代码|上级名称|parent code|broader",
                skos::BROADER,
                Holds::Concepts,
            ),
            column("cues", "提示语|cues|关键词|提示词|典型表述|线索词|keywords|cue phrases", tb::CUE, Holds::Phrases),
        ],
    };
    columns.extend([
        column("definition", "定义|definition|说明|释义|含义|描述|description", skos::DEFINITION, Holds::Wording),
        column("english_definition", "英文定义|English definition", skos::DEFINITION, Holds::English),
        column("origin", "出处|origin|来源|source", tb::ORIGIN, Holds::Plain),
        column("replaced_by", "并入|replaced by|merged into", tb::REPLACED_BY, Holds::Concepts),
        column("retired", "停用|retired|deprecated", owl::DEPRECATED, Holds::Flag),
    ]);
    columns
}

pub(super) fn fields(kind: ConceptKind) -> Vec<Field> {
    let mut fields = vec![Field::new("id", "id|iri|标识")];
    for column in of(kind) {
        let field = Field::new(column.field, column.headers);
        fields.push(if column.field == "name" {
            field.or("名称|中文名称|中文|name|label|label_zh|prefLabel").one_of()
        } else {
            field
        });
    }
    if kind == ConceptKind::Taxonomy {
        fields.extend(LEVELS.iter().zip("一二三四五".chars()).map(|(field, numeral)| {
            let headers = ["级", "级分类", "级类别", "级原因", "级致因", "级因素", "级指标", "级名称"]
                .map(|rest| format!("{numeral}{rest}"));
            Field::new(*field, &format!("{}|第{numeral}层", headers.join("|"))).one_of()
        }));
    }
    fields
}

fn literal(term: TermRef<'_>) -> Option<LiteralRef<'_>> {
    if let TermRef::Literal(literal) = term { Some(literal) } else { None }
}

/// The literals of a property, those in English last.
pub(super) fn literals<'a>(
    graph: &'a Graph,
    node: NamedNodeRef<'_>,
    property: NamedNodeRef<'_>,
) -> Vec<LiteralRef<'a>> {
    let found = graph.objects_for_subject_predicate(node, property).filter_map(literal);
    found
        .sorted_by_key(|literal| (literal.language().is_some_and(|tag| tag.starts_with("en")), literal.value()))
        .collect()
}

impl Column {
    pub fn header(&self, language: Language) -> &'static str {
        self.headers.split('|').nth(usize::from(language == Language::English)).unwrap_or(self.field)
    }

    /// The values of a concept that this column shows.
    pub fn values<'a>(&self, graph: &'a Graph, node: NamedNodeRef<'_>) -> Vec<TermRef<'a>> {
        let literals = literals(graph, node, self.property).into_iter();
        match self.holds {
            Holds::Wording => literals.take(1).map(Into::into).collect(),
            Holds::English => literals
                .skip(1)
                .filter(|text| text.language().is_some_and(|tag| tag.starts_with("en")))
                .map(Into::into)
                .collect(),
            Holds::Phrases | Holds::Plain | Holds::Flag => literals.map(Into::into).collect(),
            Holds::Concepts | Holds::Kind => graph.objects_for_subject_predicate(node, self.property).collect(),
        }
    }

    /// A concept's cell, with one value on each line.
    pub fn cell(&self, graph: &Graph, node: NamedNodeRef<'_>, language: Language) -> String {
        let shown = |value: TermRef<'_>| match value {
            TermRef::Literal(flag) if self.holds == Holds::Flag => {
                if flag.value() == "true" { language.pick("是", "yes") } else { "" }.to_owned()
            }
            TermRef::Literal(text) => text.value().to_owned(),
            // What is retired may share its code or label with what is not, so it goes by its id.
            TermRef::NamedNode(other) if is_current(graph, other) => {
                let names = [skos::NOTATION, skos::PREF_LABEL]
                    .into_iter()
                    .flat_map(|property| literals(graph, other, property));
                names.map(|name| name.value().to_owned()).next().unwrap_or_else(|| abbreviated(other))
            }
            other => abbreviated(other),
        };
        self.values(graph, node).into_iter().map(shown).join("\n")
    }
}

/// Neither retired nor merged.
pub(super) fn is_current(graph: &Graph, node: NamedNodeRef<'_>) -> bool {
    graph.object_for_subject_predicate(node, tb::REPLACED_BY).is_none()
        && literals(graph, node, owl::DEPRECATED).iter().all(|flag| flag.value() != "true")
}
