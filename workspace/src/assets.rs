use std::collections::BTreeMap;

/// The files that the binary embeds and hands down, by their path in the repository: `data/…` and `queries/…`.
#[derive(Clone, Debug, Default)]
pub struct Assets(BTreeMap<String, &'static str>);

impl Assets {
    pub fn get(&self, path: &str) -> Option<&'static str> {
        self.0.get(path).copied()
    }

    /// The files below `folder`, each with its path from there.
    pub fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'static str)> {
        self.0.iter().filter_map(move |(path, text)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, *text)))
    }
}

impl FromIterator<(String, &'static str)> for Assets {
    fn from_iter<I: IntoIterator<Item = (String, &'static str)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, text)| (path.replace('\\', "/"), text)).collect())
    }
}
