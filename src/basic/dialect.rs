//! The interface between the shared BASIC tools and one interpreter. `platform` implements it.

use std::borrow::Cow;

use super::analysis::Semantics;
use super::keyword::KeywordTable;
use super::layout::InterpreterMemoryMap;
use super::parser::BasicParser;
use super::properties::{Grammar, ProgramFormat, SourceConventions};
use super::source::SourceChar;
use super::tokenizer::{ListedWord, SourceStyle, TokenizerOutput};
use super::{ByteRange, Expr, Keyword, Listing, StatementKind, Token, TokenizedProgram};
use crate::common::Model;

/// The syntax, character set, number format and semantics of one BASIC.
pub trait Dialect: Sync {
    fn name(&self) -> &'static str;
    fn keyword_table(&self) -> &'static KeywordTable;
    fn grammar(&self) -> &'static Grammar;
    fn conventions(&self) -> &'static SourceConventions;
    fn program_format(&self) -> &'static ProgramFormat;
    fn semantics(&self) -> &'static Semantics;
    fn memory_map(&self) -> &'static InterpreterMemoryMap;

    /// Whether the character set contains the non-ASCII `character`.
    fn has_character(&self, character: char) -> bool;
    /// Whether `CHR$(code)` can be typed as a string literal.
    fn has_literal_form(&self, code: u8) -> bool;
    /// Returns the offsets of the `bytes` of a string or remark that the ROM's editor cannot enter.
    fn find_untypeable(&self, bytes: &[u8]) -> Vec<usize>;
    /// Formats the content of a string literal, without the enclosing quotes.
    fn escape_string_in_style(&self, bytes: &[u8], style: &SourceStyle) -> String;
    /// Formats `byte` as an escape that is tokenised to `byte` in every context.
    fn escape_byte(&self, byte: u8) -> String;

    /// Decodes the value of a numeric variable.
    fn decode_number(&self, bytes: [u8; 5]) -> f64;
    /// Returns the value that the ROM's editor stores after `digits`, if the dialect has binary literals.
    fn evaluate_digits(&self, _digits: &[u8]) -> Option<f64> {
        None
    }

    /// Detects the style of a file from all of its `lines`.
    fn detect_style(&self, lines: &mut dyn Iterator<Item = &[SourceChar]>) -> SourceStyle;
    /// Whether `text` looks like the start of a statement, as opposed to a title or a wrapped row.
    fn begins_statement(&self, text: &str) -> bool;
    /// Tokenises `line`, which excludes the line number.
    fn tokenize(&self, line: &[SourceChar], style: &SourceStyle, output: &mut TokenizerOutput);
    /// Converts the `body` of a line to text. The result does not always tokenise back to `body`.
    fn detokenize_words(&self, body: &[u8], style: &SourceStyle) -> Vec<ListedWord>;
    /// Returns the shortest text that the ROM's editor tokenises as `keyword`.
    fn abbreviate(&self, keyword: &Keyword) -> String {
        keyword.name.to_owned()
    }
    /// Whether the interpreter has `keyword`, which a structured source therefore cannot use freely as a name.
    fn is_reserved(&self, _keyword: &Keyword) -> bool {
        true
    }
    /// The keywords that the tokeniser also matches inside identifiers.
    fn embedded_keywords(&self) -> &'static [Keyword] {
        &[]
    }

    /// Encodes the header of a line at `address`. `length` includes the header and the terminator.
    fn encode_line_header(&self, number: u16, address: usize, length: usize) -> [u8; 4];
    /// Returns the number and the total length of the line at the start of `bytes`, or `None` if there is none.
    fn parse_line_header(&self, bytes: &[u8]) -> Option<(u16, usize)>;
    /// Splits `bytes[body]` into tokens.
    fn scan(&self, bytes: &[u8], body: ByteRange) -> Vec<Token>;
    fn parse_statement(&self, parser: &mut BasicParser) -> StatementKind;
    /// Parses the arguments of `function`, whose keyword `parser` has consumed.
    fn parse_builtin_arguments(&self, parser: &mut BasicParser, function: &'static Keyword) -> Vec<Expr>;

    /// Encodes the variable that a `Var` row of a BASin header defines.
    fn parse_saved_variable(&self, _definition: &str) -> Option<Vec<u8>> {
        None
    }
    /// Returns the keys of the variables in [`TokenizedProgram::variables`].
    fn list_saved_variables(&self, _variables: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Whether the dialect of another model accepts every program that this one accepts.
    fn is_subset(&self) -> bool {
        false
    }
    /// Returns an error that names the language of `text`, if that is a relative of this dialect that is not supported.
    fn identify_other_basic(&self, _text: &str) -> Option<crate::common::Diagnostic> {
        None
    }
    /// Returns the smallest model of this dialect's family that runs `program`.
    fn select_model(&self, program: &TokenizedProgram) -> Model;
    /// Counts the features of `listing`, parsed from `text`, that are typical of this dialect.
    fn score_hints(&self, listing: &Listing, text: &str) -> usize;

    /// All keywords, in token order.
    fn keywords(&self) -> &'static [Keyword] {
        &self.keyword_table().all
    }

    /// Finds a keyword by `name`, ignoring letter case and spaces.
    fn find_keyword(&self, name: &str) -> Option<&'static Keyword> {
        fn normalize(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|&byte| byte != b' ').map(|byte| byte.to_ascii_uppercase())
        }
        let mut candidates = self.keyword_table().filter_by_initial(normalize(name).next()?);
        candidates.find(|keyword| normalize(keyword.name).eq(normalize(name)))
    }

    /// Formats the content of a string literal in the default style, without the enclosing quotes.
    fn escape_string(&self, bytes: &[u8]) -> String {
        self.escape_string_in_style(bytes, &SourceStyle::default())
    }

    /// Returns the key by which the interpreter identifies the variable `name`, such as `score`, `k$` or `g()`.
    fn variable_key<'a>(&self, name: &'a str, has_subscripts: bool) -> Cow<'a, str> {
        let grammar = self.grammar();
        let (letters, suffix) = name.split_at(name.len() - usize::from(name.ends_with(['$', '%'])));
        let significant = grammar.significant_name_length.and_then(|length| letters.get(..length)).unwrap_or(letters);
        let is_array = has_subscripts && (!grammar.has_string_slices || suffix.is_empty());
        if !is_array && significant.len() == letters.len() {
            return name.into();
        }
        [significant, suffix, if is_array { "()" } else { "" }].concat().into()
    }

    /// The owned form of [`Dialect::variable_key`].
    fn to_variable_key(&self, name: &str, has_subscripts: bool) -> String {
        self.variable_key(name, has_subscripts).into_owned()
    }
}

impl Model {
    pub fn dialect(self) -> &'static dyn Dialect {
        self.spec().dialect
    }
}
