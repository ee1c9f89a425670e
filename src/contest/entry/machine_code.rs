//! The release of a machine-code program: its checks, its description and the proof of its size.

use std::fmt::Write;
use std::sync::Arc;

use super::documents::format_heading;
use super::{EntryDraft, EntryError, EntryRequest, check_rules, encode_images, play_image, select_pictures};
use crate::basic::annotations::Annotations;
use crate::common::{Category, TaskProgress};
use crate::formats::hex_dump;
use crate::project::Program;
use crate::web::WebPage;

/// The default category is the smallest power of two that holds the program.
pub(super) fn prepare_release(request: &EntryRequest, progress: &TaskProgress) -> Result<EntryDraft, EntryError> {
    let source = request.program;
    let category = request.category.unwrap_or(Category::Bytes(source.measure_code()?.next_power_of_two()));
    check_rules(source, category)?;
    let program = source.to_release()?.into_owned();
    let (automatic_game, start_result) = play_image(&encode_images(&program)?[0], &program, request.boot_options)?;
    start_result?;
    let game = request.game.cloned().unwrap_or(automatic_game);
    let (pictures, readable_source) = (select_pictures(&game), source.clone());
    let page = WebPage::build(source, Some(category), progress).map_err(Arc::new);
    Ok(EntryDraft { category, pictures, game, program, readable_source, listing_image: None, page })
}

pub(super) fn format_description(draft: &EntryDraft, instructions: String) -> String {
    let (title, Annotations { author, description, .. }) = draft.extract_annotations();
    let attribution = author.map_or_default(|author| format!(", by {author}"));
    let model = draft.program.model();
    let mut sections = vec![
        format_heading(&format!("{title}{attribution}")),
        format!("For the {}. It has {} bytes.", model.display_name(), read_code(&draft.program).len()),
        description.join("\n"),
        format_heading("How to start it"),
        instructions,
    ];
    sections.retain(|section| !section.trim().is_empty());
    sections.join("\n\n") + "\n"
}

pub(super) fn format_proof(draft: &EntryDraft) -> String {
    let (code, source) = (read_code(&draft.program), &draft.readable_source);
    let mut proof = format_heading(&format!("{}: proof of size", draft.extract_annotations().0));
    _ = write!(proof, "\n\n{} bytes; the limit is {}.\n", code.len(), draft.category.title());
    if source.read_settings().is_packed {
        _ = writeln!(proof, "That includes the depacker. Unpacked, the program has {} bytes.", read_code(source).len());
    }
    _ = write!(proof, "SHA-1: {}\n\n{}\n", sha1_smol::Sha1::from(code).digest(), hex_dump::encode(code).trim_end());
    proof
}

/// The bytes that a competition counts.
fn read_code(program: &Program) -> &[u8] {
    program.assembly().map_or(&[], |assembly| assembly.output_file())
}
