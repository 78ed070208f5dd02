//! Violation profiles, the monthly bulletin, and the records behind any of their figures.

use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use tailboard_ingest::WORD_MEDIA_TYPE;
use tailboard_safety::bulletin::{self, Bulletin, Section, Topic};
use tailboard_safety::explore::{GraphNode, NodeKind, Subgraph};
use tailboard_safety::profile::{
    self, BehaviourShare, Distribution, PeopleCount, Profile, ProfileFilter, ProfileRecords, Rate,
};
use tailboard_safety::{Reading, Result};

use super::charts::{TrendChart, interval, percent};
use super::picture::Picture;
use super::ui::{Reply, Ui, download, filled, link, or_problem, page, workbook};
use crate::{ApiError, Caller};

const LISTED: usize = 50;
/// The values of a distribution that the profile graph draws.
const DRAWN: usize = 2;

/// A filter as the forms send it.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Filter {
    bureau: String,
    unit: String,
    from: String,
    to: String,
    work: String,
    mentions: String,
    /// The bulletin's, as YYYY-MM.
    month: String,
}

impl Filter {
    fn read(&self) -> ProfileFilter {
        ProfileFilter {
            bureau: filled(&self.bureau),
            unit: filled(&self.unit),
            from: filled(&self.from),
            to: filled(&self.to),
            terms: filled(&self.work).into_iter().collect(),
            mentions: filled(&self.mentions).into_iter().collect(),
            ..ProfileFilter::default()
        }
    }
}

/// The page of the violations behind a figure, or of the inspections behind a rate.
fn behind(filter: &ProfileFilter, inspections: bool) -> String {
    link("/profile/records", Behind { filter: serde_json::json!(filter).to_string(), inspections, skip: 0 })
}

/// The page of the violations that a rate counts, which may be fewer than all.
fn behind_rate(filter: &ProfileFilter) -> String {
    behind(&ProfileFilter { rated: true, ..filter.clone() }, false)
}

fn export_link(filter: &ProfileFilter) -> String {
    link("/profile/export", [("filter", serde_json::json!(filter).to_string())])
}

/// The largest count of a distribution, which its bars are drawn against.
fn largest(distribution: &Distribution) -> usize {
    distribution.shares.iter().map(|share| share.count).max().unwrap_or(0)
}

fn commonest(ranking: &[BehaviourShare]) -> usize {
    ranking.iter().map(|found| found.behaviour.count).max().unwrap_or(0)
}

fn has_rates(distribution: &Distribution) -> bool {
    distribution.shares.iter().any(|share| share.rate.is_some())
}

/// Where a rate's low end, value and high end lie on an axis from 0 to 100%.
fn positions(rate: &Rate) -> (String, String, String) {
    (percent(rate.low), percent(rate.value), percent(rate.high))
}

fn share(part: &f64) -> String {
    percent(*part)
}

/// Each band with its habitual and its occasional violators; none where a count is hidden.
fn by_band<'a>(
    habitual: &'a [PeopleCount],
    occasional: &'a [PeopleCount],
) -> Vec<(&'a str, Option<usize>, Option<usize>)> {
    let people =
        |group: &[PeopleCount], value: &str| group.iter().find(|band| band.value == value).map(|band| band.people);
    let bands = habitual.iter().chain(occasional.iter().filter(|band| people(habitual, &band.value).is_none()));
    bands
        .map(|band| {
            (band.label.as_str(), people(habitual, &band.value).flatten(), people(occasional, &band.value).flatten())
        })
        .collect()
}

/// The names of the bureaus and of the units.
fn names(reading: &Reading) -> Result<[Vec<String>; 2]> {
    let known = profile::unit_names(reading)?;
    Ok([true, false].map(|is_bureau| {
        let names = known.iter().filter(|unit| unit.is_bureau == is_bureau).map(|unit| unit.name.clone());
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }))
}

/// The profile graph: the factors and their values lead into the profile, and what was found leads out of it.
fn picture(ui: &Ui, profile: &Profile) -> Picture {
    let scope = &profile.scope;
    let node = |id, label: &str, kind, caption| GraphNode {
        id,
        label: label.to_owned(),
        kind,
        caption,
        sample: false,
        disuse: None,
    };
    let counted = |count: usize| format!("{count} {}", ui.t("条违章", "violations"));
    let name =
        scope.filter.unit.as_deref().or(scope.filter.bureau.as_deref()).unwrap_or(ui.t("总体画像", "Overall profile"));
    let root = node(behind(&scope.filter, false), name, NodeKind::Record, counted(scope.violations));
    let mut graph = Subgraph { nodes: vec![root], ..Subgraph::default() };
    let sides = [(&profile.factors, NodeKind::Other), (&profile.findings, NodeKind::Fault)];
    for (distribution, kind) in sides.iter().flat_map(|(side, kind)| side.iter().map(move |it| (it, *kind))) {
        graph.partial |= distribution.shares.len() > DRAWN;
        let mut attach = |parent, child, label: &str| {
            graph.nodes.push(child);
            let child = graph.nodes.len() - 1;
            let (from, to) = if kind == NodeKind::Other { (child, parent) } else { (parent, child) };
            graph.link(from, to, label);
            child
        };
        let edge = match profile.contributions.factors.iter().find(|factor| factor.name == distribution.name) {
            Some(factor) => format!("{} {}", ui.t("贡献", "contrib."), percent(factor.corrected_share)),
            None => ui.t("包含", "includes").to_owned(),
        };
        let parent = attach(0, node(String::new(), &distribution.label, kind, String::new()), &edge);
        let mut shares: Vec<_> = distribution.shares.iter().collect();
        shares.sort_by_key(|share| std::cmp::Reverse(share.count));
        for share in shares.into_iter().take(DRAWN) {
            attach(
                parent,
                node(behind(&share.filter, false), &share.label, kind, counted(share.count)),
                &percent(share.share),
            );
        }
    }
    Picture::new(ui, &graph, &[], |node| filled(&node.id))
}

