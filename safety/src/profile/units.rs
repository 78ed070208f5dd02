//! The names of bureaus and contractors: their aliases, and which county belongs to which city.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_ontology::ns::{skos, tb};
use tailboard_text::{fold, message};

use super::UnitName;
use super::import::imported;
use crate::{Error, Reading, Result};

/// How many names an error message lists.
const LISTED: usize = 12;

/// One row of a list of units.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ListedUnit {
    pub aliases: BTreeSet<String>,
    pub parent: Option<String>,
}

/// The units of every list in force. Of two rows for one unit, the later import's stands.
pub(super) fn listed(reading: &Reading) -> BTreeMap<String, ListedUnit> {
    let unit = |(_, node)| {
        let aliases = reading.objects(node, skos::ALT_LABEL).into_iter().map(|alias| reading.text(alias).to_owned());
        let parent = reading.value(node, tb::PARENT_UNIT).map(str::to_owned);
        Some((reading.value(node, tb::UNIT_NAME)?.to_owned(), ListedUnit { aliases: aliases.collect(), parent }))
    };
    imported(reading, tb::UNIT_NAME).into_iter().filter_map(unit).collect()
}

/// Every name that a list, a record or a total gives.
#[derive(Debug, Default)]
pub(crate) struct Units {
    /// From each folded spelling to the name that it stands for.
    names: FxHashMap<String, String>,
    parents: FxHashMap<String, String>,
    /// The names that records give as their bureau, and as their unit.
    pub bureaus: BTreeSet<String>,
    pub crews: BTreeSet<String>,
    /// The unit above all bureaus, which is none itself.
    company: Option<String>,
}

impl Units {
    /// Of spellings that differ only in case, width or blanks, a list's stands, and then the first given.
    pub(super) fn new(list: &BTreeMap<String, ListedUnit>, bureaus: &[&str], crews: &[&str]) -> Self {
        let mut units = Self::default();
        let aliases = list.iter().flat_map(|(name, unit)| unit.aliases.iter().map(move |alias| (alias, name)));
        // An alias comes first, so that a later list can merge one listed unit into another.
        for (spelling, name) in aliases.chain(list.keys().map(|name| (name, name))) {
            units.names.entry(fold(spelling)).or_insert_with(|| name.clone());
        }
        for (name, parent) in list.iter().filter_map(|(name, unit)| Some((name, unit.parent.as_ref()?))) {
            let (name, parent) = (units.learn(name), units.learn(parent));
            if !units.is_within(&parent, &name) {
                units.parents.insert(name, parent);
            }
        }
        units.bureaus = bureaus.iter().map(|name| units.learn(name)).collect();
        units.crews = crews.iter().map(|name| units.learn(name)).collect();
        let roots = units.parents.values().filter(|parent| !units.parents.contains_key(*parent)).unique().collect_vec();
        let is_company = |root: &&&String| {
            let has_three_levels = units.bureaus.iter().any(|name| units.upwards(name).nth(2) == Some(root));
            has_three_levels
                || !units.bureaus.contains(**root) && units.bureaus.iter().all(|name| units.is_within(name, root))
        };
        units.company = roots.iter().filter(is_company).exactly_one().ok().map(|root| (*root).clone());
        units
    }

    /// The name that a spelling stands for, which is itself if it is new.
    pub fn learn(&mut self, spelling: &str) -> String {
        self.names.entry(fold(spelling)).or_insert_with(|| spelling.to_owned()).clone()
    }

    pub fn name<'a>(&'a self, spelling: &'a str) -> &'a str {
        self.names.get(&fold(spelling)).map_or(spelling, String::as_str)
    }

    /// The unit itself, then those above it.
    pub fn upwards<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |name| self.parents.get(*name).map(String::as_str))
    }

    pub fn is_within(&self, name: &str, above: &str) -> bool {
        self.upwards(name).contains(above)
    }

    /// The unit below which bureaus are grouped. Its own records are a group apart.
    pub fn top<'a>(&'a self, under: Option<&'a str>) -> Option<&'a str> {
        under.or(self.company.as_deref())
    }

    /// The bureau that a unit counts towards: the highest one below `under`, or else below the company.
    pub fn group<'a>(&'a self, name: &'a str, under: Option<&str>) -> &'a str {
        let top = self.top(under);
        self.upwards(name).take_while(|above| Some(*above) != top).last().unwrap_or(name)
    }

    /// Whether records give it only as the crew's unit.
    pub fn is_contractor(&self, name: &str) -> bool {
        self.crews.contains(name) && !self.bureaus.iter().any(|bureau| self.is_within(bureau, name))
    }

    /// Whether it is a bureau, lies above or below one, or is named after one as 松风供电局配电班 is.
    pub fn is_of_the_utility(&self, name: &str) -> bool {
        let is_kin = |bureau: &String| self.is_within(bureau, name) || self.is_within(name, bureau);
        self.bureaus.iter().any(|bureau| is_kin(bureau) || name.starts_with(bureau))
    }

    /// Whether any bureau of the records is counted towards another.
    pub fn has_counties(&self) -> bool {
        self.bureaus.iter().any(|name| self.group(name, None) != name)
    }

    /// The ways to write a name, folded.
    pub fn spellings(&self, name: &str) -> Vec<String> {
        self.names.iter().filter(|(_, known)| *known == name).map(|(spelling, _)| spelling.clone()).collect()
    }

    pub fn names(&self) -> Vec<UnitName> {
        let named = |(spelling, name): (&String, &String)| UnitName {
            spelling: if fold(name) == *spelling { name } else { spelling }.clone(),
            name: name.clone(),
            is_bureau: self.bureaus.iter().any(|bureau| self.is_within(bureau, name)),
        };
        self.names.iter().sorted().map(named).collect()
    }

    /// The unit that a user means: by name, by alias, or by a part of only one name. `what` is for the message.
    pub fn find(&self, what: &str, given: &str) -> Result<String> {
        let folded = fold(given);
        if let Some(name) = self.names.get(&folded) {
            return Ok(name.clone());
        }
        let alike = self.names.iter().filter(|(spelling, _)| !folded.is_empty() && spelling.contains(&folded));
        let alike = alike.map(|(_, name)| name).sorted().dedup().collect_vec();
        let known = if what == "bureau" { &self.bureaus } else { &self.crews };
        match alike[..] {
            [only] => Ok(only.clone()),
            [] if known.is_empty() => Err(Error::NotFound(message!(
                "没有单位“{given}”，记录中还没有这类单位",
                "there is no {what} “{given}”; no record names any"
            ))),
            [] => Err(Error::NotFound(message!(
                "没有单位“{given}”。记录中的单位：{}",
                "there is no {what} “{given}”; the records name {}",
                some_of(known)
            ))),
            _ => {
                Err(Error::Invalid(message!("“{given}”可能指：{}", "the {what} “{given}” could be {}", some_of(alike))))
            }
        }
    }
}

pub(super) fn some_of(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut names = names.into_iter();
    let listed = names.by_ref().take(LISTED).join(", ");
    if names.next().is_some() { listed + ", …" } else { listed }
}
