//! The voltage and the working mode that a task takes from the rest of its ticket.
//!
//! A borrowed voltage or outage could make a task milder than it is alone, so it borrows them only from a heading or from words about the same
//! plant. In 35kV线路巡视，母差保护更换 the protection's voltage stays unknown.

use tailboard_text::{Voltage, VoltageMention};

use super::marks::{Joint, is_a};
use super::names::Station;
use super::plant::{Plant, is_secondary};
use super::roles::Role;
use super::sharing::Ticket;
use super::{Task, Word};
use tailboard_ontology::ns::term;

/// A task, and how it hangs on those before it.
pub(super) struct Placed<'a> {
    /// Its piece.
    pub at: usize,
    pub task: Task<'a>,
    /// The earlier task that is on the same plant.
    pub same_plant_as: Option<usize>,
    /// The first task of those that are one piece of work with it, and so share an outage.
    group: usize,
    /// The first task on the same plant.
    root: usize,
}

fn is_low(voltage: &VoltageMention) -> bool {
    voltage.range.max.is_some_and(|max| max < Voltage::from_kilovolts(1.0))
}

fn has_voltage(task: &Task<'_>) -> bool {
    !task.voltages.iter().all(is_low)
}

fn shares(own: &[Word<'_>], theirs: &[Word<'_>]) -> bool {
    own.iter().any(|word| theirs.iter().any(|other| other.span == word.span))
}

impl<'m, 'a> Ticket<'m, 'a> {
    /// Gives the tasks, each with the position of its piece, their voltages, modes and remarks.
    pub(super) fn share_context(&self, tasks: Vec<(usize, Task<'a>)>) -> Vec<Placed<'a>> {
        let mut placed: Vec<Placed<'a>> = Vec::new();
        for (at, task) in tasks {
            let link = self.earlier_task_on_same_plant(at, &task, &placed);
            let group = link.filter(|&(_, is_one_work)| is_one_work).map_or(placed.len(), |(to, _)| placed[to].group);
            let root = link.map_or(placed.len(), |(to, _)| placed[to].root);
            placed.push(Placed { at, task, same_plant_as: link.map(|(to, _)| to), group, root });
        }
        for index in 0..placed.len() {
            self.inherit_voltage(index, &mut placed);
            self.inherit_mode(index, &mut placed);
        }
        let stated: Vec<bool> = placed.iter().map(|one| !self.pieces[one.at].task.modes.is_empty()).collect();
        let voltages: Vec<_> = placed.iter().map(|one| one.task.voltages.clone()).collect();
        for from in (0..self.pieces.len()).filter(|&from| self.roles[from] != Role::Work) {
            self.share_remark(from, &mut placed, &stated, &voltages);
        }
        placed
    }

    fn plant(&self, task: &Task<'a>) -> Plant<'m, 'a> {
        Plant::of(self.vocabulary, self.marked, task)
    }

    /// The earlier task on the same plant, and whether the two are one piece of work.
    fn earlier_task_on_same_plant(&self, at: usize, task: &Task<'a>, earlier: &[Placed<'a>]) -> Option<(usize, bool)> {
        let index = earlier.len().checked_sub(1)?;
        let (last, own, plant) = (&earlier[index].task, &self.pieces[at].task, self.plant(task));
        let is_last_ones = |word: &Word<'a>| shares(&[*word], &last.equipment) || shares(&[*word], &last.context);
        let implied = self.plant(own);
        let borrows_equipment = own.equipment.is_empty()
            && own.context.is_empty()
            && (implied.is_empty() || implied.is_part_of(&self.plant(last), false))
            && !task.equipment.is_empty()
            && task.equipment.iter().all(is_last_ones)
            && (last.sentence == task.sentence || shares(&task.acts, &last.acts));
        let lends_equipment =
            !last.equipment.is_empty() && last.equipment.iter().all(|word| own.span.contains(word.span));
        let is_listed = shares(&task.acts, &last.acts) && plant.is_listed_with(&self.plant(last));
        // 10kV带电拆火、接火 names no equipment for either.
        let is_next_act = plant.is_empty()
            && self.plant(last).is_empty()
            && self.pieces[at].opening == Joint::List
            && !self.pieces[at].has_other_object;
        if borrows_equipment || lends_equipment || is_listed || is_next_act {
            return Some((index, true));
        }
        let chain = std::iter::successors(Some(index), |&from| earlier[from].same_plant_as).take(16);
        let in_sentence = chain.take_while(|&from| earlier[from].task.sentence == task.sentence).find_map(|from| {
            let whole = self.plant(&earlier[from].task);
            plant.is_part_of(&whole, false).then(|| (from, plant.is_dead_with(&whole)))
        });
        // 2号主变保护 is the protection of the 2号主变 just before it, whatever parts them.
        let names_no_site = self.pieces[at].station.is_none() && own.voltages.is_empty();
        in_sentence.or_else(|| (names_no_site && plant.has_number_of(&self.plant(last))).then_some((index, false)))
    }

    /// The pieces that may speak for the one at `at`, nearest first: its sentence, then headings and the like.
    fn earlier(&self, at: usize) -> impl Iterator<Item = usize> {
        self.back(at, Joint::Colon).chain((0..at).rev().filter(|&from| self.speaks_for_all[from]))
    }

    /// The station that the task is in. The voltage of 35kV笙溪变 says nothing of 松风变.
    pub(super) fn station(&self, at: usize) -> Option<Station<'a>> {
        let later = self.ahead(at, Joint::Comma).filter(|&from| self.roles[from] == Role::Remark);
        let pieces = [at].into_iter().chain(self.earlier(at)).chain(later);
        let mut stations = pieces.filter_map(|from| self.pieces[from].station);
        let nearest = stations.next()?;
        let name = |station: &Station<'_>| self.marked.text.slice(station.name);
        let voltage = nearest
            .voltage
            .or_else(|| stations.filter(|other| name(other) == name(&nearest)).find_map(|other| other.voltage));
        Some(Station { voltage, ..nearest })
    }

