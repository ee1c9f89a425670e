//! Screens and maps: their encodings, their import from pictures, and their place in a source.

use tenliner::common::{Model, apply_edits};
use tenliner::design::{self, CodeContext, DesignError, DesignSite, Encoding};
use tenliner::formats::media::write_png;
use tenliner::graphics::screen::{
    self, CellColours, EncodingTarget, Screen, ScreenCell, ScreenEnvironment, ScreenSource,
};
use tenliner::graphics::{GridArea, GridEdit, MirrorAxis, map};
use tenliner::machine::FrameBuffer;
use tenliner::project::{BootOptions, Program};

use crate::support::{create_directory, create_program, list_boot_options, run_binary, run_successfully};

const MODELS: [Model; 2] = [Model::Spectrum48, Model::C64];

fn create_environment(model: Model) -> ScreenEnvironment {
    ScreenEnvironment::list_defaults(model, &BootOptions::default()).unwrap().remove(0)
}

/// Draws random cells, lines, boxes and filled areas.
fn generate_screen(environment: &ScreenEnvironment, seed: u64) -> Screen {
    let (mut random, mut screen) = (fastrand::Rng::with_seed(seed), Screen::new(environment));
    let (model, spec) = (screen.model, screen.adapter().spec());
    let glyphs: Vec<u8> = screen.adapter().list_glyph_groups().into_iter().flat_map(|(_, glyphs)| glyphs).collect();
    screen.mode.border = random.u8(..spec.border_colour_count);
    screen.mode.colours = CellColours { paper: random.u8(..16), ..screen.mode.colours }.match_ink(model);
    for index in 0..[3, 8, 40, 600][seed as usize % 4] {
        let colours = CellColours { ink: random.u8(..16), paper: random.u8(..16), is_flashing: false }.match_ink(model);
        let colours = if seed.is_multiple_of(3) { screen.mode.colours } else { colours };
        let value = Some(ScreenCell { glyph: random.choice(&glyphs).copied().unwrap().into(), colours });
        // The edges and the corners are where printing wraps and scrolls.
        let mut choose = |count: usize| random.usize(..count + 8).saturating_sub(4).min(count - 1);
        let [from, to] = [(); 2].map(|()| (choose(spec.column_count), choose(spec.row_count)));
        let area = GridArea::from_corners(from, to);
        screen.cells = screen.apply_edit(&match random.u8(..4) {
            0 if index < 8 => GridEdit::FillArea { area, value },
            1 if index < 20 => GridEdit::Box { area, value },
            2 if index < 20 => GridEdit::Line { from, to, value },
            _ => GridEdit::Line { from, to: from, value },
        });
    }
    screen
}

fn render_result(program: &Program, options: &BootOptions) -> FrameBuffer {
    let result = design::run_to_end(program, options, |_| {});
    result.unwrap_or_else(|error| panic!("{error}\n{}", program.text())).0.render_frame()
}

#[track_caller]
fn assert_same_pixels(actual: &FrameBuffer, expected: &FrameBuffer, description: &str) {
    let to_rgb = |frame: &FrameBuffer, index: usize| frame.palette[usize::from(frame.pixels[index])];
    let difference = (0..actual.pixels.len()).find(|&index| to_rgb(actual, index) != to_rgb(expected, index));
    let cell = difference.map(|index| actual.grid.cell_at(index % actual.width, index / actual.width));
    assert_eq!(cell, None, "{description}");
}

fn open_screen(program: &Program, source: &ScreenSource) -> (Screen, ScreenEnvironment) {
    let options = BootOptions::default();
    let environment = screen::probe_environment(program, source.region.span.start, &options).unwrap();
    match source.region.span.is_empty() {
        true => (Screen::new(&environment), environment),
        false => (screen::read_screen(program, source, &environment, &options).unwrap(), environment),
    }
}

fn write_encoding(program: &Program, site: &DesignSite, encoding: &Encoding) -> Program {
    program.with_text(apply_edits(program.text(), &site.compute_edits(encoding).unwrap()))
}

