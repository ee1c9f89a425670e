//! Actions: commands with a title and shortcuts. One table feeds the menus, the toolbar and the command palette.

pub mod debug;
pub mod edit;
pub mod file;
pub mod inspect;
pub mod program;
pub mod run;
mod shortcuts;
pub mod view;

pub use shortcuts::consume_shortcuts;

use egui::{Key, KeyboardShortcut, Modifiers, Response, Ui};

use super::widgets::{self, Icon};
use super::{AppCommand, ViewContext};

pub const MENUS: &[Menu] =
    &[file::MENU, edit::MENU, program::MENU, run::MENU, debug::MENU, view::MENU, view::HELP_MENU];

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);
/// The Control key even on macOS, for the keys that the system takes when they are pressed with Cmd.
const CONTROL: Modifiers = if cfg!(target_os = "macos") { Modifiers::CTRL } else { CTRL };

type ShowMenuItems = fn(&mut Ui, &ViewContext, &mut Vec<AppCommand>);

pub struct Menu {
    pub title: &'static str,
    /// A separator is drawn between groups.
    pub groups: &'static [&'static [Action]],
    /// Shows the items that are not actions, such as recent files.
    pub show_extra_items: Option<ShowMenuItems>,
}

#[derive(Clone, Copy)]
pub struct Action {
    pub title: &'static str,
    pub icon: Option<Icon>,
    pub create_command: fn() -> AppCommand,
    pub is_enabled: fn(&ViewContext) -> bool,
    is_checked: fn(&ViewContext) -> bool,
    /// Only the first shortcut is displayed.
    shortcuts: [Option<KeyboardShortcut>; 2],
    /// Whether the shortcuts are disabled while a text field or the game has the keyboard focus.
    is_editor_only: bool,
}

impl Action {
    const fn new(title: &'static str, create_command: fn() -> AppCommand) -> Action {
        Action {
            title,
            icon: None,
            create_command,
            is_enabled: |_| true,
            is_checked: |_| false,
            shortcuts: [None; 2],
            is_editor_only: false,
        }
    }

    /// Creates an action that is enabled while a document is open.
    const fn for_document(title: &'static str, create_command: fn() -> AppCommand) -> Action {
        Action::new(title, create_command).enabled_if(|context| context.active_document().is_some())
    }

    /// Creates an action that is enabled while the active document is a BASIC listing.
    const fn for_listing(title: &'static str, create_command: fn() -> AppCommand) -> Action {
        Action::new(title, create_command).enabled_if(|context| {
            context.active_document().is_some_and(|document| document.program().listing().is_some())
        })
    }

    /// Creates an action that is enabled while the active document is BASIC, and not a structured source.
    const fn for_plain_listing(title: &'static str, create_command: fn() -> AppCommand) -> Action {
        Action::new(title, create_command).enabled_if(|context| {
            let listing = context.active_document().and_then(|document| document.program().listing());
            listing.is_some_and(|listing| listing.structure.is_none())
        })
    }

    /// Creates an action that is enabled while a program is running or booting.
    const fn for_emulator(title: &'static str, create_command: fn() -> AppCommand) -> Action {
        Action::new(title, create_command)
            .enabled_if(|context| context.emulator().is_some() || context.window.is_launch_pending)
    }

    pub const fn with_icon(self, icon: Icon) -> Action {
        Action { icon: Some(icon), ..self }
    }

    const fn with_shortcut(mut self, modifiers: Modifiers, key: Key) -> Action {
        self.shortcuts[self.shortcuts[0].is_some() as usize] = Some(KeyboardShortcut::new(modifiers, key));
        self
    }

    const fn enabled_if(self, is_enabled: fn(&ViewContext) -> bool) -> Action {
        Action { is_enabled, ..self }
    }

    const fn checked_if(self, is_checked: fn(&ViewContext) -> bool) -> Action {
        Action { is_checked, ..self }
    }

    pub fn format_shortcut(&self, ui: &Ui) -> String {
        self.shortcuts[0].map(|shortcut| ui.format_shortcut(&shortcut)).unwrap_or_default()
    }

    pub fn show_menu_item(&self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let icon = if (self.is_checked)(context) { Some(Icon::Check) } else { self.icon };
        self.show_widget(ui, context, commands, |ui| {
            widgets::menu_item(ui, icon, self.title, &self.format_shortcut(ui))
        });
    }

    pub fn show_icon_button(&self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let icon = self.icon.unwrap_or(Icon::Check);
        self.show_widget(ui, context, commands, |ui| {
            self.add_tooltip(widgets::bare_icon_button(ui, icon, self.title, (self.is_checked)(context)))
        });
    }

    /// Queues the action's command if the widget that `add_widget` creates is clicked.
    pub fn show_widget(
        &self,
        ui: &mut Ui,
        context: &ViewContext,
        commands: &mut Vec<AppCommand>,
        add_widget: impl FnOnce(&mut Ui) -> Response,
    ) {
        if ui.add_enabled_ui((self.is_enabled)(context), add_widget).inner.clicked() {
            commands.push((self.create_command)());
        }
    }

    pub fn add_tooltip(&self, response: Response) -> Response {
        let show_tooltip = |ui: &mut Ui| {
            ui.horizontal(|ui| {
                ui.label(self.title);
                ui.weak(self.format_shortcut(ui));
            });
        };
        response.on_hover_ui(show_tooltip).on_disabled_hover_ui(show_tooltip)
    }
}

pub fn list_actions() -> impl Iterator<Item = &'static Action> + Clone {
    MENUS.iter().flat_map(|menu| menu.groups).copied().flatten()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn no_two_actions_share_a_title_or_a_shortcut() {
        let (mut titles, mut shortcuts) = (HashSet::new(), HashSet::new());
        for action in super::list_actions() {
            assert!(titles.insert(action.title), "{}", action.title);
            assert!(action.shortcuts.iter().flatten().all(|&shortcut| shortcuts.insert(shortcut)), "{}", action.title);
        }
    }
}