#[derive(Template)]
#[template(path = "console/profile.html")]
struct ProfilePage {
    ui: Ui,
    filter: Filter,
    names: [Vec<String>; 2],
    shown: Option<(Profile, Picture)>,
    problem: Option<String>,
}

pub(super) async fn show(caller: Caller, web::Query(filter): web::Query<Filter>) -> Reply {
    let (ui, wanted) = (Ui::new(&caller, "/profile"), filter.read());
    let (profile, problem) = or_problem(caller.read(move |reading| profile::profile(reading, &wanted)).await)?;
    let shown = profile.map(|profile| (picture(&ui, &profile), profile)).map(|(picture, profile)| (profile, picture));
    page(&ProfilePage { names: caller.read(names).await?, ui, filter, shown, problem })
}

#[derive(Template)]
#[template(path = "console/bulletin.html")]
struct BulletinPage {
    ui: Ui,
    filter: Filter,
    names: [Vec<String>; 2],
    bulletin: Option<Bulletin>,
    problem: Option<String>,
}

impl BulletinPage {
    /// The sections that the page gives in words. It draws the others.
    fn told<'a>(&self, bulletin: &'a Bulletin) -> Vec<&'a Section> {
        let drawn = [Topic::Overview, Topic::Trend];
        bulletin.sections.iter().filter(|section| !drawn.contains(&section.topic)).collect()
    }
}

impl Filter {
    fn bulletin(&self, reading: &Reading) -> Result<Bulletin> {
        bulletin::bulletin(reading, filled(&self.month).as_deref(), filled(&self.bureau).as_deref())
    }
}

pub(super) async fn bulletin(caller: Caller, web::Query(mut filter): web::Query<Filter>) -> Reply {
    let wanted = filter.clone();
    let (bulletin, problem) = or_problem(caller.read(move |reading| wanted.bulletin(reading)).await)?;
    bulletin.iter().for_each(|bulletin| filter.month.clone_from(&bulletin.month));
    page(&BulletinPage {
        ui: Ui::new(&caller, "/bulletin"),
        filter,
        names: caller.read(names).await?,
        bulletin,
        problem,
    })
}

pub(super) async fn bulletin_for_word(caller: Caller, web::Query(filter): web::Query<Filter>) -> Reply {
    download("bulletin.docx", WORD_MEDIA_TYPE, caller.read(move |reading| filter.bulletin(reading)?.to_docx()).await?)
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Behind {
    /// A figure's filter, as JSON.
    filter: String,
    inspections: bool,
    skip: usize,
}

impl Behind {
    fn filter(&self) -> Result<ProfileFilter, ApiError> {
        let json = filled(&self.filter).unwrap_or_else(|| "{}".into());
        serde_json::from_str(&json).map_err(|error| ApiError::invalid(format!("the filter cannot be read: {error}")))
    }
}

#[derive(Template)]
#[template(path = "console/records.html")]
struct RecordsPage {
    ui: Ui,
    found: ProfileRecords,
    skip: usize,
    next: Option<String>,
}

pub(super) async fn records(caller: Caller, web::Query(behind): web::Query<Behind>) -> Reply {
    let (filter, Behind { inspections, skip, .. }) = (behind.filter()?, behind.clone());
    let found = caller.read(move |reading| profile::records(reading, &filter, inspections, skip, LISTED)).await?;
    let end = skip.saturating_add(LISTED);
    let next = (end < found.total).then(|| link("/profile/records", Behind { skip: end, ..behind }));
    page(&RecordsPage { ui: Ui::new(&caller, "/profile"), found, skip, next })
}

pub(super) async fn export(caller: Caller, web::Query(behind): web::Query<Behind>) -> Reply {
    let filter = behind.filter()?;
    let sheets = caller.read(move |reading| Ok(profile::profile(reading, &filter)?.sheets(reading.language))).await?;
    workbook("profile.xlsx", &sheets)
}
