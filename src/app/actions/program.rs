//! The Program menu.

use egui::Key;

use super::{Action, CTRL, CTRL_SHIFT, Menu, PLAIN, SHIFT};
use crate::app::commands::{ContestCommand, ProgramCommand, ProjectCommand, ScreenCommand, ViewCommand};
use crate::app::panels;
use crate::app::widgets::Icon;

pub const GO_TO_DEFINITION: Action = Action::for_document("Go to definition", || ProgramCommand::GoToDefinition.into())
    .with_icon(Icon::CornerUpRight)
    .with_shortcut(PLAIN, Key::F12);
pub const FIND_REFERENCES: Action = Action::for_document("Find references", || ProgramCommand::FindReferences.into())
    .with_icon(Icon::ScanSearch)
    .with_shortcut(SHIFT, Key::F12);
pub const RENAME: Action = Action::for_document("Rename…", || ProgramCommand::Rename.into())
    .with_icon(Icon::Pencil)
    .with_shortcut(PLAIN, Key::F2);
pub const FIND_SAVINGS: Action =
    Action::for_plain_listing("Save characters in this line…", || ContestCommand::FindSavings.into())
        .with_icon(Icon::Scissors)
        .with_shortcut(CTRL, Key::Period);
pub const RUN_SHRUNK: Action =
    Action::for_plain_listing("Run the shrunk build", || ContestCommand::RunShrunk.into()).with_icon(Icon::Play);
pub const ENTER_SHRUNK: Action =
    Action::for_plain_listing("Enter the shrunk build…", || ContestCommand::PreviewEntry { shrinks: true }.into())
        .with_icon(Icon::Trophy);
pub const USE_UNOPTIMIZED_BUILD: Action =
    Action::new("Use the unoptimised build", || ProgramCommand::ToggleOptimizer.into())
        .enabled_if(|context| {
            context.active_document().is_some_and(|document| document.program().structured().is_some())
        })
        .checked_if(|context| {
            context.active_document().is_some_and(|document| document.program().read_settings().is_unoptimized)
        })
        .with_icon(Icon::Bug);
pub const SHRINK: Action = Action::for_plain_listing("Shrink the program…", || ContestCommand::Shrink.into())
    .with_icon(Icon::Shrink)
    .with_shortcut(CTRL_SHIFT, Key::M);
pub const EXPORT_ENTRY: Action =
    Action::for_document("Export the contest entry…", || ContestCommand::ExportEntry.into()).with_icon(Icon::Trophy);

pub const MENU: Menu = Menu {
    title: "Program",
    groups: &[
        &[
            GO_TO_DEFINITION,
            FIND_REFERENCES,
            Action::for_document("Go to a file or symbol", || ProjectCommand::GoToSymbol.into())
                .with_icon(Icon::ListTree)
                .with_shortcut(CTRL, Key::P),
        ],
        &[
            Action::for_document("Edit graphics", || ProgramCommand::EditGraphics.into())
                .with_icon(Icon::Brush)
                .with_shortcut(CTRL_SHIFT, Key::D),
            Action::for_document("Edit screens and maps", || ScreenCommand::Edit.into()).with_icon(Icon::LayoutGrid),
            Action::for_document("Edit sounds", || ViewCommand::ShowPanel(&panels::sound::SPEC).into())
                .with_icon(Icon::Music),
        ],
        &[
            RENAME,
            Action::for_plain_listing("Renumber…", || ProgramCommand::Renumber.into()).with_icon(Icon::ListOrdered),
        ],
        &[
            Action::for_listing("Format readably", || ProgramCommand::FormatReadably.into())
                .with_icon(Icon::UnfoldVertical),
            Action::for_plain_listing("Format compactly", || ProgramCommand::FormatCompactly.into())
                .with_icon(Icon::FoldVertical),
            Action::for_plain_listing("Convert to structured source", || ProgramCommand::ConvertToStructured.into())
                .with_icon(Icon::ListTree),
        ],
        &[
            Action::for_listing("Show the build", || ViewCommand::ShowPanel(&panels::build::SPEC).into()),
            USE_UNOPTIMIZED_BUILD,
        ],
        &[FIND_SAVINGS, RUN_SHRUNK, SHRINK],
        &[EXPORT_ENTRY],
    ],
    show_extra_items: None,
};
