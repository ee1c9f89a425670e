//! Prints results to standard output and messages to standard error, and renders diagnostics.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::common::{Diagnostic, Severity, offset_to_line_column};
use crate::project::Program;

/// Further diagnostics are only counted, so that the first ones stay visible.
const MAX_DISPLAYED_DIAGNOSTIC_COUNT: usize = 100;

static IS_STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// A closed pipe, as `head` leaves it, is not an error: the command still writes its files and sets its exit status.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match lines.into_iter().try_for_each(|line| writeln!(stdout, "{line}")).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            IS_STDOUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        result => result,
    }
}

/// Whether some results could not be printed because the reader had closed standard output.
pub fn is_stdout_closed() -> bool {
    IS_STDOUT_CLOSED.load(Ordering::Relaxed)
}

/// Formats `count` and `noun`, as in "1 line" and "2 lines".
pub fn format_quantity(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn print_json(value: &serde_json::Value) -> io::Result<()> {
    print_lines([format!("{value:#}")])
}

/// Prints `message` to standard error. A write error is ignored, because it cannot be reported.
pub fn print_message(message: impl Display) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Renders each diagnostic with its file, line, column and source snippet.
pub fn render_diagnostics(program: &Program, diagnostics: &[Diagnostic]) -> String {
    // Creating the stream also makes a Windows console interpret escape sequences.
    let is_styled = anstream::stderr().current_choice() == anstream::ColorChoice::AlwaysAnsi
        && anstream::stdout().current_choice() == anstream::ColorChoice::AlwaysAnsi;
    let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
    let render_one = |diagnostic: &Diagnostic| {
        let (path, text) = program.source_file(diagnostic.file);
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Hint => Level::HELP.with_name("hint"),
        };
        // The snippet holds only the diagnostic's row, so that the rendering time is independent of the file size.
        let start = text.floor_char_boundary(diagnostic.span.start);
        let row = text[..start].rfind('\n').map_or(0, |end| end + 1)
            ..text[start..].find('\n').map_or(text.len(), |end| start + end);
        let span = start - row.start..text.floor_char_boundary(diagnostic.span.end).clamp(start, row.end) - row.start;
        let snippet =
            Snippet::source(&text[row]).line_start(offset_to_line_column(text, start).0).path(path.to_string_lossy());
        let title = level.primary_title(&diagnostic.message).id(diagnostic.rule);
        let fix = diagnostic.fix.iter().map(|fix| Level::HELP.message(&fix.title));
        renderer.render(&[title.element(snippet.annotation(AnnotationKind::Primary.span(span))).elements(fix)])
    };
    let mut blocks: Vec<String> = diagnostics.iter().take(MAX_DISPLAYED_DIAGNOSTIC_COUNT).map(render_one).collect();
    let omitted_count = diagnostics.len() - blocks.len();
    if omitted_count > 0 {
        blocks.push(format!("and {omitted_count} more"));
    }
    blocks.join("\n\n")
}