#[test]
fn every_encoding_of_a_generated_screen_draws_it_pixel_for_pixel() {
    let mut titles = std::collections::BTreeSet::new();
    for model in MODELS {
        for options in list_boot_options(model) {
            let environment = ScreenEnvironment::list_defaults(model, &options).unwrap().remove(0);
            for seed in 0..16 {
                let screen = generate_screen(&environment, seed);
                let context = CodeContext {
                    max_statement_length: [76, 240][seed as usize / 8],
                    ..CodeContext::standalone(model)
                };
                let target = EncodingTarget { context, inherited: environment.mode, is_standalone: seed % 5 == 3 };
                for encoding in screen::encode_screen(&screen, &target).unwrap() {
                    let program = design::build_standalone(&encoding, &target.context).unwrap();
                    let description = format!("seed {seed}, {}:\n{}", encoding.title, program.text());
                    assert_same_pixels(&render_result(&program, &options), &screen.render_frame(), &description);
                    let fits =
                        |text: &String| target.context.measure_statements(text) <= target.context.max_statement_length;
                    assert!(encoding.statements.iter().all(fits), "{description}");
                    titles.insert((model.name(), encoding.title));
                }
            }
        }
    }
    assert_eq!(titles.len(), 7, "{titles:?}");
}

#[test]
fn a_generated_screen_is_written_to_each_kind_of_source_and_read_back() {
    for (model, body) in [
        (Model::Spectrum48, "pur-80\n1 LET i=1: GO TO 3\n2 STOP\n3 LET i=2\n"),
        (Model::Spectrum48, "\nLET i=1\n@top:\nLET i=i+1: IF i<3 THEN GO TO @top\nLET i=2\n"),
        (Model::Spectrum48, "structured\ni=1\nIF i THEN\n  i=2\nEND IF\n"),
        (Model::C64, "pur-80\n1 i=1:goto3\n2 stop\n3 i=2\n"),
        (Model::C64, "\n10 I=1:GOTO 30\n30 I=2\n"),
        (Model::C64, "structured\ni=1\nif i then\n  i=2\nend if\n"),
    ] {
        let original = create_program(&format!("# tenliner: {model} {body}"), model);
        let (mut program, mut source) = ((*original).clone(), ScreenSource::create(&original, 0).unwrap());
        for seed in [0, 5, 2] {
            let environment = open_screen(&program, &source).1;
            let screen = generate_screen(&environment, seed);
            let encodings = source.encode(&program, &screen, environment.mode).unwrap();
            program = write_encoding(&program, &source.create_site(&program), &encodings[0]);
            [source] = screen::find_screens(&program).try_into().unwrap();
            assert_same_pixels(
                &render_result(&program, &BootOptions::default()),
                &screen.render_frame(),
                program.text(),
            );
            assert_same_pixels(
                &open_screen(&program, &source).0.render_frame(),
                &screen.render_frame(),
                program.text(),
            );
        }
    }
}

#[test]
fn a_screen_in_assembly_is_data_under_labels() {
    let program = create_program("BasicUpstart2(start)\nstart: jmp start\n", Model::C64);
    let source = ScreenSource::create(&program, 0).unwrap();
    let environment = open_screen(&program, &source).1;
    let screen = generate_screen(&environment, 1);
    for encoding in source.encode(&program, &screen, environment.mode).unwrap() {
        let edited = write_encoding(&program, &source.create_site(&program), &encoding);
        assert!(edited.assembly().unwrap().find_symbol("title_mode").is_some(), "{}", edited.text());
        let reopened = open_screen(&edited, &screen::find_screens(&edited)[0]).0;
        assert_same_pixels(&reopened.render_frame(), &screen.render_frame(), encoding.title);
    }
}

#[test]
fn constant_prints_are_edited_in_place() {
    for (model, text, expected) in [
        (Model::Spectrum48, "10 INK 2: PRINT AT 3,4;\"HI\": LET a=1\n", "10 INK 2: PRINT AT 3,4;\"HIH\": LET a=1\n"),
        (
            Model::C64,
            "10 print\"{clr}{down}{down}\n20 print\"{right}{right}{right}{right}hi\"\n30 print a\n",
            "# screen: title keeps-cursor\n10 print\"{clr}\"spc(124)\"hih\"spc(33);\n# end screen\n30 print a\n",
        ),
    ] {
        let program = create_program(text, model);
        let [source] = screen::find_screens(&program).try_into().unwrap();
        let (mut screen, environment) = open_screen(&program, &source);
        assert_eq!(screen.cells.pixels.iter().flatten().count(), 2, "{text}");
        screen.cells.set((6, 3), screen.cells.get((4, 3)));
        let encodings = source.encode(&program, &screen, environment.mode).unwrap();
        let edited = write_encoding(&program, &source.create_site(&program), &encodings[0]);
        let [actual_frame, expected_frame] =
            [&edited, &create_program(expected, model)].map(|program| render_result(program, &BootOptions::default()));
        assert_same_pixels(&actual_frame, &expected_frame, edited.text());
        assert!(edited.text().ends_with(&expected[expected.len() - 11..]), "{}", edited.text());
    }
}

