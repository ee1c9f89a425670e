//! The Edit menu.

use egui::Key;

use super::{ALT, Action, CONTROL, CTRL, CTRL_SHIFT, Menu, PLAIN, SHIFT};
use crate::app::commands::{EditCommand, ProjectCommand, ViewCommand};
use crate::app::widgets::Icon;
use crate::app::{AppCommand, ViewContext, panels};

pub const CUT: Action =
    create_editor_action("Cut", || EditCommand::Cut.into()).with_icon(Icon::Scissors).with_shortcut(CTRL, Key::X);
pub const COPY: Action =
    create_editor_action("Copy", || EditCommand::Copy.into()).with_icon(Icon::Copy).with_shortcut(CTRL, Key::C);
pub const PASTE: Action =
    create_editor_action("Paste", || EditCommand::Paste.into()).with_icon(Icon::Clipboard).with_shortcut(CTRL, Key::V);

pub const MENU: Menu = Menu {
    title: "Edit",
    groups: &[
        &[
            create_editor_action("Undo", || EditCommand::Undo.into())
                .with_icon(Icon::Undo2)
                .with_shortcut(CTRL, Key::Z)
                .enabled_if(can_undo),
            create_editor_action("Redo", || EditCommand::Redo.into())
                .with_icon(Icon::Redo2)
                .with_shortcut(CTRL_SHIFT, Key::Z)
                .with_shortcut(CTRL, Key::Y)
                .enabled_if(can_redo),
        ],
        &[
            CUT,
            COPY,
            PASTE,
            create_editor_action("Select all", || EditCommand::SelectAll.into()).with_shortcut(CTRL, Key::A),
        ],
        &[
            Action::for_document("Find", || EditCommand::OpenFindBar { shows_replace: false }.into())
                .with_icon(Icon::Search)
                .with_shortcut(CTRL, Key::F),
            Action::for_document("Find and replace", || EditCommand::OpenFindBar { shows_replace: true }.into())
                .with_icon(Icon::Replace)
                .with_shortcut(CONTROL, Key::H),
            Action::for_document("Find next", || EditCommand::FindNext { is_forward: true }.into())
                .with_shortcut(PLAIN, Key::F3),
            Action::for_document("Find previous", || EditCommand::FindNext { is_forward: false }.into())
                .with_shortcut(SHIFT, Key::F3),
            Action::for_document("Find in all files", || ProjectCommand::SearchFiles.into())
                .with_shortcut(CTRL_SHIFT, Key::F),
        ],
        &[
            Action::for_listing("Toggle graphics mode", || EditCommand::ToggleGraphicsMode.into())
                .with_icon(Icon::Omega)
                .with_shortcut(CTRL, Key::G),
            Action::for_listing("Insert a character", || ViewCommand::ShowPanel(&panels::characters::SPEC).into()),
        ],
        &[
            create_editor_action("Complete word", || EditCommand::CompleteWord.into())
                .with_shortcut(CONTROL, Key::Space),
            create_editor_action("Toggle comment", || EditCommand::ToggleComment.into())
                .with_shortcut(CTRL, Key::Slash),
            create_editor_action("Duplicate lines", || EditCommand::DuplicateLines.into())
                .with_shortcut(ALT.plus(SHIFT), Key::ArrowDown),
            create_editor_action("Delete lines", || EditCommand::DeleteLines.into()).with_shortcut(CTRL_SHIFT, Key::K),
            create_editor_action("Move lines up", || EditCommand::MoveLines { is_down: false }.into())
                .with_shortcut(ALT, Key::ArrowUp),
            create_editor_action("Move lines down", || EditCommand::MoveLines { is_down: true }.into())
                .with_shortcut(ALT, Key::ArrowDown),
        ],
    ],
    show_extra_items: None,
};

const fn create_editor_action(title: &'static str, create_command: fn() -> AppCommand) -> Action {
    Action { is_editor_only: true, ..Action::for_document(title, create_command) }
}

fn can_undo(context: &ViewContext) -> bool {
    context.window.is_canvas_focused || context.active_document().is_some_and(|document| document.buffer.can_undo())
}

fn can_redo(context: &ViewContext) -> bool {
    context.active_document().is_some_and(|document| document.buffer.can_redo())
}
