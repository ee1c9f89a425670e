//! Builds the ZIP archive of a contest entry.

mod audit;
mod documents;
mod listing_image;
mod machine_code;
mod proof;
mod publishing;
mod variables;

pub use publishing::build_publishing_kit;

use std::ffi::OsStr;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::{check_program, count, rules};
use crate::basic::Listing;
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::annotations::Annotations;
use crate::basic::interpreter::StatementLocation;
use crate::common::{Category, Diagnostic, Severity, TaskProgress};
use crate::debug::{Debugger, InputDictionary, MarkerKind, Profile, compare_with_unoptimized, export};
use crate::formats::archive::ArchiveMember;
use crate::formats::{Format, archive};
use crate::machine::{Cycle, InputState};
use crate::project::{BootOptions, Program, ProgramOptions, SourceFiles};
use crate::web::{PAGE_MEMBER_NAME, PageError, WebPage};

/// The time for which the image runs without input, to verify that it starts.
const START_SECONDS: u64 = 5;
/// The duration of automatic play.
const PLAY_SECONDS: u64 = 25;
const GIF_SECONDS: u64 = 20;
const MIN_GIF_SECONDS: u64 = 3;

/// One message for each reason why a program cannot be entered.
#[derive(Debug)]
pub struct RuleViolations(pub Vec<String>);

impl fmt::Display for RuleViolations {
    fn fmt(&self, output: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(output, "this cannot be entered:")?;
        self.0.iter().try_for_each(|reason| write!(output, "\n  {reason}"))
    }
}

