//! Proposes edits that make the main loop faster, and measures each by replaying the user's game with it.

use std::sync::Arc;

use super::main_loop::{MainLoop, find_main_loop};
use crate::basic::analysis::is_boolean;
use crate::basic::count::{measure_by_method, select_method};
use crate::basic::layout::AddressPolicy;
use crate::basic::{Expr, ExprKind, Listing, Operator, Statement, StatementKind};
use crate::common::{Category, Edit, MAIN_FILE, Settings, Span, TaskProgress, apply_edits};
use crate::debug::{DebugError, Debugger, live_edit};
use crate::optimizer::optimize_listing;
use crate::project::Program;

/// How much of the game is replayed for each proposal, from the first iteration of the loop.
const REPLAY_SECONDS: u64 = 15;
const MAX_PROPOSAL_COUNT: usize = 12;
/// A smaller gain is not noticeable.
const MIN_GAIN: f64 = 0.02;

#[derive(Clone, Debug, PartialEq)]
pub struct SpeedUp {
    pub title: String,
    /// For the main source.
    pub edits: Vec<Edit>,
    /// The increase of the loop's rate, as a fraction.
    pub gain: f64,
}

/// Returns the proposals that keep the game's output and the program's category, the greatest gain first.
pub fn find_speed_ups(
    debugger: &Debugger,
    main_loop: &MainLoop,
    progress: &TaskProgress,
) -> Result<Vec<SpeedUp>, DebugError> {
    let program = debugger.program();
    let replay_length = REPLAY_SECONDS * program.model().cycles_per_second();
    let game = debugger.fork_at(*main_loop.cycles.end().min(&(main_loop.cycles.start() + replay_length)));
    let measure_rate = |program: Arc<Program>| -> Result<Option<f64>, DebugError> {
        let (replay, divergence) = live_edit::replay(&game, program)?;
        let measured = find_main_loop(replay.history(), replay.history().range()).filter(|_| divergence.is_none());
        Ok(measured.map(|measured| measured.iterations_per_second))
    };
    let proposals = list_proposals(program, main_loop);
    let Some(original_rate) = (if proposals.is_empty() { None } else { measure_rate(program.clone())? }) else {
        return Ok(Vec::new());
    };
    let mut speed_ups = Vec::new();
    for (index, (title, edits)) in proposals.iter().enumerate().take_while(|_| !progress.is_cancelled()) {
        progress.report(index as u64, proposals.len() as u64);
        let edited = program.with_text(apply_edits(program.text(), edits));
        if edited.ensure_built().is_ok()
            && (fits_category(&edited) || !fits_category(program))
            && let Some(rate) = measure_rate(Arc::new(edited))?
            && rate >= original_rate * (1.0 + MIN_GAIN)
        {
            speed_ups.push(SpeedUp { title: title.clone(), edits: edits.clone(), gain: rate / original_rate - 1.0 });
        }
    }
    speed_ups.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    Ok(speed_ups)
}

fn fits_category(program: &Program) -> bool {
    let fits = |listing: &Listing| measure_by_method(listing, listing.settings.category, select_method(listing)).fits;
    program.built_listing().is_some_and(fits)
}

type Proposal = (String, Vec<Edit>);

fn list_proposals(program: &Program, main_loop: &MainLoop) -> Vec<Proposal> {
    let Some(listing) = program.listing().filter(|_| program.image().is_none()) else { return Vec::new() };
    let mut proposals = Vec::from_iter(propose_build(program, listing));
    for &location in &main_loop.statements {
        let Some(statement) = program.basic().find_source_statement(location) else { continue };
        let source = Source { text: program.text(), listing };
        let position = program.describe_statement(location);
        let mut edits = vec![(
            format!("Test the second condition {position} only if the first is true"),
            source.nest_conditions(statement),
        )];
        statement.walk(&mut |expr| {
            edits.push((
                format!("Multiply in place of squaring {position}, which can change the last digit"),
                source.expand_square(expr),
            ));
        });
        for proposal in edits.into_iter().filter_map(|(title, edit)| Some((title, vec![edit?]))) {
            proposals.extend((!proposals.contains(&proposal)).then_some(proposal));
        }
    }
    proposals.truncate(MAX_PROPOSAL_COUNT);
    proposals
}

/// Proposes to let the optimiser work, or to give it more room.
fn propose_build(program: &Program, listing: &Listing) -> Option<Proposal> {
    let settings = &listing.settings;
    if listing.structure.is_none() {
        let text = optimize_listing(program.text(), listing, settings.category, AddressPolicy::RequireProof).text;
        let title = "Shrink the program, which also orders its variables and lines for speed".to_owned();
        return (text != program.text()).then(|| (title, vec![Edit { span: 0..program.text().len(), text }]));
    }
    let (title, changed) = match settings.category {
        _ if settings.is_unoptimized => {
            ("Use the optimised build".to_owned(), Settings { is_unoptimized: false, ..settings.clone() })
        }
        Some(category @ (Category::Pur80 | Category::Pur120)) => {
            let larger = if category == Category::Pur80 { Category::Pur120 } else { Category::Extreme256 };
            (
                format!("Enter in {}, where faster code fits", larger.title()),
                Settings { category: Some(larger), ..settings.clone() },
            )
        }
        _ => return None,
    };
    Some((title, vec![changed.to_edit("#")]))
}

struct Source<'a> {
    text: &'a str,
    listing: &'a Listing,
}

impl Source<'_> {
    /// Returns the span of a node of [`Listing::expanded`], if it is in the main source.
    fn find_span(&self, range: &Span) -> Option<Span> {
        let resolved = self.listing.resolve_span(self.listing.expanded().span(range));
        (resolved.file == MAIN_FILE).then_some(resolved.span)
    }

    /// Rewrites `IF a AND b THEN` as `IF a THEN IF b THEN`. Neither ROM skips an operand of AND.
    fn nest_conditions(&self, statement: &Statement) -> Option<Edit> {
        let StatementKind::If(Expr { kind: ExprKind::Binary(Operator::And, left, right), .. }) = &statement.kind else {
            return None;
        };
        let keyword = self.text.get(self.find_span(&statement.range)?)?.get(..2)?;
        let is_repeatable =
            !right.any(&|part| matches!(part.kind, ExprKind::Call("RND" | "USR" | "VAL", _) | ExprKind::UserCall(..)));
        let is_safe = is_repeatable && [left, right].iter().all(|side| is_boolean(side, self.listing.dialect()));
        let gap = self.find_span(&left.range)?.end..self.find_span(&right.range)?.start;
        let space = if self.text.get(gap.clone())?.contains(' ') { " " } else { "" };
        let then = if keyword == "if" { "then" } else { "THEN" };
        let text = format!("{space}{then}{space}{keyword}{space}");
        (is_safe && keyword.eq_ignore_ascii_case("if")).then_some(Edit { span: gap, text })
    }

    /// Rewrites `x^2` as `(x*x)`. Both ROMs compute a power with a logarithm and an exponential.
    fn expand_square(&self, expr: &Expr) -> Option<Edit> {
        let ExprKind::Binary(Operator::Power, base, exponent) = &expr.kind else { return None };
        let is_repeatable = !base.any(&|part| matches!(part.kind, ExprKind::Call(..) | ExprKind::UserCall(..)));
        let (span, base_span) = (self.find_span(&expr.range)?, self.find_span(&base.range)?);
        let operand = self.text.get(base_span.clone())?;
        (is_repeatable && exponent.kind == ExprKind::Number(2.0) && base_span != span)
            .then(|| Edit { span, text: format!("({operand}*{operand})") })
    }
}
