//! Measures line lengths by the counting methods that accepted entries use.

use crate::basic::{Line, Listing, Token, TokenKind};
use crate::common::{Category, CountingMethod, Model, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramSize {
    pub method: CountingMethod,
    pub category: Option<Category>,
    pub max_line_length: Option<usize>,
    /// Whether the program is within the limits of `category`, or there is no category.
    pub fits: bool,
    /// The size of the tokenised program, including the load address if its file has one.
    pub byte_count: usize,
    pub lines: Vec<LineSize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineSize {
    pub number: u16,
    pub length: usize,
    /// The source text that exceeds the maximum line length.
    pub excess: Option<Span>,
}

impl ProgramSize {
    pub fn count_characters(&self) -> usize {
        self.lines.iter().map(|line| line.length).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the counting method {method} does not apply to the {}; expected one of: {}",
    model.display_name(),
    list_counting_methods(*model).iter().map(|method| method.name()).collect::<Vec<_>>().join(", ")
)]
pub struct UnsupportedMethodError {
    pub model: Model,
    pub method: CountingMethod,
}

/// Returns the counting methods that apply to `model`. The first is the default.
pub fn list_counting_methods(model: Model) -> &'static [CountingMethod] {
    model.spec().contest.counting_methods
}

/// Measures `listing` by `method`, or else by the default method of its model.
pub fn measure_listing(
    listing: &Listing,
    category: Option<Category>,
    method: Option<CountingMethod>,
) -> Result<ProgramSize, UnsupportedMethodError> {
    let methods = list_counting_methods(listing.model);
    let method = method.unwrap_or(methods[0]);
    if !methods.contains(&method) {
        return Err(UnsupportedMethodError { model: listing.model, method });
    }
    Ok(measure_by_method(listing, category, method))
}

/// Returns the method in the settings line if it applies to the model, or else the model's default.
pub(crate) fn select_method(listing: &Listing) -> CountingMethod {
    let methods = list_counting_methods(listing.model);
    listing.settings.method.filter(|method| methods.contains(method)).unwrap_or(methods[0])
}

pub(crate) fn measure_by_method(listing: &Listing, category: Option<Category>, method: CountingMethod) -> ProgramSize {
    let (model, max_line_length) = (listing.model, category.and_then(Category::max_line_length));
    let measure_line = |line: &Line| {
        let mut length = measure_line_number(line.number, model, method);
        let mut excess = None;
        let body = &listing.program.bytes[line.body.clone()];
        for (offset, width) in line.body.clone().zip(measure_bytes(body, line.body.start, &line.tokens, model, method))
        {
            length += width;
            if excess.is_none() && max_line_length.is_some_and(|limit| length > limit) {
                excess = Some(listing.span(&(offset..line.body.end)));
            }
        }
        LineSize { number: line.number, length, excess }
    };
    let lines: Vec<LineSize> = listing.lines.iter().map(measure_line).collect();
    let header_size = if model.dialect().program_format().has_load_address { size_of::<u16>() } else { 0 };
    let byte_count = header_size + listing.program.bytes.len();
    let fits = lines.iter().all(|line| line.excess.is_none())
        && category.and_then(Category::max_line_count).is_none_or(|limit| lines.len() <= limit)
        && category.and_then(Category::byte_limit).is_none_or(|limit| byte_count <= limit);
    ProgramSize { method, category, max_line_length, fits, byte_count, lines }
}

/// Returns the length of a line before its first statement.
pub(crate) fn measure_line_number(number: u16, model: Model, method: CountingMethod) -> usize {
    let counts_space = match method {
        CountingMethod::Tokens => true,
        CountingMethod::Listed => model.spec().contest.list_format.has_space_after_line_number,
        CountingMethod::Letters | CountingMethod::Abbreviated => false,
    };
    number.to_string().len() + usize::from(counts_space)
}

/// Returns the width of each byte of `body`. `start` is the offset of `body` in the ranges of `tokens`.
pub(crate) fn measure_bytes(
    body: &[u8],
    start: usize,
    tokens: &[Token],
    model: Model,
    method: CountingMethod,
) -> Vec<usize> {
    let profile = model.spec().contest;
    let hidden_value_size = model.dialect().program_format().hidden_value_size;
    let mut widths = vec![1; body.len()];
    for token in tokens {
        let range = token.range.start - start..token.range.end - start;
        match (token.kind, method) {
            (TokenKind::Number(value), _) if !value.is_nan() => {
                widths[range.end - hidden_value_size..range.end].fill(0)
            }
            (TokenKind::ParameterSlot, _) => widths[range].fill(0),
            (TokenKind::Keyword(keyword), CountingMethod::Letters) if keyword.name.starts_with(['<', '>']) => {
                widths[range.start] = 2
            }
            (TokenKind::Keyword(keyword), CountingMethod::Abbreviated) => {
                widths[range.start] = (profile.count_keystrokes)(keyword.token)
            }
            _ => {}
        }
    }
    if method == CountingMethod::Listed {
        return (profile.list_format.render_body)(body, &widths).iter().map(Vec::len).collect();
    }
    widths
}

/// Returns the characters that LIST prints for `line` after its number.
pub(crate) fn render_list_output(listing: &Listing, line: &Line) -> Vec<u8> {
    let body = &listing.program.bytes[line.body.clone()];
    let widths = measure_bytes(body, line.body.start, &line.tokens, listing.model, CountingMethod::Tokens);
    (listing.model.spec().contest.list_format.render_body)(body, &widths).concat()
}
