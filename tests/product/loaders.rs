//! New graphics loaders, which preserve the program's DATA, jump targets and autostart line, and imported bitmaps.

use std::sync::Arc;

use tenliner::common::{Model, apply_edits};
use tenliner::debug::Debugger;
use tenliner::formats::bitmap_set::{read_charpad, read_spritepad};
use tenliner::graphics::{self, DataPlacement, GraphicKind, GraphicSet, LoaderChoices, LoaderRejection, PixelLayout};
use tenliner::project::{BootOptions, Program};

use crate::support::{create_directory, create_program, get_corpus_directory, run_binary, run_successfully};

#[test]
fn every_offered_loader_keeps_the_output_of_the_program() {
    const SPECTRUM: Model = Model::Spectrum48;
    for (model, text, min_loader_count) in [
        (SPECTRUM, "RESTORE @tune\nREAD a\nPRINT a\n@tune:\nDATA 42\nPAUSE 1", 4),
        (SPECTRUM, "READ a\nPRINT a\nDATA 42", 4),
        (SPECTRUM, "GO TO 14\nSTOP\nREAD a: PRINT a\nDATA 42", 4),
        (SPECTRUM, "Auto 20\n10 STOP\n20 READ a: PRINT a: DATA 42", 4),
        (SPECTRUM, "1 READ a: IF a<42 THEN GO TO 1\n2 PRINT a: DATA 1,2,42", 2),
        (Model::C64, "goto 3\nend\nread a:print a\ndata 42", 2),
        (Model::C64, "0 read a:if a<42 then 0\n10 print a\n20 data 1,2,42", 2),
        (Model::C64, "10 clr\n20 read a:print a\n30 data 42", 2),
    ] {
        let (kind, length) = if model == SPECTRUM { (GraphicKind::Udg, 8) } else { (GraphicKind::Sprite, 63) };
        let shape: Vec<u8> = (0..length).map(|index| index % 5 + 1).collect();
        let original = create_program(text, model);
        for placement in [DataPlacement::NewLines, DataPlacement::LineEnds] {
            let layout = PixelLayout { kind, multicolour: false };
            let shapes = std::slice::from_ref(&shape);
            let loaders = graphics::generate_loaders(&original, &GraphicSet::default(), layout, shapes, placement)
                .unwrap()
                .loaders;
            assert!(loaders.len() >= min_loader_count, "{text}");
            for loader in loaders {
                let edited = original.with_text(apply_edits(text, &loader.edits));
                let mut debugger = Debugger::new(Arc::new(edited.clone()), BootOptions::default()).unwrap();
                debugger.run_to(debugger.history().frame_to_cycle(500));
                assert_eq!(debugger.machine().peek_bytes(loader.address, shape.len()), shape, "{}", edited.text());
                assert!(
                    debugger.machine().read_screen_text().iter().any(|row| row.trim() == "42"),
                    "{}",
                    edited.text()
                );
            }
        }
    }
}

fn generate_loaders(program: &Program, kind: GraphicKind, bitmaps: &[Vec<u8>]) -> LoaderChoices {
    let layout = PixelLayout { kind, multicolour: false };
    graphics::generate_loaders(program, &GraphicSet::default(), layout, bitmaps, DataPlacement::NewLines).unwrap()
}

fn find_bitmaps(program: &Program) -> Vec<Vec<u8>> {
    let found = graphics::find_graphics(program, &BootOptions::default()).unwrap();
    found.items.into_iter().map(|graphic| graphic.bytes).collect()
}

fn create_sprite(rows: std::ops::Range<usize>, columns: std::ops::Range<usize>, seed: usize) -> Vec<u8> {
    let is_set = |offset: usize| rows.contains(&(offset / 3)) && columns.contains(&(offset % 3));
    (0..63).map(|offset| if is_set(offset) { (100 + seed + offset) as u8 } else { 0 }).collect()
}

#[test]
fn two_small_sprites_cost_no_more_than_a_golfed_loader() {
    let program = create_program("# tenliner: c64 pur-120\n10 print\n", Model::C64);
    let sprites = [create_sprite(0..6, 0..1, 0), create_sprite(0..6, 0..1, 50)];
    let choices = generate_loaders(&program, GraphicKind::Sprite, &sprites);
    // The loader of samples/balloon.bas, for two sprites of six rows.
    let golfed = "1fOi=0to1:pO2040+i,13+i:fOj=0to5:rEa:pO832+64*i+3*j,a:nE:nE";
    let data = "11dA100,103,106,109,112,115,150,153,156,159,162,165";
    assert!(choices.loaders[0].cost <= golfed.len() + data.len(), "{:?}", choices.loaders[0]);
}

