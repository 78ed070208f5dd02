//! The parts of an accident report.

/// A part of an accident report.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Section {
    /// Before any heading, or under an unknown one.
    #[default]
    Other,
    Title,
    /// Profiles of the firms and the project, or a short case's summary.
    Overview,
    Course,
    Rescue,
    /// Casualties and cost.
    Losses,
    /// What the survey of the scene and the tests found.
    Investigation,
    Causes,
    DirectCauses,
    IndirectCauses,
    ManagementCauses,
    /// The accident's type and grade, and whether anyone is to blame.
    Nature,
    Responsibility,
    Lessons,
    Measures,
    Regulations,
}

/// Each section's name in the phrasebook, in the graph and in answers.
pub(super) const NAMES: [(&str, Section); 16] = [
    ("other", Section::Other),
    ("title", Section::Title),
    ("overview", Section::Overview),
    ("course", Section::Course),
    ("rescue", Section::Rescue),
    ("losses", Section::Losses),
    ("investigation", Section::Investigation),
    ("causes", Section::Causes),
    ("direct-causes", Section::DirectCauses),
    ("indirect-causes", Section::IndirectCauses),
    ("management-causes", Section::ManagementCauses),
    ("nature", Section::Nature),
    ("responsibility", Section::Responsibility),
    ("lessons", Section::Lessons),
    ("measures", Section::Measures),
    ("regulations", Section::Regulations),
];

impl Section {
    /// Whether it may be evidence of what happened. A title is a heading, and measures say what should happen.
    pub fn tells_facts(self) -> bool {
        !matches!(self, Self::Title | Self::Measures | Self::Regulations)
    }

    /// Whether the report gives its own account of the causes here.
    pub fn gives_causes(self) -> bool {
        matches!(self, Self::Causes | Self::DirectCauses | Self::IndirectCauses | Self::ManagementCauses)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, section)| *section == self).map_or("other", |(name, _)| name)
    }
}