impl std::error::Error for RuleViolations {}

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("this image has neither BASIC nor machine code to enter")]
    NotBasic,
    #[error(transparent)]
    Rules(#[from] RuleViolations),
    #[error(transparent)]
    Project(#[from] crate::project::ProjectError),
    #[error(transparent)]
    Debug(#[from] crate::debug::DebugError),
    #[error(transparent)]
    Format(#[from] crate::formats::FormatError),
    #[error(transparent)]
    Page(#[from] PageError),
}

/// PLUS for a program that loads files, and otherwise the smallest category that `fits`.
pub fn find_smallest_category(listing: &Listing, fits: impl Fn(Category) -> bool) -> Category {
    if !listing.settings.files.is_empty() || rules::needs_files(&ControlFlowGraph::new(listing)) {
        return Category::Plus;
    }
    [Category::Pur80, Category::Pur120].into_iter().find(|&category| fits(category)).unwrap_or(Category::Extreme256)
}

/// An entry that has passed all checks. Only its pictures remain to be chosen.
#[derive(Clone)]
pub struct EntryDraft {
    pub category: Category,
    /// The run from which the pictures are taken.
    pub game: Debugger,
    pub pictures: EntryPictures,
    /// The plain listing or the machine code that is entered.
    program: Program,
    readable_source: Program,
    /// `None` for machine code.
    listing_image: Option<Vec<u8>>,
    /// An entry is valid without its page.
    page: Result<WebPage, Arc<PageError>>,
}

/// Cycles in the history of [`EntryDraft::game`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPictures {
    pub screenshots: Vec<Cycle>,
    pub gif: RangeInclusive<Cycle>,
}

pub struct EntryRequest<'a> {
    pub program: &'a Program,
    /// The program as the author wrote it, if `program` is its shrunk form.
    pub readable_source: Option<&'a Program>,
    /// The default is the smallest that fits.
    pub category: Option<Category>,
    pub boot_options: &'a BootOptions,
    /// The default is automatic play.
    pub game: Option<&'a Debugger>,
}

/// Returns the ZIP archive with the default pictures.
pub fn build_entry(
    program: &Program,
    category: Option<Category>,
    boot_options: &BootOptions,
    game: Option<&Debugger>,
) -> Result<Vec<u8>, EntryError> {
    let request = EntryRequest { program, readable_source: None, category, boot_options, game };
    EntryDraft::prepare(&request, &TaskProgress::default())?.write_zip(None)
}

impl EntryDraft {
    pub fn prepare(request: &EntryRequest, progress: &TaskProgress) -> Result<EntryDraft, EntryError> {
        if request.program.assembly().is_some() {
            return machine_code::prepare_release(request, progress);
        }
        let EntryRequest { boot_options, game, .. } = *request;
        let (source, category) = build_for_category(request.program, request.category)?;
        check_rules(&source, category)?;
        if source.structured().is_some()
            && let Some(difference) = compare_with_unoptimized(&source, boot_options, progress)?.difference
        {
            return Err(RuleViolations(vec![format!("the optimised build is wrong: {}", difference.message)]).into());
        }
        let program = add_autostart(source.to_plain());
        let listing = program.listing().ok_or(EntryError::NotBasic)?;
        let (automatic_game, start_result) = play_image(&encode_images(&program)?[0], &source, boot_options)?;
        check_games([&automatic_game].into_iter().chain(game), listing, category)?;
        start_result?;
        let game = game.cloned().unwrap_or(automatic_game);

        let size = count::measure_by_method(listing, Some(category), count::select_method(listing));
        let listing_image = Some(listing_image::render_listing(listing, &size, game.machine(), boot_options)?);
        let readable_source = request.readable_source.cloned().unwrap_or(source);
        let page = WebPage::build(&program, Some(category), progress).map_err(Arc::new);
        let pictures = select_pictures(&game);
        Ok(EntryDraft { category, pictures, game, program, readable_source, listing_image, page })
    }

    /// Explains why the ZIP will have no web page.
    pub fn format_page_note(&self) -> Option<String> {
        self.page.as_ref().err().map(|error| format!("the entry has no {PAGE_MEMBER_NAME}, because {error}"))
    }

    /// Changes the name of the images, and the title if the source gives none.
    pub fn set_file_name(&mut self, file_name: &OsStr) {
        self.program.set_file_name(file_name);
        if let Ok(page) = &mut self.page {
            page.set_file_name(file_name);
        }
    }

    fn extract_annotations(&self) -> (String, Annotations) {
        let annotations = match self.program.listing() {
            Some(listing) => Annotations::extract(self.program.text(), listing),
            None => Annotations::extract_header(self.readable_source.text()),
        };
        (annotations.title.clone().unwrap_or_else(|| self.program.name()), annotations)
    }

    pub fn format_description(&self) -> String {
        let (title, annotations) = self.extract_annotations();
        let format = self.program.model().spec().contest.image_formats[0];
        let image_name = format_member_name(&self.program, format.extension());
        let instructions = (self.program.model().spec().contest.format_instructions)(&self.program, &image_name);
        let Some(listing) = self.program.listing() else { return machine_code::format_description(self, instructions) };
        let variable_table = variables::format_variable_table(listing, &annotations, &self.readable_source);
        documents::format_description(&title, instructions, listing, self.category, &annotations, variable_table)
    }

    pub fn format_proof(&self) -> String {
        let Some(listing) = self.program.listing() else { return machine_code::format_proof(self) };
        let size = count::measure_by_method(listing, Some(self.category), count::select_method(listing));
        proof::format_proof(&self.extract_annotations().0, listing, &size)
    }

    /// `modified` is the date of the members.
    pub fn write_zip(&self, modified: Option<SystemTime>) -> Result<Vec<u8>, EntryError> {
        let (mut members, mut game) = (encode_images(&self.program)?, self.game.clone());
        let format_listing = |listing| proof::format_typed_listing(listing, count::select_method(listing)).into_bytes();
        let documents = [
            ("description.txt", Some(self.format_description().into_bytes())),
            ("listing.txt", self.program.listing().map(format_listing)),
            ("listing.png", self.listing_image.clone()),
            ("proof.txt", Some(self.format_proof().into_bytes())),
        ];
        members.extend(
            documents
                .into_iter()
                .filter_map(|(name, bytes)| Some(ArchiveMember { name: name.to_owned(), bytes: bytes? })),
        );
        for (number, &cycle) in (1..).zip(&self.pictures.screenshots) {
            let name = if number == 1 { "screenshot.png".to_owned() } else { format!("screenshot-{number}.png") };
            game.seek(cycle);
            members.push(ArchiveMember { name, bytes: export::export_png(&mut game)? });
        }
        game.seek(*self.pictures.gif.end());
        members.push(ArchiveMember {
            name: "game.gif".to_owned(),
            bytes: export::export_gif(&game, self.pictures.gif.clone())?,
        });
        if let Ok(page) = &self.page {
            members.push(ArchiveMember { name: PAGE_MEMBER_NAME.to_owned(), bytes: page.format_html()?.into_bytes() });
        }
        let source_name = format_member_name(&self.program, self.readable_source.language().extension());
        members.extend(list_source_members(&self.readable_source, &source_name));
        Ok(archive::write_dated_zip(&members, modified)?)
    }
}

/// Returns `program` with its optimised build for `category`, or else for the smallest category that fits.
fn build_for_category(program: &Program, category: Option<Category>) -> Result<(Program, Category), EntryError> {
    let build = |category: Category| program.clone().with_category(Some(category)).with_optimizer(true);
    let fits = |category: Category| {
        let measure =
            |listing: &Listing| count::measure_by_method(listing, Some(category), count::select_method(listing));
        build(category).built_listing().is_some_and(|listing| measure(listing).fits)
    };
    let listing = program.listing().ok_or(EntryError::NotBasic)?;
    let category = category.unwrap_or_else(|| find_smallest_category(listing, fits));
    Ok((build(category), category))
}

fn format_member_name(program: &Program, extension: &str) -> String {
    let stem = program.name().replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), "_");
    format!("{stem}.{extension}")
}