    /// Whether the voltage of a heading or a remark before the task at `at` is the task's.
    fn gives_voltage_to(&self, from: usize, at: usize, plant: &Plant<'m, 'a>) -> bool {
        let (piece, named) = (&self.pieces[from], self.plant(&self.pieces[from].task));
        let is_not_work = |between: usize| self.roles[between] != Role::Work;
        // The next heading after some work takes the place of this one.
        let is_in_force =
            || (from..at).skip_while(|&between| is_not_work(between)).all(|between| !self.speaks_for_all[between]);
        if self.roles[from] == Role::Heading {
            let own = self.plant(&self.pieces[at].task);
            let is_elsewhere = named.names_a_line() && !own.is_part_of(&named, true) && !own.is_named_in(&named);
            return is_in_force() && plant.may_share_voltage(&named) && !is_elsewhere;
        }
        if !named.is_empty() {
            return plant.is_named_in(&named) || plant.is_part_of(&named, true);
        }
        let is_bare = piece.task.modes.is_empty() && piece.task.faults.is_empty() && !piece.has_step;
        let opens_its_sentence =
            piece.task.sentence == self.pieces[at].task.sentence && self.back(from, Joint::Colon).all(is_not_work);
        let leads = match piece.closing {
            // The first of 10kV、35kV线路巡视 is that task's alone.
            Joint::List => (piece.opening != Joint::Aside || opens_its_sentence) && (from..at).all(is_not_work),
            _ => opens_its_sentence || (0..from).all(is_not_work) && is_in_force(),
        };
        is_bare && leads || plant.is_empty() && opens_its_sentence
    }

