//! The optional line before the code that makes one file a whole project: `# tenliner: spectrum48 pur-80`.

use std::fmt;
use std::str::FromStr;

use super::{Diagnostic, Edit, Model, Span};

/// A category of the BASIC 10 Liner Contest, or a size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Pur80,
    Pur120,
    Extreme256,
    Schau,
    Plus,
    Wild,
    /// A maximum size in bytes.
    Bytes(usize),
}

impl Category {
    pub const CONTEST_CATEGORIES: [Category; 6] =
        [Category::Pur80, Category::Pur120, Category::Extreme256, Category::Schau, Category::Plus, Category::Wild];

    /// The maximum number of characters in a line.
    pub fn max_line_length(self) -> Option<usize> {
        match self {
            Category::Pur80 => Some(80),
            Category::Pur120 => Some(120),
            Category::Extreme256 | Category::Schau | Category::Plus => Some(256),
            Category::Wild | Category::Bytes(_) => None,
        }
    }

    pub fn max_line_count(self) -> Option<usize> {
        self.max_line_length().map(|_| 10)
    }

    pub fn byte_limit(self) -> Option<usize> {
        if let Category::Bytes(limit) = self { Some(limit) } else { None }
    }

    /// The name in the contest's notation, such as `PUR-80`.
    pub fn title(self) -> String {
        self.byte_limit().map_or_else(|| self.to_string().to_uppercase(), |limit| format!("{limit} bytes"))
    }
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Category::Pur80 => "pur-80",
            Category::Pur120 => "pur-120",
            Category::Extreme256 => "extreme-256",
            Category::Schau => "schau",
            Category::Plus => "plus",
            Category::Wild => "wild",
            Category::Bytes(limit) => return write!(out, "{limit}"),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a category: choose pur-80, pur-120, extreme-256, schau, plus, wild or a number of bytes")]
pub struct ParseCategoryError(String);

impl FromStr for Category {
    type Err = ParseCategoryError;

    fn from_str(name: &str) -> Result<Self, ParseCategoryError> {
        // The organiser spells EXTREME-256 without the last E.
        let normalize =
            |name: &str| name.to_ascii_lowercase().replace(['-', '_', ' '], "").replace("extreme", "extrem");
        let named = Category::CONTEST_CATEGORIES
            .into_iter()
            .find(|category| normalize(&category.to_string()) == normalize(name));
        named
            .or_else(|| name.parse().ok().filter(|&limit| limit > 0).map(Category::Bytes))
            .ok_or_else(|| ParseCategoryError(name.to_owned()))
    }
}

/// How the length of a line is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CountingMethod {
    Tokens,
    Letters,
    Abbreviated,
    Listed,
}

impl CountingMethod {
    pub const ALL: [CountingMethod; 4] =
        [CountingMethod::Tokens, CountingMethod::Letters, CountingMethod::Abbreviated, CountingMethod::Listed];

    pub fn name(self) -> &'static str {
        match self {
            CountingMethod::Tokens => "tokens",
            CountingMethod::Letters => "letters",
            CountingMethod::Abbreviated => "abbreviated",
            CountingMethod::Listed => "listed",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            CountingMethod::Tokens => "the line number, one space, and one for each keyword or other character",
            CountingMethod::Letters => {
                "the line number, and one for each keyword or other character; <>, <= and >= are two"
            }
            CountingMethod::Abbreviated => {
                "the keys that type the line, with every keyword at its shortest abbreviation"
            }
            CountingMethod::Listed => "the characters that LIST prints",
        }
    }
}

impl fmt::Display for CountingMethod {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a counting method: choose tokens, letters, abbreviated or listed")]
pub struct ParseCountingMethodError(String);

impl FromStr for CountingMethod {
    type Err = ParseCountingMethodError;