fn encode_images(program: &Program) -> Result<Vec<ArchiveMember>, EntryError> {
    let encode = |&format: &Format| {
        Ok(ArchiveMember {
            name: format_member_name(program, format.extension()),
            bytes: program.encode_image(format)?,
        })
    };
    program.model().spec().contest.image_formats.iter().map(encode).collect()
}

/// Loads `image`, which was built from `source`, into a fresh machine and, if it starts, plays it.
fn play_image(
    image: &ArchiveMember,
    source: &Program,
    boot_options: &BootOptions,
) -> Result<(Debugger, Result<(), RuleViolations>), EntryError> {
    let options = ProgramOptions { model: Some(source.model()), ..ProgramOptions::default() };
    let program = Program::from_bytes(&image.bytes, Path::new(&image.name), &options, &SourceFiles::default())?;
    let mut game = Debugger::new(Arc::new(program), boot_options.clone())?;
    let start_result = verify_start(&mut game, source);
    if start_result.is_ok() {
        play_automatically(&mut game);
    }
    Ok((game, start_result))
}

/// The author's text and the files that its build reads. A program that was read from an image has none.
fn list_source_members(source: &Program, name: &str) -> Vec<ArchiveMember> {
    if source.image().is_some() {
        return Vec::new();
    }
    let create_member =
        |name: &str, bytes: &[u8]| ArchiveMember { name: format!("source/{name}"), bytes: bytes.into() };
    let mut members = vec![create_member(name, source.text().as_bytes())];
    for included in source.store_files().0 {
        let parts: Vec<&str> =
            included.name.split(['/', '\\', ':']).filter(|part| !matches!(*part, "" | "." | "..")).collect();
        let member = create_member(&parts.join("/"), &included.bytes);
        members.extend(members.iter().all(|earlier| earlier.name != member.name).then_some(member));
    }
    members
}

/// Takes the screenshot at the cursor of `game`, and ends the GIF there. It starts no earlier than the game loop.
fn select_pictures(game: &Debugger) -> EntryPictures {
    let (history, model) = (game.history(), game.program().model());
    let (first, end) = (*history.range().start(), history.cycle());
    let main_loop = Profile::measure(history, first..=end).main_loop.filter(|main_loop| main_loop.is_game_loop);
    let subtract = |cycle: Cycle, seconds: u64| cycle.saturating_sub(seconds * model.cycles_per_second());
    let play_start = main_loop.map_or(first, |main_loop| *main_loop.cycles.start()).min(subtract(end, MIN_GIF_SECONDS));
    EntryPictures { screenshots: vec![end], gif: play_start.max(subtract(end, GIF_SECONDS)).max(first)..=end }
}

/// Fails if the program breaks a rule of `category` in one of `games`.
fn check_games<'a>(
    games: impl Iterator<Item = &'a Debugger>,
    listing: &Listing,
    category: Category,
) -> Result<(), RuleViolations> {
    if category.max_line_count().is_none() {
        return Ok(());
    }
    let saves_files = rules::saves_files(&ControlFlowGraph::new(listing));
    for game in games {
        // A tool may load what its user has saved, but not before the first key press.
        let first_key = game.history().list_markers().into_iter().find(|marker| marker.kind == MarkerKind::KeyPress);
        let file_deadline = match first_key {
            Some(marker) if saves_files => marker.cycle,
            _ => Cycle::MAX,
        };
        let violations = audit::find_violations(game, category, file_deadline);
        if !violations.is_empty() {
            return Err(RuleViolations(violations));
        }
    }
    Ok(())
}