    fn inherit_voltage(&self, index: usize, placed: &mut [Placed<'a>]) {
        let Placed { at, same_plant_as, group, .. } = placed[index];
        let plant = self.plant(&placed[index].task);
        let is_a_side = |voltage: &VoltageMention| self.marked.cues.side.is_match(self.marked.after(voltage.span));
        let is_its_own = |voltage: &VoltageMention| !(is_a_side(voltage) && plant.spans_voltages());
        placed[index].task.voltages.retain(is_its_own);
        let mut borrowed = Vec::new();
        if !has_voltage(&placed[index].task) {
            let stated = |from: &usize| self.roles[*from] != Role::Work && has_voltage(&self.pieces[*from].task);
            let heading = self.earlier(at).filter(stated).find(|&from| self.gives_voltage_to(from, at, &plant));
            // 母差保护更换（220kV）, but not from beyond other work.
            let other_work = placed[index..].iter().find(|next| next.group != group).map_or(usize::MAX, |next| next.at);
            let mut later = self.ahead(at, Joint::Comma).take_while(|&from| from < other_work).filter(stated);
            let is_bare = |from: &usize| {
                self.pieces[*from].task.modes.is_empty() && self.plant(&self.pieces[*from].task).is_empty()
            };
            let is_aside =
                |from: &usize| self.pieces[*from].opening == Joint::Aside || self.pieces[*from].closing != Joint::List;
            let aside = later.find(|from| is_bare(from) && is_aside(from));
            let of_same_plant = same_plant_as
                .map(|from| &placed[from].task)
                .filter(|earlier| has_voltage(earlier) || placed[index].task.voltages.is_empty());
            let sources = aside
                .map(|from| &self.pieces[from].task)
                .into_iter()
                .chain(of_same_plant)
                .chain(heading.map(|from| &self.pieces[from].task));
            borrowed.extend(
                sources
                    .map(|source| &source.voltages)
                    .find(|voltages| !voltages.is_empty())
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(is_its_own),
            );
        }
        let task = &mut placed[index].task;
        let is_stated = has_voltage(task);
        task.voltages.append(&mut borrowed);
        // The 220V of a protection's supply is not the voltage that its work is graded by.
        if task.equipment.iter().any(|word| is_secondary(self.vocabulary, word)) {
            task.voltages.retain(|voltage| !is_low(voltage));
        }
        // What a line or a list lends is the task's own voltage, which that of the station only bounds.
        let has_its_plants_voltage =
            same_plant_as.is_some_and(|from| placed[from].task.station.is_none()) && has_voltage(&placed[index].task);
        let of_its_plant = same_plant_as.and_then(|from| placed[from].task.station);
        placed[index].task.station = self
            .station(at)
            .map_or(of_its_plant, |station| station.voltage)
            .filter(|_| !is_stated && !has_its_plants_voltage);
    }

    fn inherit_mode(&self, index: usize, placed: &mut [Placed<'a>]) {
        let Placed { at, same_plant_as: Some(earlier), group, .. } = placed[index] else { return };
        if placed[index].task.modes.is_empty() && self.pieces[at].task.voltages.is_empty() {
            let holds = |mode: &Word<'a>| placed[earlier].group == group || !self.is_dead(mode);
            placed[index].task.modes = placed[earlier].task.modes.iter().copied().filter(holds).collect();
        }
    }

    fn is_dead(&self, mode: &Word<'a>) -> bool {
        is_a(self.vocabulary, mode.term, term::DE_ENERGISED)
    }

    /// Whether the remark that follows the task `last` is about the task `index` too. In brackets it is about one
    /// piece of work, after a comma about that clause and that plant, and as a sentence about the sentence before.
    fn is_about(&self, remark: usize, placed: &[Placed<'a>], last: usize, index: usize) -> bool {
        let (remark, last, other) = (&self.pieces[remark], &placed[last], &placed[index]);
        match remark.opening {
            _ if other.group == last.group => true,
            _ if other.task.sentence != last.task.sentence => false,
            _ if remark.task.sentence != last.task.sentence => true,
            Joint::Aside => false,
            _ => other.root == last.root || self.back(last.at, Joint::List).any(|before| before == other.at),
        }
    }

    /// Adds what a heading or a remark says to the tasks that it reaches. `stated` tells which state their own mode.
    fn share_remark(&self, from: usize, placed: &mut [Placed<'a>], stated: &[bool], voltages: &[Vec<VoltageMention>]) {
        let ranges = |voltages: &[VoltageMention]| voltages.iter().map(|voltage| voltage.range).collect::<Vec<_>>();
        let (piece, is_heading) = (&self.pieces[from], self.roles[from] == Role::Heading);
        let (remark, named) = (&piece.task, self.plant(&piece.task));
        let next = placed.partition_point(|one| one.at < from);
        let in_sentence = |index: &usize| placed.get(*index).is_some_and(|one| one.task.sentence == remark.sentence);
        let anchor = next.checked_sub(1).into_iter().chain([next]).find(in_sentence);
        // What follows some work is about that work, unless it says otherwise.
        let follows = next.checked_sub(1).filter(|last| !is_heading && anchor.is_none_or(|anchor| anchor == *last));
        let follows = follows.filter(|_| {
            !self.marked.cues.every_task.is_match(self.marked.text.slice(if anchor.is_some() {
                remark.span
            } else {
                remark.sentence
            }))
        });
        let about: Vec<bool> = (0..placed.len())
            .map(|index| follows.is_none_or(|last| self.is_about(from, placed, last, index)))
            .collect();
        let listed: Vec<usize> = self.back(from, Joint::List).collect();
        for (index, Placed { at, task, .. }) in placed.iter_mut().enumerate() {
            let is_its_subject = about[index];
            let reaches = match anchor {
                _ if is_heading => self.heading(*at).is_some_and(|heading| heading.span == remark.span),
                None => true,
                Some(_) if piece.opening == Joint::Aside && !listed.is_empty() => {
                    listed.contains(at) || follows.is_some() && is_its_subject
                }
                Some(_) => task.sentence == remark.sentence,
            };
            if !reaches {
                continue;
            }
            if !remark.modes.is_empty() {
                let same_voltage = match (remark.voltages.is_empty(), anchor) {
                    (false, _) => ranges(&remark.voltages) == ranges(&voltages[index]),
                    (true, Some(anchor)) => {
                        is_heading
                            || voltages[anchor].is_empty()
                            || ranges(&voltages[anchor]) == ranges(&voltages[index])
                    }
                    (true, None) => true,
                };
                let plant = self.plant(task);
                let is_its_plant = plant.is_subject_of(&named);
                let is_its_outage = same_voltage && is_its_plant && (is_its_subject || plant.is_named_in(&named));
                let holds = |mode: &&Word<'a>| !self.is_dead(mode) || is_its_outage && !stated[index];
                // 母线带电 beside work on a disconnector tells of a live neighbour, not of live work.
                let as_neighbour = |mode: &Word<'a>| match self.vocabulary.get(term::NEAR_LIVE.as_str()) {
                    Some(term) if !is_its_plant && mode.term.iri == term::LIVE.as_str() => Word { term, ..*mode },
                    _ => *mode,
                };
                task.modes.extend(remark.modes.iter().filter(holds).map(as_neighbour));
            }
            // Plant left live nearby sets the voltage of the hazard, and 110kV、220kV母差保护 has both.
            let is_listed = remark.modes.is_empty()
                && (self.back(*at, Joint::List).any(|before| before == from) || listed.contains(at));
            if !task.voltages.is_empty() && (is_listed || remark.modes.iter().any(|mode| !self.is_dead(mode))) {
                task.voltages.extend(remark.voltages.iter().filter(|voltage| !is_low(voltage)));
                task.voltages.dedup();
            }
            task.remarks.push(remark.span);
            task.places.extend(&remark.places);
            task.incidental.extend(remark.incidental.iter().chain(&remark.acts));
            task.measures.extend(remark.measures.iter().filter(|_| is_its_subject));
            task.excluded.extend(&remark.excluded);
            task.denied.extend(&remark.denied);
        }
    }
}
