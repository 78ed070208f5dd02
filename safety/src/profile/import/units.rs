use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::Triple;
use rustc_hash::FxHashMap;
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::ns::{skos, tb};
use tailboard_text::{fold, message};

use super::{Reader, node};
use crate::profile::units::{ListedUnit, Units, listed};
use crate::{Reading, Result};
use tailboard_import::gate::ALIAS_SEPARATORS;
use tailboard_import::{Headers, is_placeholder};
use tailboard_ontology::Ontology;

pub(super) struct UnitList {
    stored: BTreeMap<String, ListedUnit>,
    /// From each folded spelling in the files to its unit.
    spellings: FxHashMap<String, String>,
}

impl Reader for UnitList {
    type Key = String;
    type Entry = ListedUnit;
    const WHAT: &'static str = "units";

    fn new(reading: &Reading) -> Result<Self> {
        Ok(Self { stored: listed(reading), spellings: FxHashMap::default() })
    }

    fn fields(ontology: &Ontology) -> Vec<Field> {
        let headers = Headers::of(ontology, "unit");
        vec![headers.field("unit").required(), headers.field("alias").one_of(), headers.field("parent").one_of()]
    }

    fn read(&mut self, table: &Table, row: &Row, entries: &mut BTreeMap<String, ListedUnit>) -> Result<(), String> {
        let is_name = |name: &&str| !is_placeholder(name) && *name != "无";
        let name = Some(table.get(row, "unit"))
            .filter(is_name)
            .ok_or_else(|| message!("单位名称为空", "the unit has no name"))?;
        let name = self
            .spellings
            .get(&fold(name))
            .filter(|held| fold(held) == fold(name))
            .map_or(name, String::as_str)
            .to_owned();
        let aliases = table.get(row, "alias").split(ALIAS_SEPARATORS).map(str::trim).filter(is_name).collect_vec();
        let spellings = aliases.iter().copied().chain([name.as_str()]);
        if let Some((spelling, other)) = spellings
            .clone()
            .find_map(|spelling| Some((spelling, self.spellings.get(&fold(spelling)).filter(|held| **held != name)?)))
        {
            return Err(message!("“{spelling}”已经指 {other}", "“{spelling}” already stands for {other}"));
        }
        // A unit may take a row for each alias.
        let mut unit = entries.get(&name).cloned().unwrap_or_default();
        if let Some(parent) = Some(table.get(row, "parent")).filter(is_name) {
            if unit.parent.as_ref().is_some_and(|earlier| fold(earlier) != fold(parent)) {
                return Err(message!(
                    "前面某行已把 {name} 归在另一个单位之下",
                    "an earlier row puts {name} under another unit"
                ));
            }
            let name_of =
                |spelling: &str| self.spellings.get(&fold(spelling)).cloned().unwrap_or_else(|| spelling.to_owned());
            let above = |below: &String| entries.get(below).or(self.stored.get(below))?.parent.as_deref().map(name_of);
            let mut chain =
                std::iter::successors(Some(name_of(parent)), above).take(entries.len() + self.stored.len() + 1);
            if chain.contains(&name) {
                return Err(message!("{name} 会成为自己的上级", "{name} would be above itself"));
            }
            unit.parent = Some(parent.to_owned());
        }
        self.spellings.extend(spellings.map(|spelling| (fold(spelling), name.clone())));
        unit.aliases.extend(aliases.into_iter().map(str::to_owned));
        entries.insert(name, unit);
        Ok(())
    }

    fn stored(&self, name: &String) -> Option<ListedUnit> {
        self.stored.get(name).cloned()
    }

    fn change(name: &String, old: &ListedUnit, new: &ListedUnit) -> (String, String) {
        let [old, new] = [old, new].map(|unit| {
            format!("[{}] under {}", unit.aliases.iter().join(", "), unit.parent.as_deref().unwrap_or("none"))
        });
        (name.clone(), format!("{old} → {new}"))
    }

    fn triples(name: &String, unit: &ListedUnit) -> Vec<Triple> {
        let values = unit
            .aliases
            .iter()
            .map(|alias| (skos::ALT_LABEL, alias))
            .chain(unit.parent.iter().map(|parent| (tb::PARENT_UNIT, parent)));
        let values =
            values.chain([(tb::UNIT_NAME, name)]).map(|(property, text)| (property.into(), text.as_str().into()));
        node(tb::UNIT_CLASS, "unit", values.collect())
    }

    fn warnings(&self, entries: &BTreeMap<String, ListedUnit>) -> Vec<String> {
        let listed = self.stored.clone().into_iter().chain(entries.clone()).collect();
        let units = Units::new(&listed, &[], &[]);
        let spellings = entries
            .iter()
            .flat_map(|(name, unit)| unit.aliases.iter().chain([name]).map(move |spelling| (spelling, name)));
        let taken = spellings.filter(|(spelling, name)| units.name(spelling) != *name);
        taken
            .map(|(spelling, _)| {
                message!(
                    "按此前的导入，“{spelling}”指 {}。请重新导入那个单位，去掉这个别名",
                    "“{spelling}” stands for {} by an earlier import; list that unit again without it",
                    units.name(spelling)
                )
            })
            .collect()
    }
}