fn verify_start(debugger: &mut Debugger, source: &Program) -> Result<(), RuleViolations> {
    /// An existing file loads immediately, so a LOAD that lasts this long is blocked.
    const LOAD_SECONDS: u64 = 1;
    let model = debugger.program().model();
    let find_pending_load = |current: &Debugger| {
        let is_load = |location: &StatementLocation| {
            current
                .program()
                .basic()
                .find_statement(*location)
                .is_some_and(|statement| matches!(statement.keyword, "LOAD" | "MERGE"))
        };
        current.inspect().current_statement().filter(is_load)
    };
    debugger.run_to(debugger.history().frame_to_cycle(model.seconds_to_frames(START_SECONDS - LOAD_SECONDS)));
    let earlier_load = find_pending_load(debugger);
    debugger.run_to(debugger.history().frame_to_cycle(model.seconds_to_frames(START_SECONDS)));
    let blocked_load = if find_pending_load(debugger) == earlier_load { earlier_load } else { None };
    let failure = match (debugger.history().termination(), blocked_load) {
        (Some(termination), _) if termination.is_error => {
            format!("it stops immediately with {}", source.basic().to_source_termination(termination))
        }
        (None, Some(location)) => format!(
            "it waits at {} for a file that is not on the tape",
            source.debug_info().to_source_location(location)
        ),
        _ => return Ok(()),
    };
    let advice = if blocked_load.is_some() { "; the settings line must name each file that it loads" } else { "" };
    Err(RuleViolations(vec![format!("loaded into a fresh machine, {failure}{advice}")]))
}

fn check_rules(program: &Program, category: Category) -> Result<(), RuleViolations> {
    let errors =
        check_program(program, Some(category)).into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let reason = |error: Diagnostic| match program.find_line_at(error.file, error.span.start) {
        Some(line) if error.rule != "line-too-long" => format!("{} {line}: {}", program.line_noun(), error.message),
        _ => error.message,
    };
    let mut reasons: Vec<String> = errors.take(20).map(reason).collect();
    reasons.dedup();
    if !program.read_settings().files.is_empty() && category.max_line_count().is_some() && category != Category::Plus {
        reasons.push(format!(
            "the settings line names further files, which {} does not allow; PLUS does",
            category.title()
        ));
    }
    if reasons.is_empty() { Ok(()) } else { Err(RuleViolations(reasons)) }
}

fn add_autostart(program: Program) -> Program {
    match program.listing() {
        Some(listing)
            if let Some(first) = listing.lines.first()
                && listing.dialect().program_format().has_autostart
                && listing.program.autostart.is_none() =>
        {
            program.with_text(format!("{}\n#!autostart {}\n", program.text(), first.number))
        }
        _ => program,
    }
}

/// Presses the keys that the listing mentions, and then seeks to the frame with the most motion and detail.
fn play_automatically(debugger: &mut Debugger) {
    let (keyboard, mut rng) = (debugger.machine().keyboard(), fastrand::Rng::with_seed(1));
    let characters = InputDictionary::extract(debugger.program())
        .characters
        .into_iter()
        .map(|code| char::from(code).to_ascii_lowercase());
    let mut keys: Vec<InputState> =
        characters.chain([' ', '1', '\n']).filter_map(|key| keyboard.find_keys_for_character(key)).collect();
    keys.extend(
        ["joy-left", "joy-right", "joy-up", "joy-down", "joy-fire"]
            .into_iter()
            .filter_map(|name| keyboard.parse_input(name)),
    );
    let (first_frame, mut best) = (debugger.history().frame(), ((0, 0), debugger.history().cycle()));
    let (mut previous, mut motion) = (Vec::new(), 0);
    while debugger.history().frame() < first_frame + debugger.program().model().seconds_to_frames(PLAY_SECONDS)
        && !debugger.history().has_ended()
    {
        for (input, frames) in
            [(rng.choice(keys.iter().copied()).unwrap_or(InputState::NONE), 12), (InputState::NONE, 6)]
        {
            debugger.set_input(input);
            debugger.run_to(debugger.history().cycle_after_frames(frames));
        }
        let pixels = debugger.machine().render_frame().pixels;
        let detail = pixels.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let changed = pixels.iter().zip(&previous).filter(|(current, previous)| current != previous).count();
        // Repeated small changes indicate game play, as opposed to a title or a page of text.
        motion = if changed > 0 && changed * 2 < detail { (motion + 1).min(3) } else { 0 };
        let ((best_motion, best_detail), _) = best;
        // A later frame gives a longer GIF, so it is preferred unless it has much less detail.
        if (motion, detail * 4) >= (best_motion, best_detail * 3)
            && !debugger.history().termination().is_some_and(|termination| termination.is_error)
        {
            best = (
                (motion, if motion > best_motion { detail } else { detail.max(best_detail) }),
                debugger.history().cycle(),
            );
        }
        previous = pixels;
    }
    debugger.seek(best.1);
}
