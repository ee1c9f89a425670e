//! A game as one web page.
//!
//! [`Player`] and [`abi`] run in the browser, as this package built for WebAssembly. The other modules run in the
//! exporter: it boots the game, and writes a page that holds the player, the saved machine and `assets/web`.

pub mod abi;
mod controls;
mod description;
mod html;
mod page;
mod player;

pub use description::GameDescription;
pub use page::{PAGE_MEMBER_NAME, PageError, WebPage, has_page_extension, is_player_embedded};
pub use player::Player;