#[test]
fn code_that_the_author_adds_to_a_screen_is_not_overwritten() {
    let program = create_program("# screen: title\n10 CLS\n11 BEEP 1,1\n# end screen\n", Model::Spectrum48);
    let (source, environment) = (&screen::find_screens(&program)[0], create_environment(Model::Spectrum48));
    let error = screen::read_screen(&program, source, &environment, &BootOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), DesignError::ForeignRow(3).to_string());
}

#[test]
fn a_design_shifts_later_lines_and_keeps_out_of_the_program_s_data() {
    let program = create_program("# tenliner: c64 pur-80\n1 read a\n2 goto2:data 5\n", Model::C64);
    let site = DesignSite::new(&program, "tune", "theme", program.text().find("2 goto").unwrap()).unwrap();
    let mut encoding = Encoding { statements: vec!["poke1024,1".to_owned()], ..Encoding::default() };
    let expected = "1 read a\n# tune: theme\n2 poke1024,1\n# end tune\n3 goto3:data 5\n";
    assert!(write_encoding(&program, &site, &encoding).text().ends_with(expected));
    encoding.data.push("1".to_owned());
    assert_eq!(site.compute_edits(&encoding), Err(DesignError::DataConflict));
}

#[test]
fn boxes_join_and_corners_mirror() {
    let mut screen = Screen::new(&create_environment(Model::C64));
    let value = Some(ScreenCell { glyph: 64, ..ScreenCell::default() });
    for (first, second) in [((0, 0), (2, 2)), ((2, 0), (5, 2))] {
        screen.cells = screen.apply_edit(&GridEdit::Box { area: GridArea::from_corners(first, second), value });
    }
    let list_top_row = |screen: &Screen| (0..6).map(|x| screen.cells.get((x, 0)).unwrap().glyph).collect::<Vec<_>>();
    assert_eq!(list_top_row(&screen), [112, 64, 114, 64, 64, 110]);
    screen.cells = screen
        .apply_edit(&GridEdit::Mirror { area: GridArea::from_corners((0, 0), (5, 2)), axis: MirrorAxis::LeftRight });
    assert_eq!(list_top_row(&screen), [112, 64, 64, 114, 64, 110]);
}

#[test]
fn the_listing_for_a_screenshot_draws_it_and_is_no_longer_than_the_original() {
    for (model, text) in [
        (
            Model::Spectrum48,
            "1 BORDER 0: PAPER 0: INK 7: CLS: PRINT AT 8,11;INK 6;\"SPACE RUN\";AT 12,9;INK 7;\"Press any key\": PAUSE 0",
        ),
        (
            Model::Spectrum48,
            "1 BORDER 1: PAPER 1: INK 6: CLS: FOR i=0 TO 31: PRINT AT 0,i;\"#\";AT 21,i;\"#\": NEXT i: FOR i=1 TO 20: PRINT AT i,0;\"#\";AT i,31;\"#\": NEXT i: PRINT AT 10,12;INVERSE 1;\" MAZE 2 \": PAUSE 0",
        ),
        (
            Model::Spectrum48,
            "1 CLS: FOR i=0 TO 7: READ a: POKE USR \"a\"+i,a: NEXT i: PRINT AT 5,9;\"\\a INVADERS \\a\": PAUSE 0: DATA 24,60,126,219,255,36,90,129",
        ),
        (
            Model::C64,
            "1 poke53280,0:poke53281,0:print\"{clr}{down*8}{yel}\"tab(15)\"space run\":print\"{down*3}{wht}\"tab(13)\"{rvon}press any key\":wait198,1",
        ),
        (Model::C64, "1 print\"{clr}{swlc}{down*3}\"tab(12)\"Hello, World\":wait198,1"),
        (
            Model::C64,
            "1 print\"{clr}\";:fori=1to40:print\"*\";:next:fori=1to20:print\"*\"spc(38)\"*\";:next:fori=1to40:print\"*\";:next:print\"{home}{down*9}\"spc(17)\"maze\":wait198,1",
        ),
    ] {
        let directory = create_directory(&[("original.bas", &format!("# tenliner: {model}\n{text}\n"))]);
        run_successfully(&directory, "run original.bas --frames 300 --screenshot original.png");
        run_successfully(&directory, &format!("screen original.png --machine {model} -o generated.bas"));
        run_successfully(&directory, "run generated.bas --frames 300 --screenshot generated.png");
        let read_file = |name: &str| std::fs::read(directory.path().join(name)).unwrap();
        let generated = String::from_utf8(read_file("generated.bas")).unwrap();
        let decode = |name: &str| tenliner::formats::media::read_png(&read_file(name)).unwrap();
        assert!(decode("original.png") == decode("generated.png"), "{generated}");
        let count_characters = |text: &str| {
            tenliner::contest::measure_listing(create_program(text, model).listing().unwrap(), None, None)
                .unwrap()
                .count_characters()
        };
        assert!(count_characters(&generated) <= count_characters(text), "{generated}{text}");
    }
}