    fn from_str(name: &str) -> Result<Self, ParseCountingMethodError> {
        let found = CountingMethod::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| ParseCountingMethodError(name.to_owned()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub model: Option<Model>,
    pub category: Option<Category>,
    pub method: Option<CountingMethod>,
    /// The BASIC is a structured source, which is compiled.
    pub is_structured: bool,
    /// A structured source is built without the optimiser.
    pub is_unoptimized: bool,
    /// Machine code is compressed in images and for the byte limit.
    pub is_packed: bool,
    /// Further files for the image, relative to the source.
    pub files: Vec<String>,
    /// The settings line itself, without its line ending.
    pub span: Option<Span>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Settings {
    /// Reads the first settings line among the comments at the start of `text`.
    pub fn parse(text: &str) -> Settings {
        let Some((start, line, mut rest)) = find_settings_line(text) else { return Settings::default() };
        let end = start + line.len();
        let mut settings = Settings { span: Some(start..end), ..Settings::default() };
        let is_separator = |c: char| c.is_whitespace() || c == ',';
        loop {
            rest = rest.trim_start_matches(is_separator);
            let at = end - rest.len();
            if let Some((file, after)) = rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
                settings.files.push(file.to_owned());
                rest = after;
            } else if rest.is_empty() {
                return settings;
            } else {
                let (word, after) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
                settings.apply_word(word, at..at + word.len());
                rest = after;
            }
        }
    }

    fn apply_word(&mut self, word: &str, span: Span) {
        if let Ok(model) = word.parse() {
            self.model = Some(model);
        } else if let Ok(category) = word.parse() {
            self.category = Some(category);
        } else if let Ok(method) = word.parse() {
            self.method = Some(method);
        } else if word.eq_ignore_ascii_case("structured") {
            self.is_structured = true;
        } else if ["unoptimised", "unoptimized"].iter().any(|name| word.eq_ignore_ascii_case(name)) {
            self.is_unoptimized = true;
        } else if word.eq_ignore_ascii_case("packed") {
            self.is_packed = true;
        } else if word.contains('.') {
            self.files.push(word.to_owned());
        } else {
            let models = Model::ALL.map(Model::name).join(", ");
            let message = format!(
                "`{word}` is not a machine ({models}), a category (pur-80, pur-120, extreme-256, \
                 schau, plus, wild, a number of bytes), a counting method, `structured`, `unoptimised`, `packed` or a file name"
            );
            self.diagnostics.push(Diagnostic::error("settings", span, message));
        }
    }

    /// Formats the settings line after `comment_prefix`, which is `#` in BASIC and `//` in assembly.
    pub fn format_line(&self, comment_prefix: &str) -> String {
        let named = [
            self.model.map(|model| model.to_string()),
            self.category.map(|category| category.to_string()),
            self.method.map(|method| method.to_string()),
            self.is_structured.then(|| "structured".to_owned()),
            self.is_unoptimized.then(|| "unoptimised".to_owned()),
            self.is_packed.then(|| "packed".to_owned()),
        ];
        let is_bare = |file: &str| file.contains('.') && !file.contains([' ', ',']);
        let files = self.files.iter().map(|file| if is_bare(file) { file.clone() } else { format!("\"{file}\"") });
        named
            .into_iter()
            .flatten()
            .chain(files)
            .fold(format!("{comment_prefix} tenliner:"), |line, word| line + " " + &word)
    }

    /// Returns the edit that replaces or inserts the settings line in the parsed source.
    pub fn to_edit(&self, comment_prefix: &str) -> Edit {
        match &self.span {
            Some(span) => Edit { span: span.clone(), text: self.format_line(comment_prefix) },
            None => Edit { span: 0..0, text: self.format_line(comment_prefix) + "\n" },
        }
    }
}

/// Returns the offset of the settings line, its text, and the words after its colon.
fn find_settings_line(text: &str) -> Option<(usize, &str, &str)> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        let line = rest.split(['\n', '\r']).next()?;
        let comment = ["#", "//", ";", "!-"].iter().find_map(|comment_prefix| line.strip_prefix(comment_prefix))?;
        if let Some((name, words)) = comment.split_once(':')
            && name.trim().eq_ignore_ascii_case("tenliner")
        {
            return Some((text.len() - rest.len(), line, words));
        }
        rest = &rest[line.len()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_line_round_trips() {
        let settings = Settings::parse("\n# Tenliner: C64 PUR80, listed font.bin \"my tune\"\n10 end");
        assert_eq!(settings.format_line("#"), "# tenliner: c64 pur-80 listed font.bin \"my tune\"");
        assert_eq!(Settings::parse("// tenliner: c64 256").category, Some(Category::Bytes(256)));
    }

    #[test]
    fn unknown_word_is_reported_with_its_span() {
        assert_eq!(Settings::parse("# tenliner: zx81").diagnostics[0].span, 12..16);
    }

    #[test]
    fn reads_the_line_below_comments_but_not_below_code() {
        assert_eq!(Settings::parse("# a title\r\n\r\n# tenliner: c64").model, Some(Model::C64));
        assert_eq!(Settings::parse("10 end\n# tenliner: c64"), Settings::default());
    }
}