#[test]
fn every_loader_stores_sprites_of_any_extent() {
    let program = create_program("# tenliner: c64 pur-80\n100 print\n", Model::C64);
    for (rows, columns, sprite_count) in [(0..6, 0..1, 2), (3..4, 1..2, 1), (5..9, 1..3, 3), (2..7, 0..3, 1)] {
        let sprites: Vec<_> =
            (0..sprite_count).map(|seed| create_sprite(rows.clone(), columns.clone(), seed)).collect();
        let choices = generate_loaders(&program, GraphicKind::Sprite, &sprites);
        assert!(choices.loaders.iter().any(|loader| loader.is_cropped));
        for loader in choices.loaders {
            let edited = program.with_text(apply_edits(program.text(), &loader.edits));
            assert_eq!(find_bitmaps(&edited), sprites, "{}", edited.text());
            assert_eq!(loader.excess_length, 0, "{}", edited.text());
        }
    }
}

#[test]
fn long_strings_are_cut_to_fit_the_lines_and_stay_editable() {
    let program = create_program("# tenliner: spectrum48 pur-80\n100 PRINT 1\n", Model::Spectrum48);
    let glyphs: Vec<Vec<u8>> = (0..12).map(|glyph| (0..8).map(|row| 40 + glyph + 3 * row).collect()).collect();
    for loader in generate_loaders(&program, GraphicKind::Udg, &glyphs).loaders {
        let edited = program.with_text(apply_edits(program.text(), &loader.edits));
        assert_eq!(loader.excess_length, 0, "{}", edited.text());
        let found = graphics::find_graphics(&edited, &BootOptions::default()).unwrap().items;
        assert!(found.iter().map(|glyph| &glyph.bytes).eq(&glyphs), "{}", edited.text());
        assert!(found.iter().all(|glyph| glyph.find_read_only_reason().is_none()), "{}", edited.text());
    }
}

#[test]
fn a_loader_that_does_not_apply_says_why() {
    let glyph = vec![0, 255, 0, 0, 0, 0, 0, 0];
    let choices = generate_loaders(&create_program("10 PRINT 1", Model::Spectrum48), GraphicKind::Udg, &[glyph]);
    assert_eq!(
        choices.rejections,
        [("Cropped DATA", LoaderRejection::NotBlank), ("A character a byte", LoaderRejection::Untypeable)]
    );
}

#[test]
fn a_spritepad_file_is_imported_into_empty_data_items() {
    let source =
        format!("# tenliner: c64\n10 fori=0to62:reada:poke832+i,a:next:poke2040,13\n20 data1{}\n", ",".repeat(62));
    let directory = create_directory(&[("game.bas", &source), ("short.spd", "SPD\u{1}\u{1}\0\0\0\0abc")]);
    let sprite = create_sprite(19..21, 1..3, 0);
    std::fs::write(directory.path().join("hero.SPD"), [b"SPD\x01\0\0\x06\x01\x02", &sprite[..], &[1]].concat())
        .unwrap();
    run_successfully(&directory, "graphics game.bas --import hero.SPD -o new.bas");
    let text = std::fs::read_to_string(directory.path().join("new.bas")).unwrap();
    assert_eq!(find_bitmaps(&create_program(&text, Model::C64)), [sprite], "{text}");
    let (status, _, error) = run_binary(&directory, "graphics game.bas --import short.spd -o new.bas");
    assert!(status == 2 && error.contains("the sprite data needs 128 bytes, but 3 are left"), "{error}");
}

#[test]
fn mutated_bitmap_files_are_refused_or_give_whole_bitmaps() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut bytes = [*b"SPD", *b"CTM"][random.usize(..2)].to_vec();
        bytes.push(random.u8(..11));
        bytes.extend((0..random.usize(..200)).map(|_| [0, 0, 1, 0xDA, 0xB0, 255][random.usize(..6)]));
        assert!(read_spritepad(&bytes).iter().flatten().all(|sprite| sprite.len() == 63));
        assert!(read_charpad(&bytes).iter().flatten().all(|character| character.len() == 8));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn bitmap_files_match_the_exports_of_their_editors() {
    let read =
        |name: &str| std::fs::read(get_corpus_directory().join("Diptera+sealculling/605581a1").join(name)).unwrap();
    let exported_sprites = read("sealsprites.raw");
    assert!(
        read_spritepad(&read("sealsprites.spd"))
            .unwrap()
            .iter()
            .eq(exported_sprites.chunks(64).map(|sprite| &sprite[..63]))
    );
    assert_eq!(read_charpad(&read("sealculling.ctm")).unwrap().concat(), read("sealchar8.bin"));
}