#[test]
fn a_picture_with_shapes_that_the_font_lacks_is_drawn() {
    for (model, shape_count) in [(Model::Spectrum48, 5), (Model::Spectrum48, 40), (Model::C64, 50)] {
        let environments = [create_environment(model)];
        let (mut screen, mut random) = (generate_screen(&environments[0], 1), fastrand::Rng::with_seed(1));
        for index in 0..shape_count {
            let colours = CellColours { ink: random.u8(..16), ..screen.mode.colours }.match_ink(model);
            screen.cells.pixels[index * 19] = Some(ScreenCell { glyph: screen.glyphs.len() as u16, colours });
            screen.glyphs.push(random.u64(..).to_le_bytes());
        }
        for picture in [screen.to_png().ok(), screen.to_scr().ok()].into_iter().flatten() {
            let imported = screen::import_picture(&picture, &environments, true).unwrap();
            let target = EncodingTarget {
                context: CodeContext::standalone(model),
                inherited: environments[0].mode,
                is_standalone: true,
            };
            let program =
                design::build_standalone(&screen::encode_screen(&imported, &target).unwrap()[0], &target.context)
                    .unwrap();
            assert_same_pixels(
                &render_result(&program, &BootOptions::default()),
                &imported.render_frame(),
                program.text(),
            );
            // A `.scr` has no border.
            let [actual, expected] = [&imported, &screen].map(|screen| {
                let palette = model.spec().video.palette();
                screen
                    .render_cells(&screen.cells)
                    .pixels
                    .iter()
                    .map(|&colour| palette[usize::from(colour)])
                    .collect::<Vec<_>>()
            });
            assert!(actual == expected, "{}", program.text());
        }
    }
}

#[test]
fn a_picture_that_the_machine_cannot_show_names_the_first_such_cell() {
    for (model, colours, reason) in [
        (Model::Spectrum48, [1, 2, 3], "more than two colours"),
        (Model::Spectrum48, [7, 7, 10], "a bright and a normal colour"),
        (Model::C64, [1, 2, 3], "more than two colours"),
    ] {
        let mut frame = Screen::new(&create_environment(model)).render_frame();
        for (row, column) in [(3, 5), (9, 1)] {
            let offset = (frame.grid.top + 8 * row) * frame.width + frame.grid.left + 8 * column;
            frame.pixels[offset..offset + 3].copy_from_slice(&colours);
        }
        let directory = create_directory(&[]);
        std::fs::write(
            directory.path().join("bad.png"),
            write_png(frame.width, frame.height, frame.palette, &frame.pixels).unwrap(),
        )
        .unwrap();
        let (status, _, stderr) = run_binary(&directory, &format!("screen bad.png --machine {model} -o out.bas"));
        assert!(status == 2 && stderr.contains("row 3, column 5") && stderr.contains(reason), "{stderr}");
        assert!(!directory.path().join("out.bas").exists());
    }
}

#[test]
fn the_rooms_of_crates_are_maps_with_the_game_s_tiles() {
    let program = create_program(include_str!("../../samples/crates.bas"), Model::Spectrum48);
    let maps = map::find_maps(&program);
    let sizes: Vec<_> =
        maps.iter().filter(|map| map.is_text()).map(|map| (map.symbols.width, map.symbols.height)).collect();
    assert_eq!(sizes, [(8, 6), (8, 7), (7, 7), (9, 7)]);
    let tiles = map::learn_tiles(&maps, &map::sample_frames(&program, &BootOptions::default()));
    assert_eq!((tiles.tile_size(), tiles.tiles.keys().copied().collect::<Vec<_>>()), ((16, 16), b" #$.@".to_vec()));
    // The first row of the wall's first UDG is 254, in bright red on black.
    assert_eq!(tiles.tiles[&b'#'].pixels[..8], [10, 10, 10, 10, 10, 10, 10, 8]);
}

