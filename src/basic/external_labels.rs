//! The labels of the machine code that is linked with a listing.

use rustc_hash::FxHashMap;

/// The addresses that `@name` stands for where the listing has no label of that name. Letter case is ignored.
#[derive(Clone, Debug, Default)]
pub struct ExternalLabels(FxHashMap<String, u16>);

impl ExternalLabels {
    /// A symbol such as `player.move` is known as `move`, unless an unqualified symbol has that name. A name that
    /// remains ambiguous is left out.
    pub fn new<'a>(symbols: impl Iterator<Item = (&'a str, u16)>) -> ExternalLabels {
        let mut candidates: FxHashMap<String, Vec<(bool, u16)>> = FxHashMap::default();
        for (qualified_name, address) in symbols {
            let name = qualified_name.rsplit('.').next().unwrap_or(qualified_name);
            candidates.entry(name.to_ascii_lowercase()).or_default().push((name != qualified_name, address));
        }
        let select = |(name, definitions): (String, Vec<(bool, u16)>)| {
            let &(is_qualified, address) = definitions.iter().min()?;
            definitions.iter().all(|&other| other.0 != is_qualified || other.1 == address).then_some((name, address))
        };
        ExternalLabels(candidates.into_iter().filter_map(select).collect())
    }

    pub fn find_address(&self, name: &str) -> Option<u16> {
        self.0.get(&name.to_ascii_lowercase()).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u16)> {
        self.0.iter().map(|(name, &address)| (name.as_str(), address))
    }
}