#[test]
fn a_map_is_edited_where_it_stands() {
    for (model, text, symbol, expected) in [
        (Model::C64, "10 data 1,1,1\n20 data 1,0,1\n30 data 1,1,1\n", 12, "20 data 1,12,1"),
        (Model::C64, "10 a$=\"***\":b$=\"* *\":c$=\"***\"\n", b'A', "b$=\"*a*\""),
        (Model::Spectrum48, "# tenliner: spectrum48 structured\nDATA \"***\",\"* *\",\"***\"\n", b'o', "\"*o*\""),
        (
            Model::C64,
            "* = $1000\nrts\nlevel:\n.byte 1,1,1\n.byte 1,$00,1 // hall\n.byte 1,1,1\n",
            10,
            "1,$0a,1 // hall",
        ),
        (Model::C64, "* = $1000\nrts\n.text \"***\"\n.text \"* *\"\n.text \"***\"\n", b'o', "\"*o*\""),
    ] {
        let program = create_program(text, model);
        let [source] = map::find_maps(&program).try_into().unwrap();
        let mut symbols = source.symbols.clone();
        symbols.set((1, 1), symbol);
        let edited = apply_edits(text, &source.compute_edits(&program, &symbols));
        assert!(edited.to_lowercase().contains(expected), "{edited}");
    }
}

#[test]
fn mutated_sources_are_searched_without_a_panic() {
    let texts = [
        "# screen: a b\n10 print\"{clr}é\n20 print\"x\":data \"***\",\"* *\",\"***\"\n# end screen\n30 print\"{home}a\":goto20\n",
        "* = $1000\n// screen: a\na:\n.byte $01,%1,é\n// end screen\n.text \"***\"\n.text \"* *\"\n.text \"***\"\n",
    ];
    let (mut random, mut design_count) = (fastrand::Rng::with_seed(1), 0);
    for index in 0..300 {
        let original = create_program(texts[index % 2], Model::C64);
        let mut characters: Vec<char> = original.text().chars().collect();
        for _ in 0..4 {
            let [from, to] = [(); 2].map(|()| random.usize(..characters.len()));
            characters[to] = characters[from];
        }
        let program = original.with_text(characters.into_iter().collect());
        for source in screen::find_screens(&program) {
            design_count += usize::from(source.create_site(&program).compute_edits(&Encoding::default()).is_ok());
        }
        design_count += map::find_maps(&program).len();
    }
    assert!(design_count > 100, "{design_count}");
}

fn insert_statements(text: &str, model: Model, caret_text: &str, statements: &[&str]) -> Program {
    let program = create_program(text, model);
    let site = DesignSite::new(&program, "screen", "title", text.find(caret_text).unwrap()).unwrap();
    let statements = statements.iter().map(|statement| statement.to_string()).collect();
    write_encoding(&program, &site, &Encoding { statements, ..Encoding::default() })
}

#[test]
fn shifted_letters_do_not_change_how_the_other_strings_are_read() {
    let text = "# tenliner: c64 structured\nDO\n  GET key$\n  PRINT \"hi\"\nLOOP\n";
    let program = insert_statements(text, Model::C64, "GET", &["print\"SSSSSS\""]);
    assert_eq!(program.diagnostics(), [], "{}", program.text());
    let bytes = &program.listing().unwrap().program.bytes;
    assert!(bytes.windows(6).any(|run| run == [0xD3; 6]) && bytes.windows(4).any(|run| run == b"\"HI\""));
    assert!(program.text().contains("\n  # screen: title\n"), "{}", program.text());
}

#[test]
fn a_design_below_an_unconditional_jump_takes_over_the_jumps_to_the_next_line() {
    let text = "10 IF INKEY$=\"q\" THEN GO TO 30\n20 GO TO 10\n30 STOP\n";
    let program = insert_statements(text, Model::Spectrum48, "30 STOP", &["CLS"]);
    assert!(program.text().contains("THEN GO TO 21\n") && program.text().contains("\n21 CLS"), "{}", program.text());
}

#[test]
fn a_black_background_gets_a_legible_ink() {
    let mut screen = Screen::new(&create_environment(Model::Spectrum48));
    screen.cells.set((0, 0), Some(ScreenCell { glyph: b'a'.into(), colours: screen.mode.colours }));
    screen.set_background(0);
    let white_on_black = CellColours { ink: 7, paper: 0, is_flashing: false };
    assert_eq!([screen.mode.colours, screen.cells.get((0, 0)).unwrap().colours], [white_on_black; 2]);
}
